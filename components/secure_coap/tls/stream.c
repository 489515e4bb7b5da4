/* TLS: reads the stream, a record at a time. */
#include <string.h>

#include "secure_coap_tls.h"

static size_t record_size(const secure_coap_tls_t *tls) {
    const size_t body = ((size_t)tls->record.header[3] << 8) | tls->record.header[4];
    return SECURE_COAP_TLS_HEADER_SIZE +
           (tls->record.read < SECURE_COAP_TLS_HEADER_SIZE ? 0 : body);
}

/* wolfSSL gets one record for each wait. Every record then has marks of its own, however TCP
 * happened to group them, and a ticket cannot hide in a response. */
int secure_coap_tls_take_record(WOLFSSL *ssl, char *data, int capacity, void *owner) {
    secure_coap_t *client = owner;
    secure_coap_tls_t *tls = secure_coap_tls_of(client);
    (void)ssl;
    secure_coap_marks_settle();
    if (tls->record.delivered) {
        return WOLFSSL_CBIO_ERR_WANT_READ;
    }
    if (tls->record.read == 0) {
        client->side_phase_start = energy_marks_cursor();
    }
    const size_t missing = record_size(tls) - tls->record.read;
    const ssize_t size = secure_coap_read_unmarked(
        client, (uint8_t *)data, missing < (size_t)capacity ? missing : (size_t)capacity);
    if (size > 0) {
        if (tls->record.read < SECURE_COAP_TLS_HEADER_SIZE) {
            memcpy(tls->record.header + tls->record.read, data, (size_t)size);
        }
        tls->record.read += (size_t)size;
        tls->record.unmarked += (size_t)size;
        tls->record.delivered = tls->record.read == record_size(tls);
    }
    if (tls->record.unmarked > 0 && (size < 0 || tls->record.delivered)) {
        energy_marks_event("net.recv", tls->record.unmarked);
        tls->record.unmarked = 0;
    }
    if (tls->record.delivered) {
        tls->record.read = 0;
    }
    if (size == 0) {
        return WOLFSSL_CBIO_ERR_WANT_READ;
    }
    return size > 0 ? (int)size : WOLFSSL_CBIO_ERR_CONN_CLOSE;
}

static bool is_lone_csm(const coap_session_t *session, const uint8_t *data, size_t size) {
    if (size == 0 || session->partial_read > 0) {
        return false;
    }
    const size_t header = coap_pdu_parse_header_size(session->proto, data);
    return header <= size && data[header - 1] == COAP_SIGNALING_CODE_CSM &&
           header + coap_pdu_parse_size(session->proto, data, size) == size;
}

ssize_t secure_coap_tls_read_stream(secure_coap_t *client, uint8_t *data, size_t capacity) {
    secure_coap_tls_t *tls = secure_coap_tls_of(client);
    client->session->sock.flags &= (coap_socket_flags_t)~COAP_SOCKET_CAN_READ;
    tls->record.delivered = false;
    if (!tls->established) {
        secure_coap_tls_advance(client);
        return 0;
    }
    const ssize_t size = secure_coap_tls_read(client, data, capacity);
    if (secure_coap_tls_take_ticket(client)) {
        client->side_phase = "ticket";
    } else if (size > 0 && is_lone_csm(client->session, data, (size_t)size)) {
        client->side_phase = "csm";
    }
    return size;
}
