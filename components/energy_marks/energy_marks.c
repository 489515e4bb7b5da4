#include "energy_marks.h"

#include <string.h>

#ifdef ESP_PLATFORM
#include "sdkconfig.h"
#endif

#include "energy_marks_port.h"

#define LABEL_SLOTS 128U
#define MARKS_PER_LINE 32U

typedef enum {
    KIND_BEGIN,
    KIND_END,
    KIND_EVENT,
} kind_t;

typedef struct {
    uint32_t time_us;
    uint16_t value;
    uint8_t label;
    uint8_t kind;
} mark_t;

static mark_t marks[CONFIG_ENERGY_MARKS_CAPACITY];
static const char *labels[LABEL_SLOTS];
static uint32_t count;
static uint32_t dropped;
static uint32_t origin_us;
static bool recording;

static uint32_t elapsed_us(void) {
    return energy_marks_port_now_us() - origin_us;
}

/* Hashing the pointer keeps a mark's cost the same however many names are in use. */
static inline bool find_label(const char *name, unsigned *slot) {
    const unsigned home = ((uintptr_t)name >> 2) % LABEL_SLOTS;
    *slot = home;
    while (labels[*slot] != name) {
        if (labels[*slot] == NULL) {
            labels[*slot] = name;
            break;
        }
        *slot = (*slot + 1) % LABEL_SLOTS;
        if (*slot == home) {
            return false;
        }
    }
    return true;
}

static inline bool append(uint32_t time_us, kind_t kind, const char *name, size_t value) {
    unsigned slot = 0;
    if (count >= CONFIG_ENERGY_MARKS_CAPACITY || !find_label(name != NULL ? name : "", &slot)) {
        dropped++;
        return false;
    }
    marks[count++] = (mark_t){
        .time_us = time_us,
        .value = value > UINT16_MAX ? UINT16_MAX : (uint16_t)value,
        .label = (uint8_t)slot,
        .kind = (uint8_t)kind,
    };
    return true;
}

static void move_last_mark_to(uint32_t index) {
    const mark_t last = marks[count - 1];
    memmove(&marks[index + 1], &marks[index], (count - 1 - index) * sizeof marks[0]);
    marks[index] = last;
}

void energy_marks_start(void) {
    origin_us = energy_marks_port_now_us();
    memset((void *)labels, 0, sizeof labels);
    count = 0;
    dropped = 0;
    recording = true;
}

void energy_marks_stop(void) {
    recording = false;
}

energy_marks_cursor_t energy_marks_cursor(void) {
    return (energy_marks_cursor_t){.index = count, .time_us = recording ? elapsed_us() : 0};
}

energy_marks_cursor_t energy_marks_cursor_at_last_mark(void) {
    const uint32_t time_us = count > 0 ? marks[count - 1].time_us : 0;
    return (energy_marks_cursor_t){.index = count, .time_us = time_us};
}

void energy_marks_begin(const char *name, size_t value) {
    if (recording) {
        append(elapsed_us(), KIND_BEGIN, name, value);
    }
}

void energy_marks_end(const char *name, size_t value) {
    if (recording) {
        append(elapsed_us(), KIND_END, name, value);
    }
}

void energy_marks_event(const char *name, size_t value) {
    if (recording) {
        append(elapsed_us(), KIND_EVENT, name, value);
    }
}

void energy_marks_span_since(energy_marks_cursor_t cursor, const char *name) {
    if (!recording) {
        return;
    }
    if (cursor.index > count) {
        dropped++;
    } else if (append(cursor.time_us, KIND_BEGIN, name, 0)) {
        move_last_mark_to(cursor.index);
    }
    append(elapsed_us(), KIND_END, name, 0);
}

size_t energy_marks_capacity(void) {
    return CONFIG_ENERGY_MARKS_CAPACITY;
}

static void dump_marks(energy_marks_write_t write, uint32_t first) {
    energy_marks_line_t line;
    energy_marks_line_begin(&line, write, "marks");
    energy_marks_line_number(&line, "first", first);
    for (uint32_t i = first; i < count && i < first + MARKS_PER_LINE; i++) {
        const mark_t *mark = &marks[i];
        const uint8_t little_endian[] = {
            (uint8_t)mark->time_us,
            (uint8_t)(mark->time_us >> 8),
            (uint8_t)(mark->time_us >> 16),
            (uint8_t)(mark->time_us >> 24),
            (uint8_t)mark->value,
            (uint8_t)(mark->value >> 8),
            mark->label,
            mark->kind,
        };
        energy_marks_line_hex(&line, i == first ? "data" : NULL, little_endian,
                              sizeof little_endian);
    }
    energy_marks_line_end(&line);
}

void energy_marks_dump(energy_marks_write_t write) {
    energy_marks_line_t line;
    for (unsigned slot = 0; slot < LABEL_SLOTS; slot++) {
        if (labels[slot] != NULL) {
            energy_marks_line_begin(&line, write, "label");
            energy_marks_line_number(&line, "slot", slot);
            energy_marks_line_text(&line, "name", labels[slot]);
            energy_marks_line_end(&line);
        }
    }
    for (uint32_t first = 0; first < count; first += MARKS_PER_LINE) {
        dump_marks(write, first);
    }
    energy_marks_line_begin(&line, write, "window");
    energy_marks_line_number(&line, "marks", count);
    energy_marks_line_number(&line, "dropped", dropped);
    energy_marks_line_end(&line);
}
