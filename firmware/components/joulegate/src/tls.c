/*
 * Sets up the connections to come, with exactly one protocol version, suite and group:
 *
 *     configure bytes=N version=0                    plain HTTP
 *     configure bytes=N version=N suite=N group=N client=0|1 verify=0|1 tickets=0|1 hostname=HEX
 *
 * The version, suite and group are their numbers on the wire.
 */
#include <string.h>

#include "compat.h"
#include "core.h"
#include "mbedtls/asn1.h"

#define BODY_MAX_BYTES (128 * 1024)
#define TICKET_LIFETIME_S 86400

static jg_config config;
static mbedtls_x509_crt chain, trust;
static int suites[2];      /* zero-terminated */
static uint16_t groups[2]; /* likewise */
#if defined(MBEDTLS_SSL_TICKET_C)
static mbedtls_ssl_ticket_context tickets;
#endif

/* mbedTLS's default profile refuses RSA-1024 and the small curves, which we are here to measure. */
static const mbedtls_x509_crt_profile ANY_KEY = {
    .allowed_mds = UINT32_MAX,
    .allowed_pks = UINT32_MAX,
    .allowed_curves = UINT32_MAX,
    .rsa_min_bitlen = 1024,
};

/* A slot holds DER certificates end to end. */
static int parse_certificates(mbedtls_x509_crt *list, jg_slot slot)
{
    jg_bytes der = jg_stored(slot);
    if (der.size == 0) {
        return JG_NOT_CONFIGURED;
    }
    for (const uint8_t *at = der.data, *end = at + der.size; at < end;) {
        unsigned char *content = (unsigned char *)at;
        size_t size;
        int error = mbedtls_asn1_get_tag(&content, end, &size,
                                         MBEDTLS_ASN1_CONSTRUCTED | MBEDTLS_ASN1_SEQUENCE);
        if (error ||
            (error = mbedtls_x509_crt_parse_der(list, at, (size_t)(content - at) + size))) {
            return error;
        }
        at = content + size;
    }
    return 0;
}

static int present_own_certificate(void)
{
    if (mbedtls_pk_get_bitlen(jg_key()) == 0) {
        return JG_NOT_CONFIGURED;
    }
    int error = parse_certificates(&chain, JG_CHAIN);
    return error ? error : mbedtls_ssl_conf_own_cert(&config.ssl, &chain, jg_key());
}

static int verify_peer(void)
{
    mbedtls_ssl_conf_authmode(&config.ssl, MBEDTLS_SSL_VERIFY_REQUIRED);
    mbedtls_ssl_conf_cert_profile(&config.ssl, &ANY_KEY);
    mbedtls_ssl_conf_ca_chain(&config.ssl, &trust, NULL);
    return parse_certificates(&trust, JG_TRUST);
}

static int issue_tickets(void)
{
#if defined(MBEDTLS_SSL_TICKET_C) && defined(MBEDTLS_SSL_SESSION_TICKETS) &&                       \
    defined(MBEDTLS_SSL_SRV_C)
    mbedtls_ssl_conf_session_tickets_cb(&config.ssl, mbedtls_ssl_ticket_write,
                                        mbedtls_ssl_ticket_parse, &tickets);
    return jg_set_up_tickets(&tickets, TICKET_LIFETIME_S);
#else
    return JG_UNSUPPORTED;
#endif
}

static int configure_tls(const char *body, mbedtls_ssl_protocol_version version)
{
    uint32_t suite, group, client, verify, resume;
    if (!jg_line_get_number(body, "suite", UINT16_MAX, &suite) ||
        !jg_line_get_number(body, "group", UINT16_MAX, &group) ||
        !jg_line_get_number(body, "client", 1, &client) ||
        !jg_line_get_number(body, "verify", 1, &verify) ||
        !jg_line_get_number(body, "tickets", 1, &resume) ||
        !jg_line_get_text(body, "hostname", config.hostname, sizeof config.hostname)) {
        return JG_BAD_FIELD;
    }
    if (!mbedtls_ssl_ciphersuite_from_id((int)suite)) {
        return JG_UNSUPPORTED;
    }
    config.client = client;
    int error = mbedtls_ssl_config_defaults(
        &config.ssl, client ? MBEDTLS_SSL_IS_CLIENT : MBEDTLS_SSL_IS_SERVER,
        MBEDTLS_SSL_TRANSPORT_STREAM, MBEDTLS_SSL_PRESET_DEFAULT);
    if (error) {
        return error;
    }
    suites[0] = (int)suite;
    groups[0] = (uint16_t)group;
    jg_give_random(&config.ssl);
    mbedtls_ssl_conf_min_tls_version(&config.ssl, version);
    mbedtls_ssl_conf_max_tls_version(&config.ssl, version);
    mbedtls_ssl_conf_ciphersuites(&config.ssl, suites);
    mbedtls_ssl_conf_groups(&config.ssl, groups);

    if ((!client && (error = present_own_certificate())) || (verify && (error = verify_peer()))) {
        return error;
    }
    return resume ? issue_tickets() : 0;
}

int jg_command_configure(const char *body)
{
    uint32_t version;
    jg_unconfigure();
    if (!jg_line_get_number(body, "bytes", BODY_MAX_BYTES, &config.body_bytes) ||
        !jg_line_get_number(body, "version", MBEDTLS_SSL_VERSION_TLS1_3, &version)) {
        return JG_BAD_FIELD;
    }
    config.plain = version == 0;
    jg_account_open("load_certificates", true);
    int error = config.plain ? 0 : configure_tls(body, (mbedtls_ssl_protocol_version)version);
    jg_account_close();
    jg_account_report();
    config.ready = !error;
    return error;
}

const jg_config *jg_configured(void)
{
    return &config;
}

bool jg_first_connection(void)
{
    bool first = !config.used;
    config.used = true;
    return first;
}

void jg_unconfigure(void)
{
    mbedtls_ssl_config_free(&config.ssl);
    mbedtls_x509_crt_free(&chain);
    mbedtls_x509_crt_free(&trust);
    memset(&config, 0, sizeof config);
    mbedtls_ssl_config_init(&config.ssl);
    mbedtls_x509_crt_init(&chain);
    mbedtls_x509_crt_init(&trust);
#if defined(MBEDTLS_SSL_TICKET_C)
    mbedtls_ssl_ticket_free(&tickets);
    mbedtls_ssl_ticket_init(&tickets);
#endif
}
