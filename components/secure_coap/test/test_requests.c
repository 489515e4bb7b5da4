#include <stdlib.h>
#include <string.h>

#include "fixture.h"
#include "mark_log.h"
#include "secure_coap_host.h"

static secure_coap_t *connect_to(void (*script)(void)) {
    peer_listen(SOCK_DGRAM, script);
    const secure_coap_config_t config = fixture_config("coap");
    return fixture_connect(&config);
}

static secure_coap_result_t get_from(void (*script)(void)) {
    peer_listen(SOCK_DGRAM, script);
    const secure_coap_config_t config = fixture_config("coap");
    return fixture_cycle(&config, 0);
}

TEST(the_smallest_get_has_7_bytes) {
    CHECK_STATUS(get_from(peer_serve_resource), "ok");
    CHECK_HEX(peer.last.data, 2, "4101");
    CHECK_HEX(peer.last.data + 4, peer.last.size - 4, "01b161");
    CHECK_TEXT(mark_log_names(""), "+setup -setup +transaction coap.request net.send +wait -wait "
                                   "net.recv coap.response -transaction +close -close");
    CHECK_TEXT(mark_log_values("coap.request"), "7");
    CHECK_TEXT(mark_log_values("net.send"), "7");
    CHECK_TEXT(mark_log_values("net.recv"), "23");
    CHECK_TEXT(mark_log_values("coap.response"), "23");
}

TEST(a_path_and_its_query_become_options) {
    static const char *const cases[][2] = {
        {"", ""},
        {"/", ""},
        {"/a/bc", "b161026263"},
        {"a//b", "b161000162"},
        {"a/", "b16100"},
        {"a?", "b161"},
        {"a?x=1&y/?", "b16143783d3103792f3f"},
        {"?x", "d10278"},
        {"%41", "b3253431"},
    };
    secure_coap_t *client = connect_to(peer_serve_resource);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check_note("for \"%s\"", cases[i][0]);
        CHECK_STATUS(fixture_request(client, cases[i][0], 0), "ok");
        CHECK_HEX(peer.last.data + 5, peer.last.size - 5, cases[i][1]);
    }
    secure_coap_close(client);
}

TEST(a_path_that_cannot_be_sent_leaves_the_client_usable) {
    char path[2000] = "";
    secure_coap_t *client = connect_to(peer_serve_resource);
    memset(path, 'a', 256);
    CHECK_STATUS(fixture_request(client, path, 0), "bad_argument");
    for (size_t i = 0; i < sizeof path - 1; i++) {
        path[i] = i % 100 == 99 ? '/' : 'a';
    }
    CHECK_STATUS(fixture_request(client, path, 0), "bad_argument");
    fixture_transfer(client, 0, 17);
    CHECK_EQUAL(peer.received, 1);
    secure_coap_close(client);
}

TEST(each_method_has_its_code) {
    secure_coap_t *client = connect_to(peer_serve_resource);
    for (secure_coap_method_t method = SECURE_COAP_GET; method <= SECURE_COAP_DELETE; method++) {
        const secure_coap_request_t request = {.method = method, .path = "a"};
        secure_coap_response_t counted = {0};
        CHECK_STATUS(secure_coap_request(client, &request, &counted), "ok");
        CHECK_EQUAL(peer_request().code, method);
        CHECK_EQUAL(counted.size, 17);
    }
    secure_coap_close(client);
}

TEST(payloads_of_any_size_go_both_ways_in_any_order) {
    static const size_t sizes[] = {0, 1, 512, 513, 1024, 1100, 2048, 4096};
    secure_coap_t *client = connect_to(peer_serve_resource);
    for (int i = 0; i < 600; i++) {
        const size_t upload_size = sizes[check_random(COUNT_OF(sizes))];
        fixture_transfer(client, upload_size, sizes[check_random(COUNT_OF(sizes))]);
    }
    secure_coap_close(client);
}

TEST(a_response_too_large_for_its_buffer_is_refused) {
    static const size_t sizes[] = {17, 1500};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const secure_coap_request_t request = {.method = SECURE_COAP_GET, .path = "a"};
        secure_coap_response_t response = {.buffer = calloc(sizes[i], 1), .capacity = sizes[i]};
        secure_coap_t *client = connect_to(peer_serve_resource);
        peer.body_size = sizes[i];
        CHECK_STATUS(secure_coap_request(client, &request, &response), "ok");
        peer.body_size++;
        CHECK_STATUS(secure_coap_request(client, &request, &response), "too_large");
        CHECK_STATUS(secure_coap_request(client, &request, &response), "bad_state");
        secure_coap_close(client);
        free(response.buffer);
    }
}

static void (*spoil)(peer_message_t *reply);

static void serve_spoilt(void) {
    const peer_message_t request = peer_request();
    peer_message_t reply = peer_resource(&request);
    spoil(&reply);
    peer_send(&reply);
}

static secure_coap_result_t get_spoilt(void (*how)(peer_message_t *reply), size_t body_size) {
    secure_coap_t *client = connect_to(serve_spoilt);
    spoil = how;
    peer.body_size = body_size;
    const secure_coap_result_t result = fixture_request(client, "a", 0);
    secure_coap_close(client);
    return result;
}

static void add_etag(peer_message_t *reply, uint8_t version) {
    const peer_option_t block = reply->options[0];
    reply->option_count = 0;
    peer_add_option(reply, PEER_ETAG, &version, 1);
    peer_add_option(reply, block.number, block.data, block.size);
}

static void tag_first_block_only(peer_message_t *reply) {
    if (peer.received == 1) {
        add_etag(reply, 1);
    }
}

static void shorten(peer_message_t *reply) {
    reply->payload.size--;
}

static void skip_a_block(peer_message_t *reply) {
    reply->options[0].data[0] += peer.received == 2 ? 0x10 : 0;
}

static void change_the_tag(peer_message_t *reply) {
    add_etag(reply, (uint8_t)peer.received);
}

TEST(blocks_that_do_not_fit_together_are_no_response) {
    CHECK_STATUS(get_spoilt(tag_first_block_only, 600), "bad_response");
    CHECK_STATUS(get_spoilt(tag_first_block_only, 1500), "bad_response");
    CHECK_STATUS(get_spoilt(change_the_tag, 1500), "bad_response");
    CHECK_STATUS(get_spoilt(shorten, 600), "bad_response");
    CHECK_STATUS(get_spoilt(skip_a_block, 600), "bad_response");
}

static void vanish_after_first_block(peer_message_t *reply) {
    if (peer.received > 1) {
        *reply = peer_reply(reply, PEER_CODE(4, 4), "gone");
    }
}

TEST(an_error_code_is_a_response_even_between_blocks) {
    CHECK_STATUS(get_spoilt(vanish_after_first_block, 1500), "ok");
    CHECK_EQUAL(fixture_response.code, 404);
    CHECK_EQUAL(fixture_response.size, 4);
}

static void answer_separately(void) {
    const peer_message_t request = peer_request();
    if (request.type == PEER_CON) {
        peer_message_t reply = peer_resource(&request);
        peer_send(&(peer_message_t){.type = PEER_ACK, .id = request.id});
        reply.type = PEER_CON;
        reply.id = (uint16_t)(request.id ^ 0x8000U);
        peer_send(&reply);
    }
}

TEST(a_separate_response_is_awaited_and_acknowledged) {
    secure_coap_t *client = connect_to(answer_separately);
    fixture_transfer(client, 0, 17);
    const uint16_t id = peer_request().id;
    peer_catch_up();
    CHECK(peer_request().type == PEER_ACK && peer_request().id == (id ^ 0x8000U));
    fixture_transfer(client, 3000, 3000);
    fixture_transfer(client, 0, 3000);
    secure_coap_close(client);
}

static void reject(void) {
    peer_send(&(peer_message_t){.type = PEER_RST, .id = peer_request().id});
}

TEST(a_reset_ends_the_request) {
    CHECK_STATUS(get_from(reject), "reset");
    CHECK_EQUAL(peer.received, 1);
}

static void send_strays_first(void) {
    const peer_message_t request = peer_request();
    if (request.type == PEER_CON) {
        peer_message_t stray = peer_reply(&request, PEER_CODE(2, 5), "stray");
        stray.type = PEER_NON;
        stray.id++;
        stray.token[0]++;
        peer_send_bytes((const uint8_t *)"junk", 4);
        peer_send(&(peer_message_t){.type = PEER_RST, .id = stray.id});
        peer_send(&stray);
        peer_serve_resource();
    }
}

TEST(what_belongs_to_no_request_is_passed_over) {
    CHECK_STATUS(get_from(send_strays_first), "ok");
    CHECK_EQUAL(fixture_response.size, 17);
}

static void answer_the_third(void) {
    static peer_bytes_t first;
    if (peer.received == 1) {
        first = peer.last;
    }
    CHECK(peer.last.size == first.size && memcmp(peer.last.data, first.data, first.size) == 0);
    if (peer.received == 3) {
        peer_serve_resource();
    }
}

TEST(a_lost_request_is_repeated_after_doubling_waits) {
    CHECK_STATUS(get_from(answer_the_third), "ok");
    CHECK_TEXT(mark_log_names("net."),
               "net.send net.retransmit net.send net.retransmit net.send net.recv");
    CHECK_TEXT(mark_log_values("-wait"), "0 0 1");
    char *rest = NULL;
    const long first_ms = strtol(mark_log_values("+wait"), &rest, 10);
    CHECK(first_ms >= 2000 && first_ms <= 3000);
    CHECK_EQUAL(strtol(rest, NULL, 10), 2 * first_ms);
}

static void answer_the_second_without_confirming(void) {
    const peer_message_t request = peer_request();
    CHECK_EQUAL(request.type, PEER_NON);
    if (peer.received == 2) {
        peer_message_t reply = peer_resource(&request);
        reply.type = PEER_NON;
        peer_send(&reply);
    }
}

TEST(a_non_confirmable_request_is_sent_once_and_its_loss_leaves_the_client_usable) {
    const secure_coap_request_t request = {
        .method = SECURE_COAP_GET, .path = "a", .non_confirmable = true};
    secure_coap_response_t response = {0};
    secure_coap_t *client = connect_to(answer_the_second_without_confirming);
    CHECK_STATUS(secure_coap_request(client, &request, &response), "unanswered");
    CHECK_EQUAL(peer.received, 1);
    CHECK_STATUS(secure_coap_request(client, &request, &response), "ok");
    CHECK_EQUAL(response.size, 17);
    secure_coap_close(client);
}

static void answer_the_first_block(void) {
    if (peer.received == 1) {
        const peer_message_t request = peer_request();
        peer_message_t reply = peer_resource(&request);
        reply.type = PEER_NON;
        peer_send(&reply);
    }
}

TEST(a_non_confirmable_transfer_that_stops_half_way_is_unanswered) {
    for (size_t upload = 0; upload <= 3000; upload += 3000) {
        peer_listen(SOCK_DGRAM, answer_the_first_block);
        peer.body_size = 3000;
        secure_coap_config_t config = fixture_config("coap");
        config.retransmit_ms = 100; /* libcoap then gives up before we do */
        const secure_coap_request_t request = {.method = SECURE_COAP_POST,
                                               .path = "a",
                                               .payload = {peer_pattern(), upload},
                                               .non_confirmable = true};
        secure_coap_response_t response = {0};
        secure_coap_t *client = fixture_connect(&config);
        CHECK_STATUS(secure_coap_request(client, &request, &response), "unanswered");
        CHECK_EQUAL(peer.received, 2);
        secure_coap_close(client);
    }
}

TEST(an_upload_goes_in_the_largest_blocks_that_fit_the_mtu) {
    static const uint16_t cases[][3] = {{256, 128, 1},  {256, 129, 2},   {512, 2048, 8},
                                        {608, 2048, 4}, {1280, 1024, 1}, {1280, 1025, 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        peer_listen(SOCK_DGRAM, peer_serve_resource);
        secure_coap_config_t config = fixture_config("coap");
        config.mtu = cases[i][0];
        secure_coap_t *client = fixture_connect(&config);
        fixture_transfer(client, cases[i][1], 17);
        CHECK_EQUAL(peer.received, cases[i][2]);
        secure_coap_close(client);
    }
}

static void serve_within_256_bytes(void) {
    CHECK(peer.last.size <= 256);
    peer_serve_resource();
}

TEST(a_long_path_leaves_less_of_the_mtu_to_a_block) {
    char path[5 * 30] = "";
    for (size_t i = 0; i < sizeof path - 1; i++) {
        path[i] = i % 30 == 29 ? '/' : 'a';
    }
    peer_listen(SOCK_DGRAM, serve_within_256_bytes);
    secure_coap_config_t config = fixture_config("coap");
    config.mtu = 256;
    secure_coap_t *client = fixture_connect(&config);
    CHECK_STATUS(fixture_request(client, path, 128), "ok");
    CHECK_EQUAL(peer.upload_size, 128);
    secure_coap_close(client);
}

TEST(the_same_seed_gives_the_same_message_id_and_waits) {
    char runs[3][64] = {""};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        secure_coap_host_seed_jitter(i < 2 ? 1 : 2);
        CHECK_STATUS(get_from(answer_the_third), "ok");
        check_append(runs[i], sizeof runs[i], "%u %s", peer_request().id, mark_log_values("+wait"));
    }
    CHECK_TEXT(runs[1], runs[0]);
    CHECK(strcmp(runs[2], runs[0]) != 0);
}
