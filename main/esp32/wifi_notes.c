/* The radio's state, read back from the driver for a run's result and for the next fast start. */
#include <string.h>

#include "esp_wifi.h"

#include "esp32_board.h"

static struct {
    bool joined;
    wifi_ps_type_t power_save;
    int8_t tx_power_qdbm;
    wifi_ap_record_t access_point;
    esp_netif_ip_info_t addresses;
    int unsent_frames;
    unsigned lost_reason;
} noted;

void wifi_forget_notes(void) {
    memset(&noted, 0, sizeof noted);
}

esp_err_t wifi_note_join(esp_netif_t *interface, board_network_t *joined) {
    esp_err_t error = esp_wifi_sta_get_ap_info(&noted.access_point);
    error = error != ESP_OK ? error : esp_wifi_get_ps(&noted.power_save);
    error = error != ESP_OK ? error : esp_wifi_get_max_tx_power(&noted.tx_power_qdbm);
    error = error != ESP_OK ? error : esp_netif_get_ip_info(interface, &noted.addresses);
    noted.joined = error == ESP_OK;
    *joined = (board_network_t){
        .channel = noted.access_point.primary,
        .address = noted.addresses.ip.addr,
        .netmask = noted.addresses.netmask.addr,
        .gateway = noted.addresses.gw.addr,
    };
    esp_netif_dns_info_t names;
    if (esp_netif_get_dns_info(interface, ESP_NETIF_DNS_MAIN, &names) == ESP_OK) {
        joined->name_server = names.ip.u_addr.ip4.addr;
    }
    memcpy(joined->bssid, noted.access_point.bssid, sizeof joined->bssid);
    return error;
}

void wifi_note_leaving(int unsent_frames, unsigned lost_reason) {
    noted.unsent_frames = unsent_frames;
    noted.lost_reason = lost_reason;
}

/* Where a network offers both, the driver takes WPA3. */
static const char *security_name(wifi_auth_mode_t mode) {
    switch (mode) {
    case WIFI_AUTH_OPEN:
        return "open";
    case WIFI_AUTH_WPA2_PSK:
    case WIFI_AUTH_WPA_WPA2_PSK:
        return "wpa2";
    case WIFI_AUTH_WPA3_PSK:
    case WIFI_AUTH_WPA2_WPA3_PSK:
        return "wpa3";
    default:
        return "other";
    }
}

void wifi_describe_run(energy_marks_line_t *line) {
    char address[16];
    if (!noted.joined) {
        return;
    }
    noted.joined = false;
    esp_ip4addr_ntoa(&noted.addresses.ip, address, sizeof address);
    energy_marks_line_text(line, "power_save", POWER_SAVE_NAMES[noted.power_save]);
    energy_marks_line_number(line, "tx_power_qdbm", noted.tx_power_qdbm);
    energy_marks_line_number(line, "rssi_dbm", noted.access_point.rssi);
    energy_marks_line_number(line, "channel", noted.access_point.primary);
    energy_marks_line_text(line, "address", address);
    energy_marks_line_text(line, "security", security_name(noted.access_point.authmode));
    energy_marks_line_number(line, "unsent_frames", noted.unsent_frames);
    if (noted.lost_reason != 0) {
        energy_marks_line_text(line, "link_lost", wifi_explain_disconnection(noted.lost_reason));
    }
}
