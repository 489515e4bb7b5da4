/*
 * Has callgrind write down its counts before and after each call to the recorder.
 *
 * A program cannot read those counts. So the recorder's clock only numbers the stretches of work
 * between the calls, and the rig looks each number up.
 */
#include <valgrind/callgrind.h>

#include "energy_marks.h"

static bool counting;
static uint32_t stretches;

/* A macro, since the rig knows what to leave out by the names of these functions. */
#define SET_APART(call)                                                                            \
    do {                                                                                           \
        if (counting) {                                                                            \
            CALLGRIND_DUMP_STATS_AT("work");                                                       \
        }                                                                                          \
        stretches++;                                                                               \
        call;                                                                                      \
        if (counting) {                                                                            \
            CALLGRIND_DUMP_STATS_AT("mark");                                                       \
        }                                                                                          \
    } while (0)

/* Reading the clock is part of what a mark costs. */
uint32_t __real_energy_marks_port_now_us(void);
uint32_t __wrap_energy_marks_port_now_us(void) {
    __real_energy_marks_port_now_us();
    return stretches;
}

void __real_energy_marks_start(void);
void __wrap_energy_marks_start(void) {
    __real_energy_marks_start();
    counting = true;
    CALLGRIND_START_INSTRUMENTATION;
    CALLGRIND_DUMP_STATS_AT("start");
}

void __real_energy_marks_stop(void);
void __wrap_energy_marks_stop(void) {
    counting = false;
    CALLGRIND_STOP_INSTRUMENTATION;
    __real_energy_marks_stop();
}

energy_marks_cursor_t __real_energy_marks_cursor(void);
energy_marks_cursor_t __wrap_energy_marks_cursor(void) {
    energy_marks_cursor_t cursor;
    SET_APART(cursor = __real_energy_marks_cursor());
    return cursor;
}

energy_marks_cursor_t __real_energy_marks_cursor_at_last_mark(void);
energy_marks_cursor_t __wrap_energy_marks_cursor_at_last_mark(void) {
    energy_marks_cursor_t cursor;
    SET_APART(cursor = __real_energy_marks_cursor_at_last_mark());
    return cursor;
}

void __real_energy_marks_begin(const char *name, size_t value);
void __wrap_energy_marks_begin(const char *name, size_t value) {
    SET_APART(__real_energy_marks_begin(name, value));
}

void __real_energy_marks_end(const char *name, size_t value);
void __wrap_energy_marks_end(const char *name, size_t value) {
    SET_APART(__real_energy_marks_end(name, value));
}

void __real_energy_marks_event(const char *name, size_t value);
void __wrap_energy_marks_event(const char *name, size_t value) {
    SET_APART(__real_energy_marks_event(name, value));
}

void __real_energy_marks_span_since(energy_marks_cursor_t cursor, const char *name);
void __wrap_energy_marks_span_since(energy_marks_cursor_t cursor, const char *name) {
    SET_APART(__real_energy_marks_span_since(cursor, name));
}

/* Deep sleep starts /proc/self/exe again, which here is valgrind's own program. */
int __real_execv(const char *path, char *const arguments[]);
int __wrap_execv(const char *path, char *const arguments[]) {
    (void)path;
    return __real_execv(arguments[0], arguments);
}
