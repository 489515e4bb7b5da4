/* The lines of a key log, with which Wireshark decrypts a capture. */
#include <string.h>

#include "checked_settings.h"

#include <wolfssl/wolfcrypt/memory.h>

#include "secure_coap_client.h"

/* The longest label, a ClientHello's random and a secret of SHA-384's size. */
#define LINE_BYTES (sizeof "CLIENT_HANDSHAKE_TRAFFIC_SECRET" + (1 + 2 * 32) + (1 + 2 * 48))

void secure_coap_log_keys(const secure_coap_t *client, const char *label,
                          const secure_coap_bytes_t *fields, size_t count) {
    static const char digits[] = "0123456789abcdef";
    char line[LINE_BYTES];
    size_t size = strlen(label);
    if (client->key_log == NULL) {
        return;
    }
    memcpy(line, label, size + 1);
    for (size_t i = 0; i < count && size + 1 + 2 * fields[i].size < sizeof line; i++) {
        line[size++] = ' ';
        for (size_t at = 0; at < fields[i].size; at++) {
            line[size++] = digits[fields[i].data[at] >> 4];
            line[size++] = digits[fields[i].data[at] & 0x0FU];
        }
    }
    line[size] = '\0';
    client->key_log(line);
    wc_ForceZero(line, sizeof line);
}
