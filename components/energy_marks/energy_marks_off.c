/* The recorder of a build whose CONFIG_ENERGY_MARKS_CAPACITY is 0. */
#include "energy_marks.h"
#include "energy_marks_esp32.h"

bool energy_marks_open(const char *case_name) {
    (void)case_name;
    return false;
}

bool energy_marks_open_after_wake(const char *case_name) {
    (void)case_name;
    return false;
}

bool energy_marks_close(void) {
    return false;
}

void energy_marks_print(void) {
}

void energy_marks_start(void) {
}

void energy_marks_stop(void) {
}

void energy_marks_begin(const char *name, size_t value) {
    (void)name;
    (void)value;
}

void energy_marks_end(const char *name, size_t value) {
    (void)name;
    (void)value;
}

void energy_marks_event(const char *name, size_t value) {
    (void)name;
    (void)value;
}

energy_marks_cursor_t energy_marks_cursor(void) {
    return (energy_marks_cursor_t){0};
}

energy_marks_cursor_t energy_marks_cursor_at_last_mark(void) {
    return (energy_marks_cursor_t){0};
}

void energy_marks_span_since(energy_marks_cursor_t cursor, const char *name) {
    (void)cursor;
    (void)name;
}

bool energy_marks_sync(const char *chips, uint16_t chip_us) {
    (void)chips;
    (void)chip_us;
    return false;
}

size_t energy_marks_capacity(void) {
    return 0;
}

void energy_marks_dump(energy_marks_write_t write) {
    (void)write;
}

void energy_marks_park_pin(void) {
}
