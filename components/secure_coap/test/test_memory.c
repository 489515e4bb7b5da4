#include <string.h>

#include "fixture.h"
#include "heap_meter.h"
#include "oscore_peer.h"
#include "starving.h"

typedef struct {
    const char *protocol;
    void (*script)(void);
    size_t size;
    int socket_type;
    secure_coap_status_t with_memory;
} scene_t;

static void refuse_the_handshake(void) {
    static const uint8_t alert[] = {0x15, 0xfe, 0xfd, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 40};
    peer_send_bytes(alert, sizeof alert);
}

static const scene_t COAP = {"coap", peer_serve_resource, 0, SOCK_DGRAM, SECURE_COAP_OK};
static const scene_t OSCORE = {"oscore", oscore_peer_serve_resource, 0, SOCK_DGRAM, SECURE_COAP_OK};
static const scene_t HANDSHAKES[] = {
    {"tls12", peer_hang_up, 0, SOCK_STREAM, SECURE_COAP_CLOSED},
    {"tls13", peer_hang_up, 0, SOCK_STREAM, SECURE_COAP_CLOSED},
    {"dtls12", refuse_the_handshake, 0, SOCK_DGRAM, SECURE_COAP_TLS_FAILED},
    {"dtls13", refuse_the_handshake, 0, SOCK_DGRAM, SECURE_COAP_TLS_FAILED},
};

static scene_t scene;

static void set_scene(void) {
    peer_listen(scene.socket_type, scene.script);
    peer.body_size = scene.size;
}

/* A success must be a true one. */
static secure_coap_status_t play(void) {
    const secure_coap_config_t config = fixture_config(scene.protocol);
    const secure_coap_status_t status = fixture_cycle(&config, scene.size).status;
    if (status == SECURE_COAP_OK) {
        CHECK_EQUAL(fixture_response.code, 205);
        CHECK(fixture_response.size == scene.size && peer.upload_size == scene.size);
        CHECK(memcmp(fixture_response.buffer, peer_pattern(), scene.size) == 0);
    }
    return status;
}

static unsigned leaks_of(scene_t chosen, size_t size) {
    scene = chosen;
    scene.size = size;
    return starve(set_scene, play, scene.with_memory);
}

/* libcoap 4.3.5 loses the message for an upload's next block if that block's data cannot be added.
 * The sweeps of two blocks count exactly that one leak. */
const char *__lsan_default_suppressions(void) {
    return "leak:coap_handle_response_send_block";
}

TEST(any_allocation_may_fail_in_coap) {
    CHECK_EQUAL(leaks_of(COAP, 10), 0);
    CHECK_EQUAL(leaks_of(COAP, 1200), 1);
}

TEST(any_allocation_may_fail_in_oscore) {
    CHECK_EQUAL(leaks_of(OSCORE, 10), 0);
    CHECK_EQUAL(leaks_of(OSCORE, 1200), 1);
}

TEST(any_allocation_may_fail_in_the_first_flight_of_a_handshake) {
    for (size_t i = 0; i < COUNT_OF(HANDSHAKES); i++) {
        CHECK_EQUAL(leaks_of(HANDSHAKES[i], 0), 0);
    }
}

TEST(a_thousand_clients_leave_no_memory_behind) {
    heap_meter_start(0);
    for (int i = 0; i < 2000; i++) {
        scene = i % 2 == 0 ? COAP : OSCORE;
        set_scene();
        CHECK_EQUAL(play(), SECURE_COAP_OK);
    }
    CHECK_EQUAL(heap_meter_in_use(), 0);
    CHECK(heap_meter_peak() < 16384);
}

TEST(a_thousand_requests_leave_the_heap_level) {
    const scene_t scenes[] = {COAP, OSCORE};
    heap_meter_start(0);
    for (size_t i = 0; i < COUNT_OF(scenes); i++) {
        peer_listen(SOCK_DGRAM, scenes[i].script);
        const secure_coap_config_t config = fixture_config(scenes[i].protocol);
        secure_coap_t *client = fixture_connect(&config);
        fixture_transfer(client, 0, 17);
        const size_t level = heap_meter_in_use();
        for (int request = 0; request < 1000; request++) {
            fixture_transfer(client, request % 7 ? 0 : 1200, request % 5 ? 17 : 1200);
            CHECK_EQUAL(heap_meter_in_use(), level);
        }
        secure_coap_close(client);
    }
}
