/* What the files of the ESP32's board share. */
#pragma once

#include "esp_netif.h"

#include "board.h"

/** Mounts the default NVS partition, which also holds the radio's calibration. */
bool storage_mount(void);

/** Forgets names, and finds the next hop to `server`. If it is silent, the client will say so. */
void neighbours_prepare(esp_netif_t *interface, const board_network_t *joined, const char *server);

/** Calibrates the radio if flash holds no calibration, so that no run pays for it. */
void wifi_calibrate_once(void);

void wifi_forget_notes(void);

/** Reads back the settings, the access point and the addresses. */
esp_err_t wifi_note_join(esp_netif_t *interface, board_network_t *joined);

/** `lost_reason` is the driver's, or 0 if the link held. */
void wifi_note_leaving(int unsent_frames, unsigned lost_reason);

/** Adds the radio's state, if there has been a join since the last call. */
void wifi_describe_run(energy_marks_line_t *line);

/** The cause and the cure of a disconnection. The text lasts until the next call. */
const char *wifi_explain_disconnection(unsigned reason);

/** Starts counting the frames that the driver has yet to send. */
void wifi_queue_watch(void);

/** Waits briefly for those frames to leave, and returns how many have not. */
int wifi_queue_drain(void);
