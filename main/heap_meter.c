#include "heap_meter.h"

#include <errno.h>
#include <stdint.h>

#include <wolfssl/wolfcrypt/settings.h>

#include <wolfssl/wolfcrypt/memory.h>

typedef union {
    size_t size;
    long double alignment;
} header_t;

static size_t in_use;
static size_t peak;
static size_t allowed;

void *__real_coap_realloc_type(int tag, void *memory, size_t size);
void __real_coap_free_type(int tag, void *memory);

static void *resize(void *memory, size_t size) {
    header_t *header = memory == NULL ? NULL : (header_t *)memory - 1;
    const size_t others = in_use - (header == NULL ? 0 : header->size);
    if (size > allowed - others) {
        errno = ENOMEM;
        return NULL;
    }
    header_t *moved = __real_coap_realloc_type(0, header, sizeof *header + size);
    if (moved == NULL) {
        return NULL;
    }
    moved->size = size;
    in_use = others + size;
    peak = in_use > peak ? in_use : peak;
    return moved + 1;
}

static void *allocate(size_t size) {
    return resize(NULL, size);
}

static void release(void *memory) {
    if (memory != NULL) {
        header_t *header = (header_t *)memory - 1;
        in_use -= header->size;
        __real_coap_free_type(0, header);
    }
}

void *__wrap_coap_malloc_type(int tag, size_t size) {
    (void)tag;
    return allocate(size);
}

void *__wrap_coap_realloc_type(int tag, void *memory, size_t size) {
    (void)tag;
    return resize(memory, size);
}

void __wrap_coap_free_type(int tag, void *memory) {
    (void)tag;
    release(memory);
}

void heap_meter_start(size_t limit) {
    wolfSSL_SetAllocators(allocate, release, resize);
    allowed = limit == 0 ? SIZE_MAX / 2 : limit;
    allowed = allowed < in_use ? in_use : allowed;
    peak = in_use;
}

size_t heap_meter_peak(void) {
    return peak;
}

size_t heap_meter_in_use(void) {
    return in_use;
}
