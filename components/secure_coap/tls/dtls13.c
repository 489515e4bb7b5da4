/* CoAP over DTLS 1.3, whose flights are acknowledged (RFC 9147, 7). */
#include "secure_coap_port.h"
#include "secure_coap_tls.h"

/* wolfSSL notes the time of day of each repeat, and makes no other for a second. The port's clock
 * must decide that, so these stand in for the time. A change to it gives a repeat away. */
#define REPEAT_ALLOWED INT32_MIN
#define REPEAT_FORBIDDEN INT64_MAX

/* A ClientHello in its record, without suites and extensions. */
#define HELLO_BYTES 65U
#define SHARE_HEADER_BYTES 4U

static uint64_t after_a_quarter_ms(const secure_coap_t *client) {
    return secure_coap_port_now_ms() + client->retransmit_ms / 4;
}

static bool is_repeating(const WOLFSSL *ssl) {
    const Dtls13Rtx *repeats = &ssl->dtls13Rtx;
    return repeats->lastRtx != REPEAT_ALLOWED && repeats->lastRtx != REPEAT_FORBIDDEN &&
           repeats->rtxRecords != NULL;
}

static int send_datagram(WOLFSSL *ssl, char *data, int size, void *owner) {
    secure_coap_t *client = owner;
    secure_coap_tls_t *tls = secure_coap_tls_of(client);
    if (secure_coap_marks_in_message()) {
        secure_coap_dtls_time_flight(client);
    } else if (is_repeating(ssl)) {
        secure_coap_dtls_time_flight(client);
        tls->datagram.quiet_until_ms = after_a_quarter_ms(client);
        ssl->dtls13Rtx.lastRtx = REPEAT_FORBIDDEN;
    } else if (tls->ticket_read) {
        energy_marks_event("send.unawaited", 0); /* the ticket's ACK */
    }
    return secure_coap_tls_send(ssl, data, size, owner);
}

/* TLSX_GetRequestSize() is deprecated for being internal, but the version is pinned. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static void add_key_share_if_it_fits(secure_coap_t *client, int room) {
    const secure_coap_tls_t *tls = secure_coap_tls_of(client);
    word32 size = HELLO_BYTES + WOLFSSL_SUITES(tls->ssl)->suiteSz + SHARE_HEADER_BYTES +
                  tls->datagram.share_size;
    if (tls->datagram.share_size > 0 && TLSX_GetRequestSize(tls->ssl, client_hello, &size) == 0 &&
        (int)size <= room) {
        secure_coap_require(
            client, wolfSSL_UseKeyShare(tls->ssl, tls->datagram.share_group) == WOLFSSL_SUCCESS,
            SECURE_COAP_NO_MEMORY);
    }
}
#pragma GCC diagnostic pop

/* wolfSSL asks this as it builds a ClientHello, and throws away the key of one that is too large
 * and has no cookie. So the first gets a key only if it has room. The second, whose key the server
 * has asked for, is told of no limit: it goes in fragments once it is built. */
__typeof__(wolfssl_local_GetMaxPlaintextSize) __real_wolfssl_local_GetMaxPlaintextSize,
    __wrap_wolfssl_local_GetMaxPlaintextSize;
int __wrap_wolfssl_local_GetMaxPlaintextSize(WOLFSSL *ssl) {
    const int room = __real_wolfssl_local_GetMaxPlaintextSize(ssl);
    if (!ssl->options.dtls || !ssl->options.buildingMsg) {
        return room;
    }
    if (ssl->options.connectState == CONNECT_BEGIN) {
        secure_coap_t *client = wolfSSL_GetIOReadCtx(ssl);
        add_key_share_if_it_fits(client, room);
        return secure_coap_failed(client) ? 0 : room;
    }
    return ssl->options.serverState == SERVER_HELLO_RETRY_REQUEST_COMPLETE ? MAX_RECORD_SIZE : room;
}

static void prepare(secure_coap_t *client, const secure_coap_config_t *config) {
    static const secure_coap_tls_version_t version = {wolfDTLSv1_3_client_method, send_datagram,
                                                      secure_coap_dtls_take_datagram};
    if (secure_coap_tls_create(client, config, &version)) {
        secure_coap_tls_configure(client, config);
    }
}

static void receive_datagram(secure_coap_t *client, const uint8_t *data, size_t size) {
    secure_coap_tls_t *tls = secure_coap_tls_of(client);
    Dtls13Rtx *repeats = &tls->ssl->dtls13Rtx;
    const bool late = tls->established;
    const bool unacknowledged = repeats->rtxRecords != NULL;
    repeats->lastRtx = secure_coap_port_now_ms() < tls->datagram.quiet_until_ms ? REPEAT_FORBIDDEN
                                                                                : REPEAT_ALLOWED;
    const bool held_message = secure_coap_dtls_receive(client, data, size);
    const bool held_ticket = secure_coap_tls_take_ticket(client);
    repeats->lastRtx = REPEAT_FORBIDDEN;
    if (tls->ssl->options.connectState == WAIT_FINISHED_ACK) {
        /* A request may follow our Finished at once. wolfSSL would wait for the ACK. */
        tls->ssl->options.connectState = FINISHED_DONE;
        tls->established = true;
    }
    if (!late) {
        /* If the rest of a flight stays away, an ACK makes the server send it (RFC 9147, 7.1). */
        const bool partial = !tls->established && repeats->seenRecords != NULL &&
                             tls->ssl->options.serverState >= SERVER_HELLO_COMPLETE;
        tls->datagram.acknowledge_at_ms = partial ? after_a_quarter_ms(client) : 0;
        return;
    }
    /* A response proves that our last flight arrived, even if its ACK did not. */
    if (held_message || repeats->rtxRecords == NULL) {
        tls->datagram.repeat_at_ms = 0;
    }
    if (held_ticket && !held_message) {
        energy_marks_span_since(client->side_phase_start, "ticket");
    } else if (!held_message) {
        secure_coap_dtls_mark_late(client, unacknowledged && repeats->rtxRecords == NULL
                                               ? "handshake.ack"
                                               : "handshake.retransmit");
    }
}

static uint64_t timer_ms(const secure_coap_t *client) {
    const secure_coap_tls_t *tls = secure_coap_tls_of(client);
    return tls->datagram.acknowledge_at_ms != 0 ? tls->datagram.acknowledge_at_ms
                                                : tls->datagram.repeat_at_ms;
}

static int repeat_flight(WOLFSSL *ssl) {
    /* wolfSSL has forgotten the ACK that went unanswered. An empty one also brings the rest. */
    if (ssl->dtls13Rtx.rtxRecords == NULL && ssl->dtls13Rtx.seenRecords == NULL) {
        energy_marks_event("net.retransmit", 0);
        return SendDtls13Ack(ssl) == 0 ? WOLFSSL_SUCCESS : WOLFSSL_FATAL_ERROR;
    }
    ssl->dtls13FastTimeout = 0;
    ssl->dtls13Rtx.lastRtx = REPEAT_ALLOWED;
    /* Or wolfSSL would give up by a count of its own. */
    wolfSSL_dtls_set_timeout_init(ssl, 1);
    const int outcome = wolfSSL_dtls_got_timeout(ssl);
    ssl->dtls13Rtx.lastRtx = REPEAT_FORBIDDEN;
    return outcome;
}

static void acknowledge(secure_coap_t *client) {
    secure_coap_tls_t *tls = secure_coap_tls_of(client);
    tls->datagram.acknowledge_at_ms = 0;
    tls->ssl->dtls13FastTimeout = 1;
    energy_marks_begin("handshake.ack", 0);
    secure_coap_marks_enter(client);
    secure_coap_tls_conclude(client, wolfSSL_dtls_got_timeout(tls->ssl));
    energy_marks_end("handshake.ack", 0);
}

static void on_timer(secure_coap_t *client) {
    const secure_coap_tls_t *tls = secure_coap_tls_of(client);
    if (tls->datagram.acknowledge_at_ms != 0) {
        acknowledge(client);
    } else if (tls->established) {
        energy_marks_begin("handshake", 0);
        secure_coap_dtls_repeat_flight(client, repeat_flight);
        energy_marks_end("handshake", 0);
    } else {
        secure_coap_dtls_repeat_flight(client, repeat_flight);
    }
}

static const secure_coap_layer_t layer = {
    .write = secure_coap_tls_write,
    .receive_datagram = receive_datagram,
    .timer_ms = timer_ms,
    .on_timer = on_timer,
    .shutdown = secure_coap_tls_shutdown,
};

const secure_coap_protocol_t secure_coap_dtls13 = {
    .name = "dtls13",
    .transport = COAP_PROTO_DTLS,
    .keeps = 1U << SECURE_COAP_KEEP_SESSION,
    .layer = &layer,
    .prepare = prepare,
    .connect = secure_coap_tls_connect,
    .before_close = secure_coap_tls_await_ticket,
    .release = secure_coap_tls_release,
};
