# The linker passes every mark through counter.c, so that the firmware knows nothing of it.
set(counted begin cursor cursor_at_last_mark end event port_now_us span_since start stop)
list(TRANSFORM counted PREPEND "LINKER:--wrap=energy_marks_")
target_sources(coapjoule-client PRIVATE "${CMAKE_CURRENT_LIST_DIR}/counter.c")
# With -z now, no symbol is looked up inside a window.
target_link_options(coapjoule-client PRIVATE ${counted} LINKER:--wrap=execv LINKER:-z,now)
