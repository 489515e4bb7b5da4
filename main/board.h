/*
 * What the bench firmware needs from a platform. esp32/ and host/ each provide it.
 *
 * Functions that return `const char *problem` return null on success, and else one line that names
 * the cause. None of them may print.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "energy_marks_line.h"
#include "run_settings.h"

#define BOARD_RETAINED_BYTES 4096U

/** What a join has learnt, and a fast one starts from. Addresses are in network order. */
typedef struct {
    uint8_t bssid[6];
    uint8_t channel;
    uint32_t address;
    uint32_t netmask;
    uint32_t gateway;
    uint32_t name_server;
} board_network_t;

typedef struct {
    char ssid[33];
    char password[65];
} board_wifi_secrets_t;

/** Readies the serial link. It is not called before a window that follows a wake. */
void board_open_link(void);

/** Blocks for at least one character. Returns 0 once the link has closed for good. */
size_t board_read(char *text, size_t capacity);

void board_write(const char *text, size_t size);

/** Returns once everything written has left. */
void board_flush(void);

/** "power_on", "deep_sleep", "brownout", "panic", "watchdog", "software" or "other". */
const char *board_reset_reason(void);

/** BOARD_RETAINED_BYTES, aligned for any type, that survive deep sleep and no other reset. */
void *board_retained(void);

/** Wakes as a new start of the firmware. */
_Noreturn void board_deep_sleep(uint32_t duration_ms);

/** Leaves the CPU idle. */
void board_rest(uint32_t duration_ms);

/** The time of day must survive deep sleep. */
void board_set_time(uint32_t unix_s);

/** Keeps bytes in flash, under a name of at most 15 characters. */
bool board_store(const char *name, const uint8_t *data, size_t size);

/** False if nothing of that name is stored, or it does not fit. */
bool board_load(const char *name, uint8_t *data, size_t capacity, size_t *size);

/** Sets the CPU's frequency, and whatever else a run needs before its first burst. */
const char *board_prepare(const run_settings_t *run);

/** Starts the driver and the radio, with the run's power-save mode and TX power. */
const char *board_wifi_start(const run_settings_t *run);

/** Associates: by a scan, or straight to a `known` network, whose address it then uses. */
const char *board_wifi_join(const run_settings_t *run, const board_wifi_secrets_t *secrets,
                            const board_network_t *known);

/** Waits for an address and the way to the server, and notes the radio's state for the result. */
const char *board_wifi_await_address(const run_settings_t *run, board_network_t *joined);

/** Leaves the network and turns the radio off, however far a start had come. */
void board_wifi_stop(void);

/** Frees what the driver holds. A device that sleeps next would not, so it is outside windows. */
void board_wifi_release(void);

/** The most that the client may allocate, or 0 to leave that to the allocator. */
size_t board_heap_limit(void);

/** Adds `target`, `build` and the build's settings to the reply to `hello`. */
void board_describe(energy_marks_line_t *line);

/** Adds `build`, `stack_bytes`, and the settings as read back, to a run's result. */
void board_describe_run(energy_marks_line_t *line);
