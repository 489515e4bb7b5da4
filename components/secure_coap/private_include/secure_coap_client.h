/* The client's state, and the seams between its core and the protocols. */
#pragma once

#include <coap3/coap_libcoap_build.h>

#include "energy_marks.h"
#include "secure_coap.h"

#define SECURE_COAP_RESULT(constant, cause)                                                        \
    ((secure_coap_result_t){.status = SECURE_COAP_##constant, .code = (cause)})

/** A security layer between libcoap and the socket. libcoap_backend.c forwards to it. */
typedef struct {
    ssize_t (*write)(secure_coap_t *client, const uint8_t *data, size_t size);
    ssize_t (*read_stream)(secure_coap_t *client, uint8_t *data, size_t capacity);
    void (*receive_datagram)(secure_coap_t *client, const uint8_t *data, size_t size);
    /** When on_timer is due, on the port's clock, or 0 for never. Null without timers. */
    uint64_t (*timer_ms)(const secure_coap_t *client);
    void (*on_timer)(secure_coap_t *client);
    void (*shutdown)(secure_coap_t *client);
} secure_coap_layer_t;

/** One row of the protocol table. All functions but `connect` may be null. */
typedef struct secure_coap_protocol {
    const char *name;
    coap_proto_t transport;
    /** A bit for each secure_coap_keep_t that it has. */
    unsigned keeps;
    const secure_coap_layer_t *layer;
    void (*prepare)(secure_coap_t *client, const secure_coap_config_t *config);
    void (*connect)(secure_coap_t *client);
    void (*before_request)(secure_coap_t *client);
    /** Runs once a request has been sent, before the wait for its response. */
    void (*after_request)(secure_coap_t *client, uint64_t deadline_ms);
    /** Sees each datagram before libcoap does. False keeps it from libcoap. */
    bool (*admit)(secure_coap_t *client, uint8_t *datagram, size_t size);
    /** Runs before libcoap's session and context are freed, to keep what the next client needs. */
    void (*before_close)(secure_coap_t *client);
    void (*release)(secure_coap_t *client);
} secure_coap_protocol_t;

/** Bytes that are ready for the socket, and how many of them are the CSM's. */
typedef struct {
    uint8_t *data;
    size_t size;
    size_t csm_size;
} secure_coap_held_t;

struct secure_coap {
    const secure_coap_protocol_t *protocol;
    void *protocol_state;
    coap_context_t *context;
    coap_session_t *session;
    /** The server's name, or null if it was given by address. */
    char *host;
    /** Whether requests can leave it out, since TLS has said it (RFC 8323, 8.5). */
    bool host_implied;
    /** Its size is 0 until the name is resolved. */
    coap_address_t server;
    uint32_t timeout_ms;
    uint32_t retransmit_ms;
    uint8_t max_retransmit;
    uint16_t mtu;
    uint16_t port;
    /** The source port to bind, or 0 for any. */
    uint16_t local_port;
    secure_coap_keep_t keep;
    secure_coap_kept_t *kept;
    uint32_t kept_owner;
    void (*key_log)(const char *line);
    secure_coap_info_t info;
    /** The first failure. It sticks, and ends every wait. */
    secure_coap_result_t result;
    bool connected;
    /** libcoap reports a transfer that has timed out just as one that has gone wrong. */
    bool serving_timers;
    /** Makes what a layer sends wait for the next request, wait or close. */
    bool holding;

    /** Set by a layer that finds it has read a message of its own kind, such as a ticket. */
    const char *side_phase;
    /** Where the reading of that message, or of the last datagram, began. */
    energy_marks_cursor_t side_phase_start;

    secure_coap_held_t held;

    secure_coap_response_t *response;
    uint8_t token;
    bool answered;
};

const secure_coap_protocol_t *secure_coap_find_protocol(const char *name);

void secure_coap_fail(secure_coap_t *client, secure_coap_result_t result);

static inline bool secure_coap_failed(const secure_coap_t *client) {
    return client->result.status != SECURE_COAP_OK;
}

/** Returns `met`, and fails with `otherwise` if it is false. */
static inline bool secure_coap_require(secure_coap_t *client, bool met,
                                       secure_coap_status_t otherwise) {
    if (!met) {
        secure_coap_fail(client, (secure_coap_result_t){.status = otherwise});
    }
    return met;
}

static inline secure_coap_t *secure_coap_client_of(const coap_session_t *session) {
    return coap_context_get_app_data(session->context);
}

/** A CoAP code as a number: 205 for 2.05. */
static inline int secure_coap_code_number(unsigned code) {
    return (int)(COAP_RESPONSE_CLASS(code) * 100 + (code & 0x1FU));
}

bool secure_coap_take_address(secure_coap_t *client, const char *text);
void secure_coap_resolve(secure_coap_t *client);
void secure_coap_keep_address(const secure_coap_t *client);

/** Adds Uri-Host, if the request needs one. */
bool secure_coap_add_host(const secure_coap_t *client, coap_pdu_t *pdu);

/** Makes libcoap's session and its socket. A TCP connection is complete when this returns. */
void secure_coap_open_session(secure_coap_t *client, uint64_t deadline_ms);

/** Connects a protocol that has no handshake. */
void secure_coap_connect_plain(secure_coap_t *client);

/** Opens a TCP connection, as the first phase of a handshake. */
void secure_coap_connect_stream(secure_coap_t *client, uint64_t deadline_ms);

/** Sends our CSM, unless the client has failed. Requests may then follow. */
void secure_coap_send_csm(secure_coap_t *client);

/** How a layer writes to the socket. What has been held back goes in the same write. */
bool secure_coap_send(secure_coap_t *client, const uint8_t *data, size_t size);
void secure_coap_send_held(secure_coap_t *client);

/** Serves the socket and the timers until `*done`, a failure or the deadline. */
void secure_coap_run_until(secure_coap_t *client, const bool *done, uint64_t deadline_ms);

uint64_t secure_coap_deadline_ms(const secure_coap_t *client);

coap_response_t secure_coap_on_response(coap_session_t *session, const coap_pdu_t *sent,
                                        const coap_pdu_t *received, coap_mid_t id);

/** Gives the key log, if there is one, the label and then each field in hex. */
void secure_coap_log_keys(const secure_coap_t *client, const char *label,
                          const secure_coap_bytes_t *fields, size_t count);

/** Zeroed memory from libcoap's allocator, so that one meter sees all of the client's heap. */
void *secure_coap_allocate(size_t size);
void secure_coap_free(void *memory);

/** Reads from a stream without a mark, for a layer that marks whole records instead. */
ssize_t secure_coap_read_unmarked(secure_coap_t *client, uint8_t *data, size_t capacity);
