set(sources address.c client.c errors.c flight.c io.c kept.c libcoap_backend.c plain.c protocols.c request.c)
set(esp32_sources port/esp32/port.c)
set(host_sources port/host/clock.c port/host/port.c)
set(libraries energy_marks libcoap wolfssl)
# The linker routes these calls through secure_coap, so that neither library needs a patch.
set(wrapped coap_socket_read coap_socket_recv coap_socket_send coap_socket_write coap_ticks)

include(${CMAKE_CURRENT_LIST_DIR}/tls/sources.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/oscore/sources.cmake)
if(CONFIG_SECURE_COAP_TCP OR CONFIG_SECURE_COAP_ANY_TLS OR NOT ESP_PLATFORM)
    list(APPEND sources tcp.c)
endif()
if(CONFIG_SECURE_COAP_ANY_KEY_EXCHANGE OR NOT ESP_PLATFORM)
    list(APPEND sources entropy.c key_log.c)
    list(APPEND esp32_sources port/esp32/entropy_source.c)
endif()

if(ESP_PLATFORM)
    # WHOLE_ARCHIVE, because libcoap and wolfSSL call back into this component.
    idf_component_register(SRCS ${sources} ${esp32_sources}
                           INCLUDE_DIRS include PRIV_INCLUDE_DIRS private_include
                           PRIV_REQUIRES ${libraries} bootloader_support esp_timer lwip nvs_flash
                           WHOLE_ARCHIVE)
    target_compile_options(${COMPONENT_LIB} PRIVATE -Wall -Wextra -Werror)
else()
    set(COMPONENT_LIB secure_coap)
    add_library(secure_coap OBJECT ${sources} ${host_sources})
    target_include_directories(secure_coap PUBLIC include port/host/include PRIVATE private_include)
    target_link_libraries(secure_coap PUBLIC ${libraries})
endif()

list(TRANSFORM wrapped PREPEND "-Wl,--wrap=")
target_link_libraries(${COMPONENT_LIB} INTERFACE ${wrapped})
