/*
 * What lwIP remembers of other hosts must be the same at the start of every run.
 *
 * After a join it knows no hardware address, so the first packet would wait for ARP. That round
 * trip would fall in the transaction of plain CoAP, OSCORE and a kept connection, and in the
 * handshake of the others. And it keeps a name's address until deep sleep, so a look-up would be
 * free or not by the run that came before.
 */
#include "esp_netif.h"
#include "esp_netif_net_stack.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"
#include "lwip/dns.h"
#include "lwip/etharp.h"

#include "esp32_board.h"

/* lwIP asks again each second. */
#define ANSWER_LIMIT_MS 2500U

typedef struct {
    struct netif *interface;
    ip4_addr_t address;
} neighbour_t;

static esp_err_t forget_names(void *unused) {
    (void)unused;
    dns_clear_cache();
    return ESP_OK;
}

static esp_err_t ask(void *context) {
    const neighbour_t *neighbour = context;
    return etharp_query(neighbour->interface, &neighbour->address, NULL) == ERR_OK ? ESP_OK
                                                                                   : ESP_FAIL;
}

static esp_err_t look_up(void *context) {
    const neighbour_t *neighbour = context;
    struct eth_addr *hardware = NULL;
    const ip4_addr_t *found = NULL;
    return etharp_find_addr(neighbour->interface, &neighbour->address, &hardware, &found) >= 0
               ? ESP_OK
               : ESP_ERR_NOT_FOUND;
}

/* A server that has a name, or lies beyond the subnet, is reached through the gateway. */
static uint32_t next_hop(const board_network_t *joined, const char *server) {
    ip4_addr_t address;
    const bool near =
        ip4addr_aton(server, &address) && ((address.addr ^ joined->address) & joined->netmask) == 0;
    return near ? address.addr : joined->gateway;
}

void neighbours_prepare(esp_netif_t *interface, const board_network_t *joined, const char *server) {
    neighbour_t neighbour = {esp_netif_get_netif_impl(interface), {next_hop(joined, server)}};
    esp_netif_tcpip_exec(forget_names, NULL);
    if (esp_netif_tcpip_exec(ask, &neighbour) != ESP_OK) {
        return;
    }
    TickType_t ticks_left = pdMS_TO_TICKS(ANSWER_LIMIT_MS);
    while (esp_netif_tcpip_exec(look_up, &neighbour) != ESP_OK && ticks_left-- > 0) {
        vTaskDelay(1);
    }
}
