/* A computer has no marker pin and no meter on its supply, so its bursts take no time. */
#include <time.h>
#include <unistd.h>

#include "energy_marks_port.h"

uint32_t energy_marks_port_now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000000U + (uint32_t)now.tv_nsec / 1000U;
}

uint32_t energy_marks_port_seed(void) {
    static uint32_t calls;
    return (energy_marks_port_now_us() ^ (uint32_t)getpid() << 16) + ++calls * 747796405U;
}

bool energy_marks_port_burst_open(void) {
    return true;
}

void energy_marks_port_set_pin(bool high) {
    (void)high;
}

void energy_marks_port_hold(bool busy, uint32_t until_us) {
    (void)busy;
    (void)until_us;
}

void energy_marks_port_burst_close(void) {
}
