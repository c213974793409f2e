"""The header that configures mbedTLS for the virtual rig as ESP-IDF does for the chip."""

from joulegate.options.sdkconfig import Sdkconfig
from joulegate.options.symbols import MODELLED, PREFIX

# Where ESP-IDF's fixed choices, or its defaults for options that are not modelled, differ from
# mbedTLS's own; and what only makes sense with an operating system or assembly.
_ON = "AES_ROM_TABLES DEPRECATED_REMOVED HAVE_INT32 PLATFORM_MEMORY"
_OFF = """
    AESCE_C AESNI_C DEBUG_C ECP_DP_CURVE448_ENABLED FS_IO HAVE_ASM HAVE_TIME_DATE NET_C PADLOCK_C
    PSA_CRYPTO_STORAGE_C PSA_ITS_FILE_C SSL_DTLS_ANTI_REPLAY SSL_DTLS_CLIENT_PORT_REUSE
    SSL_DTLS_CONNECTION_ID SSL_DTLS_CONNECTION_ID_COMPAT SSL_DTLS_HELLO_VERIFY SSL_PROTO_DTLS
    TIMING_C
"""
PORT_HOOKS = (
    "ENTROPY_HARDWARE_ALT",
    "NO_PLATFORM_ENTROPY",
    "PLATFORM_MS_TIME_ALT",
    "TEST_SW_INET_PTON",
)


def config_header(sdkconfig: Sdkconfig, hooks: tuple[str, ...] = PORT_HOOKS) -> str:
    """For `MBEDTLS_USER_CONFIG_FILE`, which mbedTLS reads after its own defaults."""
    macros: dict[str, str | None] = dict.fromkeys(_OFF.split())
    macros |= dict.fromkeys([*_ON.split(), *hooks], "")
    for name, symbol in MODELLED.items():
        value = sdkconfig.modelled[PREFIX + name]
        for macro in (name,) if symbol.macros is None else symbol.macros:
            macros[macro] = {"y": "", "n": None}.get(value, value)
    # This one is on unless it is defined as 0.
    macros["ECP_FIXED_POINT_OPTIM"] = "0" if macros["ECP_FIXED_POINT_OPTIM"] is None else "1"
    lines = [f"#undef MBEDTLS_{macro}\n" for macro in macros]
    lines += [
        f"#define MBEDTLS_{name} {text}\n" for name, text in macros.items() if text is not None
    ]
    return "".join(lines)
