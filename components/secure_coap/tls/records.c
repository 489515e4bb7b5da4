/* Moves records between wolfSSL, libcoap and the socket. */
#include "secure_coap_tls.h"

#include <wolfssl/error-ssl.h>

static secure_coap_status_t classify(int error) {
    switch (error) {
    case ASN_NO_SIGNER_E:
    case ASN_SELF_SIGNED_E:
    case ASN_SIG_CONFIRM_E:
    case VERIFY_CERT_ERROR:
        return SECURE_COAP_UNTRUSTED;
    case ASN_AFTER_DATE_E:
        return SECURE_COAP_EXPIRED;
    case ASN_BEFORE_DATE_E:
        return SECURE_COAP_NOT_YET_VALID;
    case DOMAIN_NAME_MISMATCH:
    case IPADDR_MISMATCH:
        return SECURE_COAP_WRONG_NAME;
    case MEMORY_E:
    case MEMORY_ERROR:
        return SECURE_COAP_NO_MEMORY;
    case SOCKET_ERROR_E:
    case SOCKET_PEER_CLOSED_E:
    case ZERO_RETURN:
        return SECURE_COAP_CLOSED;
    default:
        return SECURE_COAP_TLS_FAILED;
    }
}

int secure_coap_tls_conclude(secure_coap_t *client, int outcome) {
    const secure_coap_tls_t *tls = secure_coap_tls_of(client);
    secure_coap_marks_leave();
    if (outcome > 0) {
        return outcome;
    }
    const int error = wolfSSL_get_error(tls->ssl, outcome);
    if (error == WOLFSSL_ERROR_WANT_READ) {
        return 0;
    }
    if (error >= 0) {
        secure_coap_fail(client, SECURE_COAP_RESULT(CLOSED, 0));
    } else if ((error == BUFFER_ERROR && tls->ssl->options.connectState == CONNECT_BEGIN) ||
               (error == DTLS_SIZE_ERROR && tls->ssl->options.connectState <= HELLO_AGAIN)) {
        secure_coap_fail(client, SECURE_COAP_RESULT(HELLO_TOO_LARGE, 0));
    } else {
        secure_coap_fail(client, (secure_coap_result_t){.status = classify(error), .code = error});
    }
    return -1;
}

int secure_coap_tls_send(WOLFSSL *ssl, char *data, int size, void *owner) {
    secure_coap_t *client = owner;
    secure_coap_marks_settle();
    /* The server has nothing to say to our flight if its Finished has come first. */
    client->holding |=
        secure_coap_marks_in_message() && ssl->options.serverState == SERVER_FINISHED_COMPLETE;
    const bool sent = secure_coap_send(client, (const uint8_t *)data, (size_t)size);
    return sent ? size : WOLFSSL_CBIO_ERR_GENERAL;
}

ssize_t secure_coap_tls_write(secure_coap_t *client, const uint8_t *data, size_t size) {
    WOLFSSL *ssl = secure_coap_tls_of(client)->ssl;
    secure_coap_marks_enter(client);
    return secure_coap_tls_conclude(client, wolfSSL_write(ssl, data, (int)size));
}

ssize_t secure_coap_tls_read(secure_coap_t *client, uint8_t *data, size_t capacity) {
    WOLFSSL *ssl = secure_coap_tls_of(client)->ssl;
    secure_coap_marks_enter(client);
    return secure_coap_tls_conclude(client, wolfSSL_read(ssl, data, (int)capacity));
}

bool secure_coap_tls_take_ticket(secure_coap_t *client) {
    secure_coap_tls_t *tls = secure_coap_tls_of(client);
    const bool read = tls->ticket_read;
    if (read) {
        tls->ticket_read = false;
        secure_coap_tls_keep_session(client);
    }
    return read;
}

void secure_coap_tls_shutdown(secure_coap_t *client) {
    const secure_coap_tls_t *tls = secure_coap_tls_of(client);
    if (tls->established && !secure_coap_failed(client)) {
        secure_coap_marks_enter(client);
        wolfSSL_shutdown(tls->ssl);
        secure_coap_marks_leave();
    }
}
