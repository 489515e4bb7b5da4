/* A client's life: create, connect, close. */
#include <string.h>

#include "secure_coap_client.h"
#include "secure_coap_kept.h"
#include "secure_coap_port.h"

#define DEFAULT_TIMEOUT_MS 30000U
#define DEFAULT_RETRANSMIT_MS 2000U
#define MIN_RETRANSMIT_MS 100U
#define MAX_RETRANSMIT_MS 60000U
#define MOST_RETRANSMISSIONS 8U
#define DEFAULT_MTU 1280U
#define MIN_MTU 256U

static const secure_coap_info_t NO_INFO = {.version = "", .suite = "", .group = ""};

void *secure_coap_allocate(size_t size) {
    void *memory = coap_malloc_type(COAP_STRING, size);
    return memory == NULL ? NULL : memset(memory, 0, size);
}

void secure_coap_free(void *memory) {
    coap_free_type(COAP_STRING, memory);
}

void secure_coap_fail(secure_coap_t *client, secure_coap_result_t result) {
    if (!secure_coap_failed(client)) {
        client->result = result;
    }
}

static int jitter(void *out, size_t size) {
    secure_coap_port_jitter(out, size);
    return 1;
}

/* No build setting removes libcoap's gravest messages, and a window must stay silent. */
static void discard_log(coap_log_t level, const char *message) {
    (void)level;
    (void)message;
}

static void on_nack(coap_session_t *session, const coap_pdu_t *sent, coap_nack_reason_t reason,
                    coap_mid_t id) {
    secure_coap_t *client = secure_coap_client_of(session);
    (void)id;
    if (reason == COAP_NACK_TOO_MANY_RETRIES) {
        secure_coap_fail(client, SECURE_COAP_RESULT(TIMEOUT, 0));
    } else if (COAP_PROTO_RELIABLE(session->proto)) {
        const bool reached = session->state != COAP_SESSION_STATE_CONNECTING;
        secure_coap_fail(client, reached ? SECURE_COAP_RESULT(CLOSED, 0)
                                         : SECURE_COAP_RESULT(UNREACHABLE, 0));
    } else if (reason != COAP_NACK_RST && reason != COAP_NACK_BAD_RESPONSE) {
        secure_coap_fail(client, SECURE_COAP_RESULT(UNREACHABLE, 0));
    } else if (sent != NULL) {
        secure_coap_fail(client, SECURE_COAP_RESULT(RESET, 0));
    }
}

static int on_event(coap_session_t *session, coap_event_t event) {
    secure_coap_t *client = secure_coap_client_of(session);
    if (client->serving_timers &&
        (event == COAP_EVENT_PARTIAL_BLOCK || event == COAP_EVENT_XMIT_BLOCK_FAIL)) {
        secure_coap_fail(client, SECURE_COAP_RESULT(TIMEOUT, 0));
    }
    switch (event) {
    case COAP_EVENT_MSG_RETRANSMITTED:
        energy_marks_event("net.retransmit", 0);
        break;
    case COAP_EVENT_TCP_FAILED:
        secure_coap_fail(client, SECURE_COAP_RESULT(UNREACHABLE, 0));
        break;
    case COAP_EVENT_OSCORE_DECODE_ERROR:
    case COAP_EVENT_OSCORE_DECRYPTION_FAILURE:
    case COAP_EVENT_OSCORE_NO_PROTECTED_PAYLOAD:
        secure_coap_fail(client, SECURE_COAP_RESULT(OSCORE_FAILED, 0));
        break;
    case COAP_EVENT_PARTIAL_BLOCK:
        secure_coap_fail(client, SECURE_COAP_RESULT(BAD_RESPONSE, 0));
        break;
    case COAP_EVENT_OSCORE_INTERNAL_ERROR:
    case COAP_EVENT_XMIT_BLOCK_FAIL:
        secure_coap_fail(client, SECURE_COAP_RESULT(NO_MEMORY, 0));
        break;
    default:
        break;
    }
    return 0;
}

static bool take_settings(secure_coap_t *client, const secure_coap_config_t *config) {
    client->timeout_ms = config->timeout_ms ? config->timeout_ms : DEFAULT_TIMEOUT_MS;
    client->retransmit_ms = config->retransmit_ms ? config->retransmit_ms : DEFAULT_RETRANSMIT_MS;
    client->max_retransmit =
        config->max_retransmit ? config->max_retransmit : COAP_DEFAULT_MAX_RETRANSMIT;
    client->mtu = config->mtu ? config->mtu : DEFAULT_MTU;
    client->port = config->port;
    client->key_log = config->key_log;
    client->keep = config->keep;
    if (config->keep != SECURE_COAP_KEEP_NOTHING) {
        client->kept = config->kept;
        client->kept_owner = secure_coap_kept_owner(config);
    }
    const bool can_keep = config->keep == SECURE_COAP_KEEP_NOTHING ||
                          (config->kept != NULL && config->keep <= SECURE_COAP_KEEP_CONNECTION &&
                           (client->protocol->keeps & 1U << config->keep) != 0);
    return can_keep && client->retransmit_ms >= MIN_RETRANSMIT_MS &&
           client->retransmit_ms <= MAX_RETRANSMIT_MS &&
           client->max_retransmit <= MOST_RETRANSMISSIONS && client->mtu >= MIN_MTU &&
           client->mtu <= COAP_RXBUFFER_SIZE;
}

static void prepare(secure_coap_t *client, const secure_coap_config_t *config) {
    client->info = NO_INFO;
    if (!secure_coap_require(client, take_settings(client, config), SECURE_COAP_BAD_ARGUMENT) ||
        !secure_coap_take_address(client, config->address)) {
        return;
    }
    client->context = coap_new_context(NULL);
    if (client->context == NULL) {
        secure_coap_fail(client, SECURE_COAP_RESULT(NO_MEMORY, 0));
        return;
    }
    coap_context_set_app_data(client->context, client);
    /* Otherwise libcoap adds a Request-Tag to every request. */
    coap_context_set_block_mode(client->context,
                                COAP_BLOCK_USE_LIBCOAP | COAP_BLOCK_NO_PREEMPTIVE_RTAG);
    coap_context_set_csm_max_message_size(client->context, COAP_DEFAULT_MTU);
    coap_register_response_handler(client->context, secure_coap_on_response);
    coap_register_nack_handler(client->context, on_nack);
    coap_register_event_handler(client->context, on_event);
    if (client->protocol->prepare != NULL) {
        client->protocol->prepare(client, config);
    }
}

static void release(secure_coap_t *client) {
    /* The session goes first, and takes its leave through the protocol's state. */
    client->holding = false;
    coap_session_release(client->session);
    coap_free_context(client->context);
    if (client->protocol_state != NULL) {
        client->protocol->release(client);
    }
    secure_coap_free(client->held.data);
    secure_coap_free(client->host);
    secure_coap_free(client);
}

secure_coap_result_t secure_coap_create(const secure_coap_config_t *config,
                                        secure_coap_t **client) {
    if (client == NULL) {
        return SECURE_COAP_RESULT(BAD_ARGUMENT, 0);
    }
    *client = NULL;
    if (config == NULL || config->protocol == NULL || config->address == NULL) {
        return SECURE_COAP_RESULT(BAD_ARGUMENT, 0);
    }
    const secure_coap_protocol_t *protocol = secure_coap_find_protocol(config->protocol);
    if (protocol == NULL) {
        return SECURE_COAP_RESULT(UNKNOWN_PROTOCOL, 0);
    }
    coap_startup();
    coap_set_prng(jitter);
    coap_set_log_handler(discard_log);
    secure_coap_t *created = secure_coap_allocate(sizeof *created);
    if (created == NULL) {
        return SECURE_COAP_RESULT(NO_MEMORY, 0);
    }
    created->protocol = protocol;
    prepare(created, config);

    const secure_coap_result_t result = created->result;
    if (secure_coap_failed(created)) {
        release(created);
    } else {
        *client = created;
    }
    return result;
}

secure_coap_result_t secure_coap_connect(secure_coap_t *client) {
    if (client == NULL) {
        return SECURE_COAP_RESULT(BAD_ARGUMENT, 0);
    }
    if (client->connected || secure_coap_failed(client)) {
        return SECURE_COAP_RESULT(BAD_STATE, 0);
    }
    secure_coap_resolve(client);
    if (!secure_coap_failed(client)) {
        client->protocol->connect(client);
    }
    client->connected = !secure_coap_failed(client);
    return client->result;
}

secure_coap_info_t secure_coap_info(const secure_coap_t *client) {
    return client == NULL ? NO_INFO : client->info;
}

void secure_coap_close(secure_coap_t *client) {
    if (client == NULL) {
        return;
    }
    const bool ends_stream = client->session != NULL && coap_netif_available(client->session) &&
                             COAP_PROTO_RELIABLE(client->session->proto);
    energy_marks_begin("close", 0);
    if (client->protocol->before_close != NULL) {
        client->protocol->before_close(client);
    }
    secure_coap_keep_address(client);
    release(client);
    if (ends_stream) {
        energy_marks_event("net.close", 0);
    }
    energy_marks_end("close", 0);
}
