#include "starving.h"

#include <limits.h>

#include "check.h"
#include "heap_meter.h"

static unsigned allocations;
static unsigned first_refused;
static unsigned last_refused;

/* This spares libcoap's hash tables, which call malloc() themselves and exit() if it fails. Like
 * ESP-IDF's allocator, it sets no errno. */
void *__real_realloc(void *memory, size_t size);
void *__wrap_realloc(void *memory, size_t size) {
    allocations++;
    const bool refused = allocations >= first_refused && allocations <= last_refused;
    return refused ? NULL : __real_realloc(memory, size);
}

static void refuse(unsigned first, unsigned last) {
    allocations = 0;
    first_refused = first;
    last_refused = last;
}

unsigned starve(void (*prepare)(void), secure_coap_status_t (*play)(void),
                secure_coap_status_t with_memory) {
    unsigned leaks = 0;
    heap_meter_start(0);
    prepare();
    refuse(0, 0);
    CHECK_EQUAL(play(), with_memory);
    const unsigned needed = allocations;
    CHECK(needed > 5);
    for (unsigned first = 1; first <= needed; first++) {
        const size_t before = heap_meter_in_use();
        for (int alone = 0; alone < 2; alone++) {
            prepare();
            check_note("refusing allocation %u %s", first, alone ? "alone" : "and all after it");
            refuse(first, alone ? first : UINT_MAX);
            const secure_coap_status_t status = play();
            refuse(0, 0);
            CHECK(status == with_memory || status == SECURE_COAP_NO_MEMORY);
        }
        leaks += heap_meter_in_use() != before;
    }
    return leaks;
}
