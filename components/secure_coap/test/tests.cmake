set(peer_sources fixture.c oscore_peer.c peer.c peer_messages.c)
list(TRANSFORM peer_sources PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
add_library(peer OBJECT ${peer_sources})
target_include_directories(peer PUBLIC
    "${CMAKE_CURRENT_LIST_DIR}" "${CMAKE_CURRENT_LIST_DIR}/../private_include")
target_link_libraries(peer PUBLIC check secure_coap)
target_link_options(peer INTERFACE LINKER:--wrap=secure_coap_select)

foreach(subject arguments entropy oscore points requests sequence unreachable)
    add_c_test(${subject} peer secure_coap)
endforeach()

add_library(edhoc_peer OBJECT "${CMAKE_CURRENT_LIST_DIR}/edhoc_peer.c")
target_include_directories(edhoc_peer PRIVATE "${components}/edhoc/test")
target_link_libraries(edhoc_peer PUBLIC peer)
target_link_options(edhoc_peer INTERFACE LINKER:--wrap=secure_coap_port_entropy)
add_c_test(edhoc edhoc_peer peer secure_coap)
add_c_test(edhoc_kept edhoc_peer peer secure_coap)

add_library(starving OBJECT "${CMAKE_CURRENT_LIST_DIR}/starving.c")
target_link_libraries(starving PUBLIC check firmware)
target_link_options(starving INTERFACE LINKER:--wrap=realloc)
add_c_test(memory starving peer secure_coap)
add_c_test(edhoc_memory starving edhoc_peer peer secure_coap)

add_c_test(names peer secure_coap)
target_link_options(test_names PRIVATE LINKER:--wrap=getaddrinfo,--wrap=freeaddrinfo)

add_executable(signing_client "${CMAKE_CURRENT_LIST_DIR}/signing_client.c")
target_link_libraries(signing_client PRIVATE secure_coap)
