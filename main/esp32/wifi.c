/* The Wi-Fi station. It makes one attempt: a retry would hide in the run's energy. */
#include <stdio.h>
#include <string.h>

#include "esp_event.h"
#include "esp_netif.h"
#include "esp_phy_init.h"
#include "esp_task_wdt.h"
#include "esp_wifi.h"
#include "freertos/FreeRTOS.h"
#include "freertos/event_groups.h"

#include "esp32_board.h"

#define DRIVER_LIMIT_MS 2000U
#define JOIN_LIMIT_MS 20000U
#define ADDRESS_LIMIT_MS 20000U

enum {
    STARTED = 1 << 0,
    JOINED = 1 << 1,
    ADDRESSED = 1 << 2,
    DROPPED = 1 << 3,
    STOPPED = 1 << 4,
    ADDRESSED_6 = 1 << 5,
    ALL_EVENTS = (1 << 6) - 1,
};

_Static_assert((int)WIFI_PS_NONE == POWER_SAVE_NONE &&
                   (int)WIFI_PS_MIN_MODEM == POWER_SAVE_MIN_MODEM &&
                   (int)WIFI_PS_MAX_MODEM == POWER_SAVE_MAX_MODEM,
               "power_save_t must count as the driver does");

static esp_netif_t *interface;
static EventGroupHandle_t events;
static volatile unsigned drop_reason;
static bool initialised;
static bool started;

/* The driver's calls have no time limit, and a task that is blocked lets the idle task feed the
 * watchdog. While it is in the driver, this task is therefore watched too. */
static void enter_driver(void) {
    esp_task_wdt_add(NULL);
}

static const char *leave_driver(const char *problem) {
    esp_task_wdt_delete(NULL);
    return problem;
}

static const char *explain(const char *step, esp_err_t error) {
    static char text[128];
    if (error == ESP_OK) {
        return NULL;
    }
    (void)snprintf(text, sizeof text, "the Wi-Fi driver could not %s (%s); reset the board", step,
                   esp_err_to_name(error));
    return text;
}

static void on_event(void *bit, esp_event_base_t base, int32_t id, void *data) {
    (void)base;
    (void)id;
    if ((uintptr_t)bit == DROPPED) {
        drop_reason = ((const wifi_event_sta_disconnected_t *)data)->reason;
    }
    if ((uintptr_t)bit == ADDRESSED_6 &&
        esp_netif_ip6_get_addr_type(&((ip_event_got_ip6_t *)data)->ip6_info.ip) ==
            ESP_IP6_ADDR_IS_LINK_LOCAL) {
        return;
    }
    xEventGroupSetBits(events, (EventBits_t)(uintptr_t)bit);
}

static EventBits_t await_any(EventBits_t bits, uint32_t limit_ms) {
    return xEventGroupWaitBits(events, bits, pdFALSE, pdFALSE, pdMS_TO_TICKS(limit_ms)) & bits;
}

static const char *await_or_explain(EventBits_t bit, uint32_t limit_ms, const char *if_late) {
    const EventBits_t seen = await_any(bit | DROPPED, limit_ms);
    if (seen & DROPPED) {
        return wifi_explain_disconnection(drop_reason);
    }
    return seen == 0 ? if_late : NULL;
}

static void subscribe(esp_event_base_t base, int32_t id, uintptr_t bit) {
    ESP_ERROR_CHECK(esp_event_handler_instance_register(base, id, on_event, (void *)bit, NULL));
}

/* Once for each boot, since lwIP cannot be shut down. Our handlers follow the interface's own, so
 * it has dealt with an event by the time that the event's bit is set. */
static void create_interface(void) {
    static StaticEventGroup_t events_memory;
    events = xEventGroupCreateStatic(&events_memory);
    ESP_ERROR_CHECK(esp_netif_init());
    ESP_ERROR_CHECK(esp_event_loop_create_default());
    interface = esp_netif_create_default_wifi_sta();
    subscribe(WIFI_EVENT, WIFI_EVENT_STA_START, STARTED);
    subscribe(WIFI_EVENT, WIFI_EVENT_STA_CONNECTED, JOINED);
    subscribe(IP_EVENT, IP_EVENT_STA_GOT_IP, ADDRESSED);
    subscribe(IP_EVENT, IP_EVENT_GOT_IP6, ADDRESSED_6);
    subscribe(WIFI_EVENT, WIFI_EVENT_STA_DISCONNECTED, DROPPED);
    subscribe(WIFI_EVENT, WIFI_EVENT_STA_STOP, STOPPED);
}

static esp_err_t start_radio(void) {
    const wifi_init_config_t defaults = WIFI_INIT_CONFIG_DEFAULT();
    if (interface == NULL) {
        create_interface();
    }
    xEventGroupClearBits(events, ALL_EVENTS);
    esp_err_t error = esp_wifi_init(&defaults);
    initialised = initialised || error == ESP_OK;
    error = error != ESP_OK ? error : esp_wifi_set_storage(WIFI_STORAGE_RAM);
    error = error != ESP_OK ? error : esp_wifi_set_mode(WIFI_MODE_STA);
    error = error != ESP_OK ? error : esp_wifi_start();
    started = error == ESP_OK;
    return started && !await_any(STARTED, DRIVER_LIMIT_MS) ? ESP_ERR_TIMEOUT : error;
}

const char *board_wifi_start(const run_settings_t *run) {
    wifi_forget_notes();
    if (!storage_mount()) {
        return "the board's NVS partition is unusable; run `idf.py erase-flash flash`";
    }
    enter_driver();
    esp_err_t error = start_radio();
    error = error != ESP_OK ? error : esp_wifi_set_ps((wifi_ps_type_t)run->power_save);
    error = error != ESP_OK ? error : esp_wifi_set_max_tx_power((int8_t)run->tx_power_qdbm);
    return leave_driver(explain("start", error));
}

static esp_err_t choose_addressing(const board_network_t *known) {
    const esp_err_t error =
        known == NULL ? esp_netif_dhcpc_start(interface) : esp_netif_dhcpc_stop(interface);
    if (error != ESP_OK && error != ESP_ERR_ESP_NETIF_DHCP_ALREADY_STARTED &&
        error != ESP_ERR_ESP_NETIF_DHCP_ALREADY_STOPPED) {
        return error;
    }
    if (known == NULL) {
        return ESP_OK;
    }
    const esp_netif_ip_info_t addresses = {
        .ip.addr = known->address, .netmask.addr = known->netmask, .gw.addr = known->gateway};
    esp_netif_dns_info_t names = {
        .ip = {.type = ESP_IPADDR_TYPE_V4, .u_addr.ip4.addr = known->name_server}};
    /* In this order, since setting the address forgets the name servers. */
    const esp_err_t set = esp_netif_set_ip_info(interface, &addresses);
    return set != ESP_OK || known->name_server == 0
               ? set
               : esp_netif_set_dns_info(interface, ESP_NETIF_DNS_MAIN, &names);
}

static esp_err_t choose_network(const run_settings_t *run, const board_wifi_secrets_t *secrets,
                                const board_network_t *known) {
    wifi_config_t config = {0};
    wifi_sta_config_t *station = &config.sta;
    memcpy(station->ssid, secrets->ssid, strnlen(secrets->ssid, sizeof station->ssid));
    memcpy(station->password, secrets->password,
           strnlen(secrets->password, sizeof station->password));
    station->threshold.authmode = station->password[0] ? WIFI_AUTH_WPA2_PSK : WIFI_AUTH_OPEN;
    station->sae_pwe_h2e = WPA3_SAE_PWE_BOTH;
    station->scan_method = WIFI_FAST_SCAN;
    station->bssid_set = known != NULL || run->bssid.size != 0;
    station->channel = known != NULL ? known->channel : 0;
    memcpy(station->bssid, known != NULL ? known->bssid : run->bssid.data, sizeof station->bssid);
    return esp_wifi_set_config(WIFI_IF_STA, &config);
}

static const char *join(const run_settings_t *run, const board_wifi_secrets_t *secrets,
                        const board_network_t *known) {
    esp_err_t error = choose_network(run, secrets, known);
    if (error == ESP_ERR_WIFI_PASSWORD) {
        return "the Wi-Fi password is malformed; WPA2 takes 8 to 63 characters or 64 hex digits";
    }
    error = error != ESP_OK ? error : choose_addressing(known);
    error = error != ESP_OK ? error : esp_wifi_connect();
    if (error != ESP_OK) {
        return explain("join", error);
    }
    const char *problem = await_or_explain(
        JOINED, JOIN_LIMIT_MS, "joining the Wi-Fi network took over 20 s; move the board closer");
    wifi_queue_watch();
    return problem;
}

const char *board_wifi_join(const run_settings_t *run, const board_wifi_secrets_t *secrets,
                            const board_network_t *known) {
    if (secrets->ssid[0] == '\0') {
        return "the board has no Wi-Fi network to join; give the bench an SSID";
    }
    enter_driver();
    return leave_driver(join(run, secrets, known));
}

const char *board_wifi_await_address(const run_settings_t *run, board_network_t *joined) {
    /* IPv6 is brought up only for a server that needs it, since its packets cost energy. */
    const bool version_6 = strchr(run->address, ':') != NULL;
    enter_driver();
    const char *problem =
        version_6 ? explain("start IPv6", esp_netif_create_ip6_linklocal(interface)) : NULL;
    if (problem == NULL) {
        problem = await_or_explain(ADDRESSED, ADDRESS_LIMIT_MS,
                                   "the Wi-Fi network gave no DHCP lease in 20 s; check that its "
                                   "DHCP server is on and has a free address");
    }
    if (problem == NULL && version_6) {
        esp_task_wdt_reset();
        problem = await_or_explain(ADDRESSED_6, ADDRESS_LIMIT_MS,
                                   "the Wi-Fi network gave no IPv6 prefix in 20 s; check that its "
                                   "router offers SLAAC");
    }
    if (problem == NULL) {
        problem = explain("read its state", wifi_note_join(interface, joined));
    }
    if (problem == NULL && !version_6 && run->task == TASK_EXCHANGE) {
        neighbours_prepare(interface, joined, run->address);
    }
    return leave_driver(problem);
}

void board_wifi_stop(void) {
    if (!started) {
        return;
    }
    enter_driver();
    const EventBits_t state = xEventGroupGetBits(events);
    if (state & DROPPED) {
        wifi_note_leaving(0, drop_reason);
    } else if (state & JOINED) {
        wifi_note_leaving(wifi_queue_drain(), 0);
    }
    /* The last event is awaited, so that none of this attempt's can reach the next. */
    if (esp_wifi_stop() == ESP_OK) {
        await_any(STOPPED, DRIVER_LIMIT_MS);
    }
    started = false;
    leave_driver(NULL);
}

void board_wifi_release(void) {
    board_wifi_stop();
    if (initialised) {
        enter_driver();
        initialised = esp_wifi_deinit() != ESP_OK;
        leave_driver(NULL);
    }
}

void wifi_calibrate_once(void) {
    esp_phy_calibration_data_t calibration;
    if (storage_mount() && esp_phy_load_cal_data_from_nvs(&calibration) != ESP_OK) {
        enter_driver();
        start_radio();
        leave_driver(NULL);
        board_wifi_release();
    }
}
