"""Mbed TLS 3.6's configuration macros, in the terms of Mbed TLS 4 and PSA.

The choices are those of ESP-IDF v6.0.2's components/mbedtls/port/include/mbedtls/esp_config.h.
"""

# What each macro has become, without `MBEDTLS_` on the left or `PSA_WANT_` on the right.
_WANTED = {
    "CAMELLIA_C": "KEY_TYPE_CAMELLIA",
    "CCM_C": "ALG_CCM",
    "CHACHA20_C": "KEY_TYPE_CHACHA20",
    "CHACHAPOLY_C": "ALG_CHACHA20_POLY1305",
    "CMAC_C": "ALG_CMAC",
    "ECDSA_DETERMINISTIC": "ALG_DETERMINISTIC_ECDSA",
    "ECJPAKE_C": "ALG_JPAKE ALG_TLS12_ECJPAKE_TO_PMS",
    "ECP_DP_BP256R1_ENABLED": "ECC_BRAINPOOL_P_R1_256",
    "ECP_DP_BP384R1_ENABLED": "ECC_BRAINPOOL_P_R1_384",
    "ECP_DP_BP512R1_ENABLED": "ECC_BRAINPOOL_P_R1_512",
    "ECP_DP_CURVE25519_ENABLED": "ECC_MONTGOMERY_255",
    "ECP_DP_SECP256K1_ENABLED": "ECC_SECP_K1_256",
    "ECP_DP_SECP256R1_ENABLED": "ECC_SECP_R1_256",
    "ECP_DP_SECP384R1_ENABLED": "ECC_SECP_R1_384",
    "ECP_DP_SECP521R1_ENABLED": "ECC_SECP_R1_521",
    "RIPEMD160_C": "ALG_RIPEMD160",
    "SHA1_C": "ALG_SHA_1",
    "SHA384_C": "ALG_SHA_384",
    "SHA3_C": "ALG_SHA3_224 ALG_SHA3_256 ALG_SHA3_384 ALG_SHA3_512",
    "SHA512_C": "ALG_SHA_512",
}
# Removed, or no longer ESP-IDF's to choose. Version 4 refuses a configuration that names most.
_GONE = """
    DES_C DHM_C ECDH_LEGACY_CONTEXT ECP_DP_CURVE448_ENABLED ECP_DP_SECP192K1_ENABLED
    ECP_DP_SECP192R1_ENABLED ECP_DP_SECP224K1_ENABLED ECP_DP_SECP224R1_ENABLED ENTROPY_HARDWARE_ALT
    HKDF_C KEY_EXCHANGE_DHE_PSK_ENABLED KEY_EXCHANGE_DHE_RSA_ENABLED KEY_EXCHANGE_ECDH_ECDSA_ENABLED
    KEY_EXCHANGE_ECDH_RSA_ENABLED KEY_EXCHANGE_RSA_ENABLED KEY_EXCHANGE_RSA_PSK_ENABLED
    NO_PLATFORM_ENTROPY PADLOCK_C POLY1305_C SSL_DTLS_CONNECTION_ID_COMPAT
"""
_NEW = {
    "MBEDTLS_PSA_ASSUME_EXCLUSIVE_BUFFERS": "",
    "MBEDTLS_PSA_BUILTIN_GET_ENTROPY": None,
    "MBEDTLS_PSA_CRYPTO_EXTERNAL_RNG": "",
    "MBEDTLS_LMS_C": None,
    "PSA_WANT_KEY_TYPE_ARIA": None,
}


def for_mbedtls_4(macros: dict[str, str | None]) -> dict[str, str | None]:
    """Each macro has its text, or None if it must not be defined."""
    translated = dict(_NEW)
    for macro, text in macros.items():
        if (name := macro.removeprefix("MBEDTLS_")) in _WANTED:
            wants = (f"PSA_WANT_{want}" for want in _WANTED[name].split())
            translated |= dict.fromkeys(wants, None if text is None else "1")
        elif name not in _GONE.split():
            translated[macro] = text
    return translated
