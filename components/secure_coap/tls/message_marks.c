/* Marks each handshake message, encrypted or not, from wolfSSL's own timing hooks. */
#include "secure_coap_tls.h"

static const char *const phases[WC_FUNC_COUNT] = {
    [WC_FUNC_CLIENT_HELLO_SEND] = "handshake.client_hello",
    [WC_FUNC_SERVER_HELLO_DO] = "handshake.server_hello",
    [WC_FUNC_ENCRYPTED_EXTENSIONS_DO] = "handshake.encrypted_extensions",
    [WC_FUNC_CERTIFICATE_DO] = "handshake.certificate",
    [WC_FUNC_SERVER_KEY_EXCHANGE_DO] = "handshake.server_key_exchange",
    [WC_FUNC_CERTIFICATE_REQUEST_DO] = "handshake.certificate_request",
    [WC_FUNC_CERTIFICATE_VERIFY_DO] = "handshake.certificate_verify",
    [WC_FUNC_CERTIFICATE_SEND] = "handshake.client_certificate",
    [WC_FUNC_CLIENT_KEY_EXCHANGE_SEND] = "handshake.client_key_exchange",
    [WC_FUNC_CERTIFICATE_VERIFY_SEND] = "handshake.client_certificate_verify",
    [WC_FUNC_END_OF_EARLY_DATA_SEND] = "handshake.end_of_early_data",
    [WC_FUNC_FINISHED_SEND] = "handshake.client_finished",
    [WC_FUNC_FINISHED_DO] = "handshake.server_finished",
};

static secure_coap_t *inside;
static WOLFSSL *active;
static MsgsReceived seen;
static const char *open_message;
static energy_marks_cursor_t message_start;

/* Whatever came before such a message ended in a mark: a read, an operation or another message. */
static void mark_unhooked(bool received, const char *message) {
    if (received) {
        energy_marks_span_since(energy_marks_cursor_at_last_mark(), message);
    }
}

/* These messages have no hook. wolfSSL's list of what it has received gives them away. */
void secure_coap_marks_settle(void) {
    if (active == NULL || open_message != NULL) {
        return;
    }
    const MsgsReceived now = active->msgsReceived;
    mark_unhooked(now.got_hello_verify_request > seen.got_hello_verify_request,
                  "handshake.hello_verify_request");
    mark_unhooked(now.got_server_hello_done > seen.got_server_hello_done,
                  "handshake.server_hello_done");
    mark_unhooked(now.got_session_ticket > seen.got_session_ticket && !active->options.tls1_3,
                  "handshake.new_session_ticket");
    mark_unhooked(now.got_change_cipher > seen.got_change_cipher,
                  "handshake.server_change_cipher_spec");
    seen = now;
}

/* A ServerHello may turn out to be a HelloRetryRequest, so each message is marked at its end. */
static void end_message(void) {
    if (open_message == NULL) {
        return;
    }
    const bool retry = open_message == phases[WC_FUNC_SERVER_HELLO_DO] &&
                       active->options.serverState == SERVER_HELLO_RETRY_REQUEST_COMPLETE;
    energy_marks_span_since(message_start, retry ? "handshake.hello_retry_request" : open_message);
    open_message = NULL;
}

static void begin_message(const char *phase) {
    end_message();
    secure_coap_marks_settle();
    message_start = energy_marks_cursor();
    open_message = phase;
}

void secure_coap_marks_enter(secure_coap_t *client) {
    inside = client;
    active = secure_coap_tls_of(client)->ssl;
    if (active != NULL) {
        seen = active->msgsReceived;
    }
}

/* wolfSSL's error paths skip the closing hook. */
void secure_coap_marks_leave(void) {
    end_message();
    secure_coap_marks_settle();
    inside = NULL;
    active = NULL;
}

secure_coap_t *secure_coap_marks_client(void) {
    return inside;
}

bool secure_coap_marks_in_message(void) {
    return open_message != NULL;
}

static bool is_marked(int function) {
    return function >= 0 && function < WC_FUNC_COUNT && phases[function] != NULL;
}

void secure_coap_marks_begin_message(int function) {
    if (is_marked(function)) {
        begin_message(phases[function]);
    }
}

void secure_coap_marks_end_message(int function) {
    if (is_marked(function)) {
        end_message();
    }
}

int __real_SendChangeCipher(WOLFSSL *ssl);
int __wrap_SendChangeCipher(WOLFSSL *ssl) {
    if (ssl != active) {
        return __real_SendChangeCipher(ssl);
    }
    begin_message("handshake.client_change_cipher_spec");
    const int result = __real_SendChangeCipher(ssl);
    end_message();
    return result;
}
