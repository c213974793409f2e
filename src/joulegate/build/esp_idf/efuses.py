"""The options under which ESP-IDF burns eFuses as an image first boots."""

from collections.abc import Mapping

from joulegate.errors import UsageError

# From ESP-IDF 5.5's bootloader, esp_efuse_startup.c, esp_security/src/init.c and nvs_sec_provider.c
_BURNING = (
    "SECURE_BOOT",
    "SECURE_FLASH_ENC_ENABLED",
    "BOOTLOADER_APP_ANTI_ROLLBACK",
    "SECURE_DISABLE_ROM_DL_MODE",
    "SECURE_ENABLE_SECURE_ROM_DL_MODE",
    "ESP32_DISABLE_BASIC_ROM_CONSOLE",
    "BOOT_ROM_LOG_ALWAYS_OFF",
    "BOOT_ROM_LOG_ON_GPIO_LOW",
    "BOOT_ROM_LOG_ON_GPIO_HIGH",
    "NVS_SEC_KEY_PROTECT_USING_HMAC",
    "ESP_CRYPTO_FORCE_ECC_CONSTANT_TIME_POINT_MUL",
    "ESP_ECDSA_ENABLE_P192_CURVE",
)


def refuse_burning(resolved: Mapping[str, object]) -> None:
    """Takes a build's sdkconfig.json."""
    if name := next(filter(resolved.get, _BURNING), None):
        raise UsageError(f"CONFIG_{name} would burn the board's eFuses for good; turn it off")
