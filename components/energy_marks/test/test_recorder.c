#include <string.h>

#include "check.h"
#include "energy_marks.h"
#include "fake_port.h"
#include "mark_log.h"

TEST(marks_keep_their_order_nesting_and_times) {
    fake_port.now_us = 5000;
    energy_marks_start();
    energy_marks_begin("outer", 1);
    fake_port.now_us += 10;
    energy_marks_begin("inner", 2);
    energy_marks_event("instant", 3);
    energy_marks_end("inner", 4);
    fake_port.now_us += 0x01020304;
    energy_marks_end("outer", 5);
    mark_log_take();
    CHECK_TEXT(mark_log_names(""), "+outer +inner instant -inner -outer");
    CHECK(mark_log_is_sound());
    CHECK_EQUAL(mark_log.marks[0].time_us, 0);
    CHECK_EQUAL(mark_log.marks[2].time_us, 10);
    CHECK_EQUAL(mark_log.marks[4].time_us, 0x01020304 + 10);
    CHECK_TEXT(mark_log_values("-inner"), "4");
}

TEST(a_value_saturates) {
    energy_marks_start();
    energy_marks_event("bytes", 65534);
    energy_marks_event("bytes", 65536);
    energy_marks_event("bytes", SIZE_MAX);
    mark_log_take();
    CHECK_TEXT(mark_log_values("bytes"), "65534 65535 65535");
}

TEST(marks_beyond_a_full_buffer_are_counted_as_dropped) {
    energy_marks_start();
    const energy_marks_cursor_t start = energy_marks_cursor();
    for (size_t i = 0; i < energy_marks_capacity() + 3; i++) {
        energy_marks_event("tick", i);
    }
    energy_marks_span_since(start, "late");
    mark_log_take();
    CHECK_EQUAL(mark_log.count, energy_marks_capacity());
    CHECK_EQUAL(mark_log.dropped, 5);
    CHECK_EQUAL(mark_log.marks[mark_log.count - 1].value, mark_log.count - 1);
}

TEST(names_beyond_a_full_label_table_are_counted_as_dropped) {
    static char names[130][8];
    energy_marks_start();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        check_append(names[i], sizeof names[i], "n%zu", i);
        energy_marks_event(names[i], 0);
    }
    energy_marks_event(names[0], 0);
    mark_log_take();
    CHECK_EQUAL(mark_log.count, 129);
    CHECK_EQUAL(mark_log.dropped, 2);
    for (size_t i = 0; i < mark_log.count; i++) {
        CHECK_TEXT(mark_log.marks[i].name, names[i % 128]);
    }
}

TEST(a_span_encloses_the_marks_made_since_its_cursor) {
    energy_marks_start();
    energy_marks_event("before", 0);
    fake_port.now_us = 7;
    const energy_marks_cursor_t cursor = energy_marks_cursor();
    fake_port.now_us = 9;
    energy_marks_begin("work", 0);
    energy_marks_end("work", 0);
    fake_port.now_us = 12;
    energy_marks_span_since(cursor, "span");
    mark_log_take();
    CHECK_TEXT(mark_log_names(""), "before +span +work -work -span");
    CHECK_EQUAL(mark_log.marks[1].time_us, 7);
    CHECK_EQUAL(mark_log.marks[4].time_us, 12);
}

TEST(a_span_can_start_where_the_last_mark_was_made) {
    energy_marks_start();
    fake_port.now_us = 3;
    energy_marks_span_since(energy_marks_cursor_at_last_mark(), "first");
    fake_port.now_us = 7;
    energy_marks_event("read", 0);
    fake_port.now_us = 12;
    energy_marks_span_since(energy_marks_cursor_at_last_mark(), "second");
    mark_log_take();
    CHECK_TEXT(mark_log_names(""), "+first -first read +second -second");
    CHECK_EQUAL(mark_log.marks[0].time_us, 0);
    CHECK_EQUAL(mark_log.marks[3].time_us, 7);
    CHECK_EQUAL(mark_log.marks[4].time_us, 12);
}

TEST(a_cursor_beyond_the_record_spoils_the_window_visibly) {
    energy_marks_start();
    energy_marks_event("old", 0);
    const energy_marks_cursor_t stale = energy_marks_cursor();
    energy_marks_start();
    energy_marks_span_since(stale, "span");
    mark_log_take();
    CHECK_EQUAL(mark_log.dropped, 1);
}

TEST(marks_outside_a_window_are_ignored) {
    energy_marks_event("early", 0);
    energy_marks_start();
    energy_marks_event("inside", 0);
    energy_marks_stop();
    energy_marks_event("late", 0);
    energy_marks_span_since(energy_marks_cursor(), "late");
    CHECK(strstr(mark_log_take(), "late") == NULL);
    CHECK_TEXT(mark_log_names(""), "inside");
    CHECK_EQUAL(mark_log.dropped, 0);
}

TEST(a_new_window_forgets_the_last) {
    energy_marks_start();
    for (size_t i = 0; i <= energy_marks_capacity(); i++) {
        energy_marks_event("old", 0);
    }
    energy_marks_start();
    CHECK_TEXT(mark_log_take(), "@cj1 window marks=0 dropped=0 *87bc96bc\n");
}

TEST(times_run_on_when_the_clock_wraps) {
    fake_port.now_us = UINT32_MAX - 4;
    energy_marks_start();
    fake_port.now_us = 20;
    energy_marks_event("after", 0);
    mark_log_take();
    CHECK_EQUAL(mark_log.marks[0].time_us, 25);
}

TEST(the_dump_has_32_little_endian_marks_to_a_line) {
    energy_marks_start();
    fake_port.now_us = 0x0a0b0c0d;
    for (int i = 0; i < 33; i++) {
        energy_marks_event("tick", 0x0102);
    }
    const char *dump = mark_log_take();
    CHECK_CONTAINS(dump, " name=tick *");
    CHECK_CONTAINS(dump, "\n@cj1 marks first=0 data=0d0c0b0a0201");
    CHECK_CONTAINS(dump, "\n@cj1 marks first=32 data=0d0c0b0a0201");
    CHECK_CONTAINS(dump, "\n@cj1 window marks=33 dropped=0 *");
}
