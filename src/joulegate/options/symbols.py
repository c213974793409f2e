"""ESP-IDF v5.5.4's `CONFIG_MBEDTLS_` symbols, as they resolve for the ESP32.

Defaults and dependencies are from components/mbedtls/Kconfig, and macros from
components/mbedtls/port/include/mbedtls/esp_config.h. Prefixes are left off.
"""

from typing import NamedTuple

PREFIX = "CONFIG_MBEDTLS_"


class Symbol(NamedTuple):
    default: str
    needs: tuple[str, ...] = ()
    """Symbols that must be on; or off, with a leading `!`."""
    macros: tuple[str, ...] | None = None
    """The `MBEDTLS_` macros that it sets, unless that is just the one of its own name."""
    selected_by: str | None = None
    """The full name of a symbol that forces it on."""


def _key_exchange(name: str, *needs: str, default: str = "y") -> tuple[str, Symbol]:
    return f"KEY_EXCHANGE_{name}", Symbol(default, needs, (f"KEY_EXCHANGE_{name}_ENABLED",))


def _tls13_mode(name: str) -> tuple[str, Symbol]:
    macro = f"SSL_TLS1_3_KEY_EXCHANGE_MODE_{name}_ENABLED"
    return f"SSL_TLS1_3_KEXM_{name}", Symbol("y", ("SSL_PROTO_TLS1_3",), (macro,))


_CURVES = (
    "SECP192R1 SECP224R1 SECP384R1 SECP521R1 SECP192K1 SECP224K1 SECP256K1 "
    "BP256R1 BP384R1 BP512R1 CURVE25519"
)
_RESTARTABLE = f"{PREFIX}ECP_RESTARTABLE"
_WIFI = "CONFIG_ESP_WIFI_MBEDTLS_CRYPTO"
"""From components/esp_wifi/Kconfig. The image needs Wi-Fi, so this is taken to be on."""
_ELLIPTIC = "KEY_EXCHANGE_ELLIPTIC_CURVE"

# The symbols that the virtual rig builds with. Each comes after those that it depends on.
MODELLED: dict[str, Symbol] = dict(
    [
        ("HARDWARE_MPI", Symbol("y", macros=("MPI_MUL_MPI_ALT", "MPI_EXP_MOD_ALT"))),
        ("ECP_NIST_OPTIM", Symbol("y")),
        ("ECP_FIXED_POINT_OPTIM", Symbol("n")),
        ("ECP_RESTARTABLE", Symbol("n")),
        ("ECDH_LEGACY_CONTEXT", Symbol("n", ("ECP_RESTARTABLE",), selected_by=_RESTARTABLE)),
        ("ECDSA_DETERMINISTIC", Symbol("y")),
        *((f"ECP_DP_{curve}_ENABLED", Symbol("y")) for curve in _CURVES.split()),
        ("ECP_DP_SECP256R1_ENABLED", Symbol("y", selected_by=_WIFI)),
        ("PK_PARSE_EC_EXTENDED", Symbol("y")),
        ("PK_PARSE_EC_COMPRESSED", Symbol("y")),
        ("DHM_C", Symbol("n")),
        ("ECJPAKE_C", Symbol("n")),
        ("CAMELLIA_C", Symbol("n")),
        ("DES_C", Symbol("n")),
        ("CCM_C", Symbol("y")),
        ("CMAC_C", Symbol("n", selected_by=_WIFI)),
        ("NIST_KW_C", Symbol("n")),
        ("CHACHA20_C", Symbol("n")),
        ("POLY1305_C", Symbol("n")),
        ("CHACHAPOLY_C", Symbol("n", ("CHACHA20_C", "POLY1305_C"))),
        ("RIPEMD160_C", Symbol("n")),
        ("SHA1_C", Symbol("y")),
        ("SHA3_C", Symbol("n")),
        ("SHA512_C", Symbol("y", macros=("SHA384_C", "SHA512_C"))),
        ("PEM_PARSE_C", Symbol("y")),
        ("PEM_WRITE_C", Symbol("y")),
        ("X509_CRL_PARSE_C", Symbol("y")),
        ("X509_CSR_PARSE_C", Symbol("y")),
        ("PKCS7_C", Symbol("y", ("X509_CRL_PARSE_C",))),
        ("X509_TRUSTED_CERT_CALLBACK", Symbol("n", (), ("X509_TRUSTED_CERTIFICATE_CALLBACK",))),
        ("ERROR_STRINGS", Symbol("y", macros=("ERROR_C",))),
        ("PSK_MODES", Symbol("n", macros=())),
        _key_exchange("PSK", "PSK_MODES", default="n"),
        _key_exchange("DHE_PSK", "PSK_MODES", "DHM_C"),
        _key_exchange("ECDHE_PSK", "PSK_MODES"),
        _key_exchange("RSA_PSK", "PSK_MODES"),
        _key_exchange("RSA"),
        _key_exchange("DHE_RSA", "DHM_C"),
        (_ELLIPTIC, Symbol("y", macros=())),
        _key_exchange("ECDHE_RSA", _ELLIPTIC),
        _key_exchange("ECDHE_ECDSA", _ELLIPTIC),
        _key_exchange("ECDH_ECDSA", _ELLIPTIC),
        _key_exchange("ECDH_RSA", _ELLIPTIC),
        _key_exchange("ECJPAKE", "ECJPAKE_C", "ECP_DP_SECP256R1_ENABLED", default="n"),
        ("SSL_PROTO_TLS1_2", Symbol("y")),
        ("SSL_RENEGOTIATION", Symbol("y", ("SSL_PROTO_TLS1_2",))),
        ("SSL_KEEP_PEER_CERTIFICATE", Symbol("y")),
        ("SSL_PROTO_TLS1_3", Symbol("n", ("SSL_KEEP_PEER_CERTIFICATE",))),
        ("HKDF_C", Symbol("n", selected_by=f"{PREFIX}SSL_PROTO_TLS1_3")),
        ("SSL_TLS1_3_COMPATIBILITY_MODE", Symbol("y", ("SSL_PROTO_TLS1_3",))),
        *map(_tls13_mode, ("PSK", "EPHEMERAL", "PSK_EPHEMERAL")),
        ("SSL_ALPN", Symbol("y")),
        ("SSL_CONTEXT_SERIALIZATION", Symbol("n")),
        ("SSL_KEYING_MATERIAL_EXPORT", Symbol("n")),
        ("SSL_VARIABLE_BUFFER_LENGTH", Symbol("n")),
        ("CLIENT_SSL_SESSION_TICKETS", Symbol("y", macros=("SSL_SESSION_TICKETS",))),
        ("SERVER_SSL_SESSION_TICKETS", Symbol("y", macros=("SSL_TICKET_C",))),
        ("ASYMMETRIC_CONTENT_LEN", Symbol("y", macros=())),
        # mbedTLS 3 ignores this one's macro, so its buffers are then 16 KiB each way.
        ("SSL_MAX_CONTENT_LEN", Symbol("16384", ("!ASYMMETRIC_CONTENT_LEN",), ())),
        ("SSL_IN_CONTENT_LEN", Symbol("16384", ("ASYMMETRIC_CONTENT_LEN",))),
        ("SSL_OUT_CONTENT_LEN", Symbol("4096", ("ASYMMETRIC_CONTENT_LEN",))),
    ]
)
CONTENT_LEN_RANGE = range(512, 16384 + 1)

_UNMODELLED = """
    AES_C AES_INTERRUPT_LEVEL AES_USE_INTERRUPT AES_USE_PSEUDO_ROUND_FUNC
    AES_USE_PSEUDO_ROUND_FUNC_STRENGTH AES_USE_PSEUDO_ROUND_FUNC_STRENGTH_HIGH
    AES_USE_PSEUDO_ROUND_FUNC_STRENGTH_LOW AES_USE_PSEUDO_ROUND_FUNC_STRENGTH_MEDIUM
    ALLOW_WEAK_CERTIFICATE_VERIFICATION ATCA_HW_ECDSA_SIGN ATCA_HW_ECDSA_VERIFY BLOWFISH_C
    CERTIFICATE_BUNDLE CERTIFICATE_BUNDLE_DEFAULT_CMN CERTIFICATE_BUNDLE_DEFAULT_FULL
    CERTIFICATE_BUNDLE_DEFAULT_NONE CERTIFICATE_BUNDLE_DEPRECATED_LIST CERTIFICATE_BUNDLE_MAX_CERTS
    CUSTOM_CERTIFICATE_BUNDLE CUSTOM_CERTIFICATE_BUNDLE_PATH CUSTOM_MEM_ALLOC DEBUG DEBUG_LEVEL
    DEBUG_LEVEL_DEBUG DEBUG_LEVEL_INFO DEBUG_LEVEL_VERBOSE DEBUG_LEVEL_WARN DEFAULT_MEM_ALLOC
    DYNAMIC_BUFFER DYNAMIC_FREE_CA_CERT DYNAMIC_FREE_CONFIG_DATA ECC_OTHER_CURVES_SOFT_FALLBACK
    ECDH_C ECDSA_C ECP_C EXTERNAL_MEM_ALLOC FS_IO GCM_C GCM_SUPPORT_NON_AES_CIPHER HARDWARE_AES
    HARDWARE_ECC HARDWARE_ECDSA_SIGN HARDWARE_ECDSA_SIGN_CONSTANT_TIME_CM
    HARDWARE_ECDSA_SIGN_MASKING_CM HARDWARE_ECDSA_VERIFY HARDWARE_GCM HARDWARE_SHA HAVE_TIME
    HAVE_TIME_DATE INTERNAL_MEM_ALLOC IRAM_8BIT_MEM_ALLOC LARGE_KEY_SOFTWARE_MPI
    MPI_INTERRUPT_LEVEL MPI_USE_INTERRUPT PLATFORM_TIME_ALT ROM_MD5 SSL_CID_IN_LEN_MAX
    SSL_CID_OUT_LEN_MAX SSL_CID_PADDING_GRANULARITY SSL_DTLS_CONNECTION_ID SSL_DTLS_SRTP
    SSL_PROTO_DTLS SSL_PROTO_GMTSSL1_1 TEE_SEC_STG_ECDSA_SIGN THREADING_ALT THREADING_C
    THREADING_PTHREAD TLS_CLIENT TLS_CLIENT_ONLY TLS_DISABLED TLS_ENABLED TLS_SERVER
    TLS_SERVER_AND_CLIENT TLS_SERVER_ONLY USE_CRYPTO_ROM_IMPL USE_CRYPTO_ROM_IMPL_BOOTLOADER XTEA_C
"""
MBEDTLS_SYMBOLS = frozenset(PREFIX + name for name in (*MODELLED, *_UNMODELLED.split()))

# One of a choice, the first by default, with the flag that ESP-IDF gives GCC for it.
OPTIMISATION = {
    "CONFIG_COMPILER_OPTIMIZATION_DEBUG": "-Og",
    "CONFIG_COMPILER_OPTIMIZATION_SIZE": "-Os",
    "CONFIG_COMPILER_OPTIMIZATION_PERF": "-O2",
    "CONFIG_COMPILER_OPTIMIZATION_NONE": "-O0",
}

# The families of options that bear on the speed of TLS: mbedTLS, compiler, flash and PSRAM.
BEAR_ON_SPEED = (
    PREFIX,
    "CONFIG_COMPILER_",
    "CONFIG_OPTIMIZATION_",
    "CONFIG_STACK_CHECK",
    "CONFIG_ESPTOOLPY_FLASH",
    "CONFIG_ESPTOOLPY_OCT_FLASH",
    "CONFIG_FLASHMODE_",
    "CONFIG_SPI_FLASH_",
    "CONFIG_SPIRAM",
    "CONFIG_ESP32_SPIRAM",
    "CONFIG_HEAP_",
)
