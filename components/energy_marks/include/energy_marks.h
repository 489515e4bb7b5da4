/*
 * Records when phases begin and end, so that a current trace can be split among them.
 *
 *     energy_marks_open(NULL);
 *     energy_marks_begin("sensor.read", 0);
 *     read_sensor();
 *     energy_marks_end("sensor.read", 0);
 *     energy_marks_close();
 *     energy_marks_print();
 *
 * Marks go to static memory, and nothing is sent until they are printed or dumped. Call everything
 * from one task. Outside a window, marks are ignored.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "energy_marks_line.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ENERGY_MARKS_MAX_CHIPS 127

/** A place in the record, for a phase whose name is known only once it is over. */
typedef struct {
    uint32_t index;
    uint32_t time_us;
} energy_marks_cursor_t;

/**
 * Opens a window for `coapjoule record`, with a burst of its own that blocks for 420 ms.
 * Windows with one `case_name` are runs of one case. It may be NULL, and only its pointer is kept.
 * False if the burst's timer or pin could not be had.
 */
bool energy_marks_open(const char *case_name);

/**
 * The same, as the first thing after a wake from deep sleep. The boot is then a phase of the run.
 * A power-on or a reset is no wake: open no window then, and the other calls do nothing.
 */
bool energy_marks_open_after_wake(const char *case_name);

/** Closes that window, with another burst. False if none is open, or as for opening. */
bool energy_marks_close(void);

/** Sends that window to stdout, once. It is closed first if need be. */
void energy_marks_print(void);

/** Forgets all marks and opens a window. Times count from here, and wrap after 71 minutes. */
void energy_marks_start(void);

/** Closes the window. The marks stay until the next start. */
void energy_marks_stop(void);

/**
 * Begins a phase. Phases nest, and each must end before its parent does.
 * Only the pointer to `name` is kept, so pass a literal. `value` saturates at 65535.
 */
void energy_marks_begin(const char *name, size_t value);

/** Ends the innermost phase, which must be `name`. */
void energy_marks_end(const char *name, size_t value);

/** Records an instant. */
void energy_marks_event(const char *name, size_t value);

energy_marks_cursor_t energy_marks_cursor(void);

/** The place just after the latest mark. It reads no clock. */
energy_marks_cursor_t energy_marks_cursor_at_last_mark(void);

/** Records a phase from `cursor` until now, around the marks made since. */
void energy_marks_span_since(energy_marks_cursor_t cursor, const char *name);

/**
 * Plays `chips`, a text of '0' and '1', on the marker pin and as CPU load, and records each edge.
 * Call it before and after the work: the analysis finds both bursts in the trace, and so ties the
 * device's clock to the meter's. False if the timer or the pin could not be had.
 */
bool energy_marks_sync(const char *chips, uint16_t chip_us);

/** How many marks a window holds. Further ones are counted as dropped. */
size_t energy_marks_capacity(void);

/** Sends the marks as `label`, `marks` and `window` lines. Call it after the window has closed. */
void energy_marks_dump(energy_marks_write_t write);

#ifdef __cplusplus
}
#endif
