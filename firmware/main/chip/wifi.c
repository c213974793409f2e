/* Joins a Wi-Fi network. The credentials stay in RAM. */
#include <stdio.h>
#include <string.h>

#include "esp_log.h"
#include "esp_mac.h"
#include "esp_netif.h"
#include "esp_wifi.h"
#include "freertos/FreeRTOS.h"
#include "freertos/queue.h"
#include "mbedtls/platform_util.h"
#include "port.h"

#define HTTPS_PORT 443
#define ATTEMPTS 3
#define DEADLINE_MS 20000

/* Any other error is a wifi_err_reason_t, negated. rigs/board/wifi.py has the words. */
enum { NO_ADDRESS = -1000, BAD_CREDENTIALS = -1001 };

static esp_netif_t *station;
static QueueHandle_t outcome; /* of an attempt: 0 once there is an address, or an error */

static void on_event(void *unused, esp_event_base_t base, int32_t id, void *data)
{
    int error = base == IP_EVENT ? 0 : -((wifi_event_sta_disconnected_t *)data)->reason;
    xQueueOverwrite(outcome, &error);
}

static void start(void)
{
    const wifi_init_config_t config = WIFI_INIT_CONFIG_DEFAULT();
    outcome = xQueueCreate(1, sizeof(int));
    esp_log_level_set("wifi", ESP_LOG_NONE); /* some of its messages name the network */
    ESP_ERROR_CHECK(esp_netif_init());
    ESP_ERROR_CHECK(esp_event_loop_create_default());
    station = esp_netif_create_default_wifi_sta();
    ESP_ERROR_CHECK(esp_wifi_init(&config));
    ESP_ERROR_CHECK(esp_wifi_set_storage(WIFI_STORAGE_RAM));
    ESP_ERROR_CHECK(esp_wifi_set_mode(WIFI_MODE_STA));
    ESP_ERROR_CHECK(
        esp_event_handler_register(WIFI_EVENT, WIFI_EVENT_STA_DISCONNECTED, on_event, NULL));
    ESP_ERROR_CHECK(esp_event_handler_register(IP_EVENT, IP_EVENT_STA_GOT_IP, on_event, NULL));
    ESP_ERROR_CHECK(esp_wifi_start());
    /* Modem sleep would hold packets back until the next beacon. */
    ESP_ERROR_CHECK(esp_wifi_set_ps(WIFI_PS_NONE));
}

static int set_credentials(const char *ssid, const char *password)
{
    /* Of several access points with one name, take the strongest, not the first to be heard. */
    wifi_config_t config = {.sta = {.scan_method = WIFI_ALL_CHANNEL_SCAN,
                                    .sort_method = WIFI_CONNECT_AP_BY_SIGNAL,
                                    .sae_pwe_h2e = WPA3_SAE_PWE_BOTH}};
    memcpy(config.sta.ssid, ssid, strnlen(ssid, sizeof config.sta.ssid));
    memcpy(config.sta.password, password, strnlen(password, sizeof config.sta.password));
    esp_err_t error = esp_wifi_set_config(WIFI_IF_STA, &config);
    mbedtls_platform_zeroize(&config, sizeof config);
    return error == ESP_OK ? 0 : BAD_CREDENTIALS;
}

static int associate(void)
{
    TickType_t left = pdMS_TO_TICKS(DEADLINE_MS);
    TimeOut_t began;
    vTaskSetTimeOutState(&began);
    int error = NO_ADDRESS;
    for (int attempt = 0; error && attempt < ATTEMPTS && !xTaskCheckForTimeOut(&began, &left);
         attempt++) {
        xQueueReset(outcome);
        if (esp_wifi_connect() != ESP_OK) {
            return BAD_CREDENTIALS;
        }
        xQueueReceive(outcome, &error, left);
    }
    return error;
}

static int announce(void)
{
    esp_netif_ip_info_t info;
    char address[sizeof "255.255.255.255"];
    ESP_ERROR_CHECK(esp_netif_get_ip_info(station, &info));
    return sockets_listen(esp_ip4addr_ntoa(&info.ip, address, sizeof address), HTTPS_PORT);
}

/* A lost network is not joined again behind the host's back: that would hide in a measurement. */
int jg_port_join(const char *ssid, const char *password)
{
    heap_count(false);
    if (!station) {
        start();
    }
    int error;
    if (!(error = set_credentials(ssid, password)) && !(error = associate())) {
        error = announce();
    }
    heap_count(true);
    return error;
}

bool network_started(void)
{
    return station != NULL;
}

void network_identify(void)
{
    uint8_t mac[6];
    char text[sizeof "00:00:00:00:00:00"];
    ESP_ERROR_CHECK(esp_read_mac(mac, ESP_MAC_WIFI_STA));
    snprintf(text, sizeof text, MACSTR, MAC2STR(mac));
    jg_line_text("mac", text);

    wifi_ap_record_t access_point;
    if (station && esp_wifi_sta_get_ap_info(&access_point) == ESP_OK) {
        jg_line_number("rssi", access_point.rssi);
    }
}
