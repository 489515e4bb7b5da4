/*
 * Stands in for libcoap's coap_mem.c. libcoap passes over most allocations that fail, so errno is
 * the only trace of one, and ESP-IDF's malloc() sets none.
 */
#include <coap3/coap_libcoap_build.h>

#include <errno.h>
#include <stdlib.h>

void *coap_realloc_type(coap_memory_tag_t type, void *p, size_t size) {
    void *memory = realloc(p, size);
    (void)type;
    if (memory == NULL && size > 0) {
        errno = ENOMEM;
    }
    return memory;
}

void *coap_malloc_type(coap_memory_tag_t type, size_t size) {
    return coap_realloc_type(type, NULL, size);
}

void coap_free_type(coap_memory_tag_t type, void *p) {
    (void)type;
    free(p);
}

void coap_memory_init(void) {
}

void coap_dump_memory_type_counts(coap_log_t log_level) {
    (void)log_level;
}
