#include <string.h>

#include "edhoc_peer.h"
#include "starving.h"

static secure_coap_config_t config;

static void listen_for(bool combined) {
    static secure_coap_kept_t kept;
    config = edhoc_peer_listen(edhoc_peer_serve, combined);
    config.keep = SECURE_COAP_KEEP_CONNECTION;
    config.kept = memset(&kept, 0, sizeof kept);
}

static void with_message_4(void) {
    listen_for(false);
}

static void with_a_combined_request(void) {
    listen_for(true);
}

static void with_a_kept_context(void) {
    listen_for(false);
    CHECK_STATUS(fixture_cycle(&config, 0), "ok");
}

static secure_coap_status_t play(void) {
    const secure_coap_status_t status = fixture_cycle(&config, 10).status;
    CHECK(status != SECURE_COAP_OK || (peer.upload_size == 10 && fixture_response.size == 17));
    return status;
}

TEST(any_allocation_may_fail_in_edhoc) {
    CHECK_EQUAL(starve(with_message_4, play, SECURE_COAP_OK), 0);
    CHECK_EQUAL(starve(with_a_combined_request, play, SECURE_COAP_OK), 0);
    CHECK_EQUAL(starve(with_a_kept_context, play, SECURE_COAP_OK), 0);
}
