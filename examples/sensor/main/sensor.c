// Wakes, joins Wi-Fi, posts a reading over TLS and sleeps. It holds nothing of Joulegate's.

#include <stdbool.h>
#include <stdio.h>

#include "esp_attr.h"
#include "esp_crt_bundle.h"
#include "esp_http_client.h"
#include "esp_log.h"
#include "esp_sleep.h"
#include "esp_wifi.h"
#include "freertos/FreeRTOS.h"
#include "freertos/semphr.h"
#include "nvs_flash.h"

#define PATIENCE_MS 10000

static const char *TAG = "sensor";
static RTC_DATA_ATTR unsigned wakes;

static void on_address(void *joined, esp_event_base_t base, int32_t id, void *data)
{
    xSemaphoreGive(joined);
}

static void on_disconnect(void *unused, esp_event_base_t base, int32_t id, void *data)
{
    esp_wifi_connect();
}

// The radio keeps its calibration here, which shortens every start after the first.
static void open_storage(void)
{
    if (nvs_flash_init() != ESP_OK) {
        ESP_ERROR_CHECK(nvs_flash_erase());
        ESP_ERROR_CHECK(nvs_flash_init());
    }
}

static bool join(void)
{
    SemaphoreHandle_t joined = xSemaphoreCreateBinary();
    wifi_init_config_t radio = WIFI_INIT_CONFIG_DEFAULT();
    wifi_config_t network = {
        .sta = {.ssid = CONFIG_SENSOR_WIFI_SSID, .password = CONFIG_SENSOR_WIFI_PASSWORD},
    };

    ESP_ERROR_CHECK(esp_netif_init());
    ESP_ERROR_CHECK(esp_event_loop_create_default());
    esp_netif_create_default_wifi_sta();
    ESP_ERROR_CHECK(esp_event_handler_register(IP_EVENT, IP_EVENT_STA_GOT_IP, on_address, joined));
    ESP_ERROR_CHECK(
        esp_event_handler_register(WIFI_EVENT, WIFI_EVENT_STA_DISCONNECTED, on_disconnect, NULL));
    ESP_ERROR_CHECK(esp_wifi_init(&radio));
    ESP_ERROR_CHECK(esp_wifi_set_mode(WIFI_MODE_STA));
    ESP_ERROR_CHECK(esp_wifi_set_config(WIFI_IF_STA, &network));
    ESP_ERROR_CHECK(esp_wifi_start());
    return esp_wifi_connect() == ESP_OK && xSemaphoreTake(joined, pdMS_TO_TICKS(PATIENCE_MS));
}

static bool post_reading(void)
{
    int rssi_dbm = 0;
    char body[64];
    esp_wifi_sta_get_rssi(&rssi_dbm);
    int size = snprintf(body, sizeof body, "{\"wakes\":%u,\"rssi_dbm\":%d}", wakes, rssi_dbm);

    esp_http_client_handle_t client = esp_http_client_init(&(esp_http_client_config_t){
        .url = CONFIG_SENSOR_URL,
        .method = HTTP_METHOD_POST,
        .timeout_ms = PATIENCE_MS,
        .crt_bundle_attach = esp_crt_bundle_attach,
    });
    if (client == NULL) {
        return false;
    }
    esp_http_client_set_header(client, "Content-Type", "application/json");
    esp_http_client_set_post_field(client, body, size);
    bool accepted = esp_http_client_perform(client) == ESP_OK &&
                    esp_http_client_get_status_code(client) / 100 == 2;
    esp_http_client_cleanup(client);
    return accepted;
}

void app_main(void)
{
    wakes++;
    open_storage();
    if (join() && post_reading()) {
        ESP_LOGI(TAG, "reading accepted");
    } else {
        ESP_LOGW(TAG, "reading lost");
    }

    ESP_ERROR_CHECK(
        esp_event_handler_unregister(WIFI_EVENT, WIFI_EVENT_STA_DISCONNECTED, on_disconnect));
    ESP_ERROR_CHECK(esp_wifi_stop());
    ESP_LOGI(TAG, "going to sleep");
    esp_deep_sleep(CONFIG_SENSOR_SLEEP_S * 1000000ULL);
}
