include("${CMAKE_CURRENT_LIST_DIR}/portable.cmake")

set(board_sources description.c link.c main.c neighbours.c power.c storage.c wifi.c
    wifi_notes.c wifi_problems.c wifi_queue.c)
list(TRANSFORM board_sources PREPEND esp32/)

idf_component_register(SRCS ${portable_sources} ${board_sources}
                       PRIV_INCLUDE_DIRS .
                       PRIV_REQUIRES energy_marks esp_app_format esp_driver_uart esp_event esp_netif
                                     esp_phy esp_pm esp_wifi libcoap lwip nvs_flash secure_coap
                                     wolfssl
                       WHOLE_ARCHIVE)
target_compile_options(${COMPONENT_LIB} PRIVATE -Wall -Wextra -Werror)
target_link_libraries(${COMPONENT_LIB} INTERFACE ${heap_meter_wraps} -Wl,--wrap=esp_wifi_internal_tx)
