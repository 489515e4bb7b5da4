#include "key_log.h"

#include <string.h>

/* TLS 1.3 logs up to seven secrets, in lines of up to 195 characters. */
#define KEY_LOG_BYTES 1400U

static char key_log[KEY_LOG_BYTES];
static size_t key_log_used;

void key_log_add(const char *line) {
    const size_t size = strlen(line);
    if (key_log_used + size + 2 <= sizeof key_log) {
        memcpy(key_log + key_log_used, line, size + 1);
        key_log_used += size;
        key_log[key_log_used++] = '\n';
    }
}

const char *key_log_take(void) {
    key_log[key_log_used] = '\0';
    key_log_used = 0;
    return key_log;
}
