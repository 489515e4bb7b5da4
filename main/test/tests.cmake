enable_testing()

# Builds test_SUBJECT.c, from beside the calling file, with the libraries that follow.
function(add_c_test subject)
    add_executable(test_${subject} "${CMAKE_CURRENT_LIST_DIR}/test_${subject}.c")
    target_link_libraries(test_${subject} PRIVATE check ${ARGN})
    add_test(NAME ${subject} COMMAND test_${subject})
endfunction()

include("${components}/energy_marks/test/tests.cmake")
include("${components}/secure_coap/test/tests.cmake")
include("${components}/edhoc/test/tests.cmake")

add_c_test(command firmware)
add_c_test(run_settings firmware)
add_c_test(heap_meter firmware)
add_c_test(primitives firmware secure_coap)
target_link_options(test_primitives PRIVATE
    LINKER:--wrap=wc_Sha384Hash,--wrap=wc_ecc_export_private_only)

add_c_test(bench firmware secure_coap peer)
target_sources(test_bench PRIVATE "${CMAKE_CURRENT_LIST_DIR}/fake_board.c")
set(fake_board_wraps
    LINKER:--wrap=energy_marks_start,--wrap=energy_marks_stop,--wrap=energy_marks_sync)
target_link_options(test_bench PRIVATE ${fake_board_wraps})

# secure_coap's objects are not linked, so that no input can reach a socket.
add_library(fuzz_target OBJECT "${CMAKE_CURRENT_LIST_DIR}/fuzz_target.c"
                               "${CMAKE_CURRENT_LIST_DIR}/fake_board.c")
target_link_libraries(fuzz_target PUBLIC check firmware)
target_link_options(fuzz_target INTERFACE ${fake_board_wraps} LINKER:--wrap=board_store)

add_c_test(fuzz_inputs fuzz_target)
target_compile_definitions(test_fuzz_inputs PRIVATE
                           INPUTS="${CMAKE_CURRENT_LIST_DIR}/fuzz_inputs.txt")

if(COAPJOULE_FUZZ)
    add_executable(fuzz_commands)
    target_link_libraries(fuzz_commands PRIVATE fuzz_target -fsanitize=fuzzer)
    target_compile_options(firmware PRIVATE -fsanitize=fuzzer-no-link)
    target_compile_definitions(check PRIVATE CHECK_ABORTS)
endif()

add_test(NAME host_client
    COMMAND sh "${CMAKE_CURRENT_LIST_DIR}/test_host_client.sh" $<TARGET_FILE:coapjoule-client>)

add_c_test(self_test wolfssl)
target_sources(test_self_test PRIVATE "${CMAKE_CURRENT_LIST_DIR}/../self_test.c")
target_include_directories(test_self_test PRIVATE "${CMAKE_CURRENT_LIST_DIR}/..")
target_link_options(test_self_test PRIVATE
    LINKER:--wrap=wc_AesCcmSetKey,--wrap=wc_AesGcmSetKey,--wrap=wc_Sha256Update,--wrap=wc_Sha384GetHash)
