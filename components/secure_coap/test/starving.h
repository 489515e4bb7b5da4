/* Has each allocation of a client fail in turn. */
#pragma once

#include "secure_coap.h"

/**
 * Runs `play` once with memory, and then twice for each allocation: refusing that one alone, and
 * with all that follow it. `prepare` runs before each, with memory. Returns how many of the
 * allocations left memory behind.
 */
unsigned starve(void (*prepare)(void), secure_coap_status_t (*play)(void),
                secure_coap_status_t with_memory);
