/* One request and its response. */
#include <string.h>

#include "secure_coap_client.h"

#define LONGEST_SEGMENT 255U
#define LARGEST_BLOCK_EXPONENT 6U
#define BLOCK_BYTES(exponent) ((size_t)16 << (exponent))
/* What CoAP's header, the block options and the security layer may add to a block. With the token
 * and a path of one character it is 96 bytes. */
#define BLOCK_MARGIN 93U

static bool add_segments(coap_pdu_t *pdu, coap_option_num_t option, const char *text, size_t size,
                         char separator) {
    for (size_t start = 0; size > 0 && start <= size;) {
        const char *end = memchr(text + start, separator, size - start);
        const size_t length = end == NULL ? size - start : (size_t)(end - text) - start;
        if (length > LONGEST_SEGMENT ||
            coap_add_option(pdu, option, length, (const uint8_t *)text + start) == 0) {
            return false;
        }
        start += length + 1;
    }
    return true;
}

static bool add_path(coap_pdu_t *pdu, const char *path) {
    path += *path == '/';
    const size_t path_size = strcspn(path, "?");
    const char *query = path + path_size + (path[path_size] == '?');
    return add_segments(pdu, COAP_OPTION_URI_PATH, path, path_size, '/') &&
           add_segments(pdu, COAP_OPTION_URI_QUERY, query, strlen(query), '&');
}

static bool add_payload(const secure_coap_t *client, coap_pdu_t *pdu, secure_coap_bytes_t payload) {
    const size_t margin = BLOCK_MARGIN + pdu->used_size;
    uint8_t exponent = LARGEST_BLOCK_EXPONENT;
    while (COAP_PROTO_NOT_RELIABLE(client->session->proto) && exponent > 0 &&
           BLOCK_BYTES(exponent) + margin > client->mtu) {
        exponent--;
    }
    if (payload.size > BLOCK_BYTES(exponent) &&
        coap_insert_option(pdu, COAP_OPTION_BLOCK1, 1, &exponent) == 0) {
        return false;
    }
    return payload.size == 0 || coap_add_data_large_request(client->session, pdu, payload.size,
                                                            payload.data, NULL, NULL);
}

static secure_coap_result_t build(secure_coap_t *client, const secure_coap_request_t *request,
                                  coap_pdu_t **built) {
    coap_session_t *session = client->session;
    const bool once = request->non_confirmable && COAP_PROTO_NOT_RELIABLE(session->proto);
    coap_pdu_t *pdu = coap_new_pdu(once ? COAP_MESSAGE_NON : COAP_MESSAGE_CON,
                                   (coap_pdu_code_t)request->method, session);
    if (pdu == NULL) {
        return SECURE_COAP_RESULT(NO_MEMORY, 0);
    }
    /* One byte is enough, since only one request is ever open. */
    client->token++;
    errno = 0;
    if (!coap_add_token(pdu, 1, &client->token) || !secure_coap_add_host(client, pdu) ||
        !add_path(pdu, request->path) || !add_payload(client, pdu, request->payload)) {
        const bool starved = errno == ENOMEM;
        coap_delete_pdu(pdu);
        return starved ? SECURE_COAP_RESULT(NO_MEMORY, 0) : SECURE_COAP_RESULT(BAD_ARGUMENT, 0);
    }
    *built = pdu;
    return SECURE_COAP_RESULT(OK, 0);
}

/* libcoap asks for further blocks itself, and hands them over one at a time. It also hands over
 * one that it has given up on, as if it were the start of a body. */
static void take_payload(secure_coap_t *client, const coap_pdu_t *received) {
    secure_coap_response_t *response = client->response;
    const uint8_t *data = NULL;
    size_t size = 0;
    size_t offset = 0;
    size_t total = 0;
    coap_block_b_t block;
    coap_get_data_large(received, &size, &data, &offset, &total);
    const bool blockwise = coap_get_block_b(client->session, received, COAP_OPTION_BLOCK2, &block);
    if (blockwise && (offset != response->size || offset != (size_t)block.num << (block.szx + 4) ||
                      (block.m && size != block.chunk_size))) {
        secure_coap_fail(client, SECURE_COAP_RESULT(BAD_RESPONSE, 0));
    } else if (response->buffer != NULL && offset + size > response->capacity) {
        secure_coap_fail(client, SECURE_COAP_RESULT(TOO_LARGE, 0));
    } else {
        if (response->buffer != NULL && size > 0) {
            memcpy(response->buffer + offset, data, size);
        }
        response->size = offset + size;
        client->answered = !blockwise || !block.m;
    }
}

coap_response_t secure_coap_on_response(coap_session_t *session, const coap_pdu_t *sent,
                                        const coap_pdu_t *received, coap_mid_t id) {
    secure_coap_t *client = secure_coap_client_of(session);
    const coap_bin_const_t token = coap_pdu_get_token(received);
    (void)sent;
    (void)id;
    if (client->response == NULL || client->answered || token.length != 1 ||
        token.s[0] != client->token) {
        return COAP_RESPONSE_FAIL;
    }
    if (!secure_coap_failed(client)) {
        energy_marks_event("coap.response", received->hdr_size + received->used_size);
        client->response->code = secure_coap_code_number(received->code);
        take_payload(client, received);
    }
    return COAP_RESPONSE_OK;
}

static void exchange(secure_coap_t *client, coap_pdu_t *pdu, secure_coap_response_t *response) {
    const uint64_t deadline_ms = secure_coap_deadline_ms(client);
    response->code = 0;
    response->size = 0;
    client->response = response;
    client->answered = false;
    if (client->protocol->before_request != NULL) {
        client->protocol->before_request(client);
    }
    energy_marks_event("coap.request",
                       coap_pdu_encode_header(pdu, client->session->proto) + pdu->used_size);
    if (coap_send(client->session, pdu) == COAP_INVALID_MID) {
        /* Every other cause has been recorded by now. */
        secure_coap_fail(client, SECURE_COAP_RESULT(NO_MEMORY, 0));
    }
    /* Left set, as it is after some OSCORE responses, this stalls the next request for 5 s. */
    client->session->doing_first = 0;
    if (client->protocol->after_request != NULL && !secure_coap_failed(client)) {
        client->protocol->after_request(client, deadline_ms);
    }
    secure_coap_run_until(client, &client->answered, deadline_ms);
    client->response = NULL;
}

/* libcoap would keep an unfinished transfer, and later report it as a failure. */
static void abandon_transfers(coap_session_t *session) {
    while (session->lg_xmit != NULL) {
        coap_lg_xmit_t *upload = session->lg_xmit;
        session->lg_xmit = upload->next;
        coap_block_delete_lg_xmit(session, upload);
    }
    while (session->lg_crcv != NULL) {
        coap_lg_crcv_t *download = session->lg_crcv;
        session->lg_crcv = download->next;
        coap_block_delete_lg_crcv(session, download);
    }
}

secure_coap_result_t secure_coap_request(secure_coap_t *client,
                                         const secure_coap_request_t *request,
                                         secure_coap_response_t *response) {
    if (client == NULL || request == NULL || response == NULL || request->path == NULL ||
        request->method < SECURE_COAP_GET || request->method > SECURE_COAP_DELETE ||
        (request->payload.size > 0 && request->payload.data == NULL)) {
        return SECURE_COAP_RESULT(BAD_ARGUMENT, 0);
    }
    if (!client->connected || secure_coap_failed(client)) {
        return SECURE_COAP_RESULT(BAD_STATE, 0);
    }
    coap_pdu_t *pdu = NULL;
    energy_marks_begin("transaction", 0);
    secure_coap_result_t result = build(client, request, &pdu);
    if (pdu != NULL) {
        const bool may_be_lost = pdu->type == COAP_MESSAGE_NON;
        exchange(client, pdu, response);
        result = client->result;
        if (may_be_lost && result.status == SECURE_COAP_TIMEOUT) {
            abandon_transfers(client->session);
            client->result = SECURE_COAP_RESULT(OK, 0);
            result = SECURE_COAP_RESULT(UNANSWERED, 0);
        }
    }
    energy_marks_end("transaction", 0);
    return result;
}
