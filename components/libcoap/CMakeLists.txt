if(NOT CMAKE_BUILD_EARLY_EXPANSION)
    include("${CMAKE_CURRENT_LIST_DIR}/pin.cmake")
endif()

# No TLS back end is among these: secure_coap supplies it.
set(sources coap_address coap_block coap_debug coap_dtls coap_encode coap_event coap_hashkey coap_io
    coap_layers coap_net coap_netif coap_option coap_oscore coap_pdu coap_prng coap_session coap_str
    coap_tcp coap_threadsafe coap_time coap_uri coap_ws)
if(CONFIG_SECURE_COAP_OSCORE OR NOT ESP_PLATFORM)
    list(APPEND sources oscore/oscore oscore/oscore_cbor oscore/oscore_context oscore/oscore_cose
         oscore/oscore_crypto)
endif()
list(TRANSFORM sources PREPEND "${root}/src/")
list(TRANSFORM sources APPEND ".c")
list(APPEND sources allocator.c)

if(ESP_PLATFORM)
    idf_component_register(SRCS ${sources} INCLUDE_DIRS include REQUIRES lwip pinned_source)
else()
    set(COMPONENT_LIB libcoap)
    add_library(libcoap STATIC ${sources})
    target_include_directories(libcoap PUBLIC include)
    target_compile_definitions(libcoap PUBLIC _GNU_SOURCE)
endif()

target_include_directories(${COMPONENT_LIB} SYSTEM PUBLIC "${root}/include")
