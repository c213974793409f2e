idf_component_register(
    SRCS sensor.c
    PRIV_REQUIRES esp_http_client esp_wifi mbedtls nvs_flash)
