/* EDHOC's messages over CoAP (RFC 9528, A.2), each in its phase. */
#include "checked_settings.h"

#include <wolfssl/wolfcrypt/memory.h>

#include "secure_coap_edhoc.h"

#define SUCCESS_CLASS 2U

static secure_coap_edhoc_handshake_t *handshake_of(const secure_coap_t *client) {
    const secure_coap_edhoc_state_t *state = client->protocol_state;
    return state->handshake;
}

static bool check(secure_coap_t *client, edhoc_status_t status) {
    if (status == EDHOC_BAD_ARGUMENT) {
        secure_coap_fail(client, SECURE_COAP_RESULT(BAD_EDHOC_KEY, 0));
    } else if (status == EDHOC_UNKNOWN_CREDENTIAL || status == EDHOC_BAD_MAC) {
        secure_coap_fail(client, SECURE_COAP_RESULT(EDHOC_UNTRUSTED, 0));
    } else if (status != EDHOC_OK) {
        secure_coap_fail(client, SECURE_COAP_RESULT(EDHOC_FAILED, 0));
    }
    return !secure_coap_failed(client);
}

static edhoc_bytes_t copy(uint8_t *room, secure_coap_bytes_t bytes) {
    return (edhoc_bytes_t){.data = memcpy(room, bytes.data, bytes.size), .size = bytes.size};
}

void secure_coap_edhoc_prepare_handshake(secure_coap_t *client,
                                         const secure_coap_config_t *config) {
    secure_coap_edhoc_state_t *state = client->protocol_state;
    const secure_coap_bytes_t own = config->edhoc.credential;
    const secure_coap_bytes_t theirs = config->edhoc.server_credential;
    if (own.data == NULL || theirs.data == NULL) {
        check(client, EDHOC_BAD_ARGUMENT);
        return;
    }
    state->handshake = secure_coap_allocate(sizeof *state->handshake + own.size + theirs.size);
    if (state->handshake == NULL) {
        secure_coap_fail(client, SECURE_COAP_RESULT(NO_MEMORY, 0));
        return;
    }
    const edhoc_config_t settings = {
        .credential = copy(state->handshake->credentials, own),
        .responder_credential = copy(state->handshake->credentials + own.size, theirs),
        .private_key = {config->edhoc.private_key.data, config->edhoc.private_key.size},
        /* One byte on the wire. It need not vary, since a client has a socket to itself. */
        .id = {.size = 1, .data = {0}},
        .random = secure_coap_port_entropy,
    };
    state->handshake->combined = config->edhoc.combined;
    check(client, edhoc_start(&state->handshake->initiator, &settings));
}

void secure_coap_edhoc_free_handshake(secure_coap_edhoc_state_t *state) {
    if (state->handshake != NULL) {
        edhoc_wipe(&state->handshake->initiator);
        secure_coap_free(state->handshake);
        state->handshake = NULL;
    }
}

static coap_response_t on_response(coap_session_t *session, const coap_pdu_t *sent,
                                   const coap_pdu_t *received, coap_mid_t id) {
    secure_coap_t *client = secure_coap_client_of(session);
    secure_coap_edhoc_handshake_t *handshake = handshake_of(client);
    const coap_bin_const_t token = coap_pdu_get_token(received);
    const uint8_t *payload = NULL;
    size_t size = 0;
    (void)sent;
    (void)id;
    if (handshake->answered || token.length != 1 || token.s[0] != client->token) {
        return COAP_RESPONSE_FAIL;
    }
    handshake->answered = true;
    handshake->message.size = 0;
    coap_get_data(received, &size, &payload);
    if (COAP_RESPONSE_CLASS(received->code) != SUCCESS_CLASS) {
        secure_coap_fail(
            client, SECURE_COAP_RESULT(EDHOC_REFUSED, secure_coap_code_number(received->code)));
    } else if (size > sizeof handshake->message.data) {
        check(client, EDHOC_MALFORMED);
    } else if (size > 0) {
        memcpy(handshake->message.data, payload, size);
        handshake->message.size = size;
    }
    return COAP_RESPONSE_OK;
}

static bool add_segment(coap_pdu_t *pdu, const char *segment) {
    return coap_add_option(pdu, COAP_OPTION_URI_PATH, strlen(segment), (const uint8_t *)segment);
}

static void post(secure_coap_t *client, coap_pdu_type_t type) {
    secure_coap_edhoc_handshake_t *handshake = handshake_of(client);
    edhoc_message_t *message = &handshake->message;
    if (!edhoc_prefix_for_coap(&handshake->initiator, message)) {
        return;
    }
    client->token++;
    handshake->answered = false;
    coap_pdu_t *pdu = coap_new_pdu(type, COAP_REQUEST_CODE_POST, client->session);
    const bool built = pdu != NULL && coap_add_token(pdu, 1, &client->token) &&
                       secure_coap_add_host(client, pdu) && add_segment(pdu, ".well-known") &&
                       add_segment(pdu, "edhoc") &&
                       coap_add_data(pdu, message->size, message->data);
    if (!built) {
        coap_delete_pdu(pdu);
    }
    if (!built || coap_send(client->session, pdu) == COAP_INVALID_MID) {
        secure_coap_fail(client, SECURE_COAP_RESULT(NO_MEMORY, 0));
    }
}

static void send_message_1(secure_coap_t *client) {
    secure_coap_edhoc_handshake_t *handshake = handshake_of(client);
    energy_marks_begin("handshake.message_1", 0);
    if (check(client, edhoc_write_message_1(&handshake->initiator, &handshake->message))) {
        post(client, COAP_MESSAGE_CON);
    }
    energy_marks_end("handshake.message_1", 0);
}

static void send_message_3(secure_coap_t *client) {
    secure_coap_edhoc_handshake_t *handshake = handshake_of(client);
    energy_marks_begin("handshake.message_3", 0);
    const bool written =
        check(client, edhoc_write_message_3(&handshake->initiator, &handshake->message));
    if (written && handshake->combined) {
        secure_coap_edhoc_carry(client, &handshake->message);
    } else if (written) {
        post(client, COAP_MESSAGE_CON);
    }
    energy_marks_end("handshake.message_3", 0);
}

static bool await_answer(secure_coap_t *client, uint64_t deadline_ms) {
    secure_coap_run_until(client, &handshake_of(client)->answered, deadline_ms);
    return !secure_coap_failed(client);
}

/* An error message goes once, so that the server can let go of the session. */
static bool read_answer(secure_coap_t *client, const char *phase,
                        edhoc_status_t (*read)(edhoc_t *edhoc, edhoc_bytes_t message)) {
    secure_coap_edhoc_handshake_t *handshake = handshake_of(client);
    edhoc_message_t *message = &handshake->message;
    energy_marks_begin(phase, 0);
    const bool valid =
        check(client, read(&handshake->initiator, (edhoc_bytes_t){message->data, message->size}));
    if (!valid && edhoc_write_error(&handshake->initiator, message)) {
        post(client, COAP_MESSAGE_NON);
    }
    energy_marks_end(phase, 0);
    return valid;
}

static void make_context(secure_coap_t *client) {
    secure_coap_edhoc_handshake_t *handshake = handshake_of(client);
    edhoc_oscore_t exported;
    if (check(client, edhoc_export_oscore(&handshake->initiator, &exported))) {
        const secure_coap_oscore_t oscore = {
            .master_secret = SECURE_COAP_ARRAY(exported.master_secret),
            .master_salt = SECURE_COAP_ARRAY(exported.master_salt),
            .sender_id = {exported.sender_id.data, exported.sender_id.size},
            .recipient_id = {exported.recipient_id.data, exported.recipient_id.size},
            .single_use = true,
        };
        const secure_coap_bytes_t logged[] = {oscore.sender_id, oscore.recipient_id,
                                              oscore.master_secret, oscore.master_salt};
        secure_coap_oscore_make_context(client, &oscore, NULL);
        secure_coap_log_keys(client, "OSCORE", logged, sizeof logged / sizeof logged[0]);
    }
    wc_ForceZero(&exported, sizeof exported);
}

void secure_coap_edhoc_shake_hands(secure_coap_t *client) {
    secure_coap_edhoc_state_t *state = client->protocol_state;
    const uint64_t deadline_ms = secure_coap_deadline_ms(client);
    energy_marks_begin("handshake", 0);
    coap_register_response_handler(client->context, on_response);
    send_message_1(client);
    if (await_answer(client, deadline_ms) &&
        read_answer(client, "handshake.message_2", edhoc_read_message_2)) {
        send_message_3(client);
    }
    /* A server need not send message 4. Its first protected response then confirms the keys. */
    if (!state->handshake->combined && await_answer(client, deadline_ms) &&
        state->handshake->message.size > 0) {
        state->confirmed = read_answer(client, "handshake.message_4", edhoc_read_message_4);
    }
    if (!secure_coap_failed(client)) {
        make_context(client);
    }
    coap_register_response_handler(client->context, secure_coap_on_response);
    secure_coap_edhoc_free_handshake(state);
    energy_marks_end("handshake", 0);
}
