set(sources energy_marks.c energy_marks_line.c energy_marks_sync.c energy_marks_window.c)

if(ESP_PLATFORM)
    list(APPEND sources port/esp32.c)
    if(CONFIG_ENERGY_MARKS_CAPACITY EQUAL 0)
        set(sources energy_marks_line.c energy_marks_off.c)
    endif()
    idf_component_register(SRCS ${sources}
                           INCLUDE_DIRS include PRIV_INCLUDE_DIRS private_include
                           PRIV_REQUIRES esp_driver_gpio esp_driver_gptimer esp_timer)
    target_compile_options(${COMPONENT_LIB} PRIVATE -Wall -Wextra -Werror)
else()
    add_library(energy_marks STATIC ${sources} port/host.c)
    target_include_directories(energy_marks PUBLIC include PRIVATE private_include)
    target_compile_definitions(energy_marks PUBLIC CONFIG_ENERGY_MARKS_CAPACITY=8192)
    # Else a 32-bit glibc reads the clock in 64 bits all the same, and converts it for every mark.
    target_compile_definitions(energy_marks PRIVATE _FILE_OFFSET_BITS=64 _TIME_BITS=64)
endif()
