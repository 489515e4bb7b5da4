/* What the files of the (D)TLS protocols share. */
#pragma once

#include "checked_settings.h"

#include <wolfssl/internal.h>
#include <wolfssl/ssl.h>

#include "secure_coap_client.h"

#define SECURE_COAP_TLS_HEADER_SIZE 5U
#define SECURE_COAP_PSK_IDENTITY_BYTES 128U

/** What a protocol gives wolfSSL. Both callbacks get the client as their last argument. */
typedef struct {
    WOLFSSL_METHOD *(*method)(void);
    CallbackIOSend send;
    CallbackIORecv receive;
} secure_coap_tls_version_t;

/** A copy on the heap, wiped when it is dropped. */
typedef struct {
    uint8_t *data;
    size_t size;
} secure_coap_copy_t;

typedef struct {
    WOLFSSL_CTX *context;
    WOLFSSL *ssl;
    bool version_13;
    bool established;
    /** The group that the key exchange must use, or 0 for any that was offered. */
    int required_group;

    secure_coap_signer_t signer;
    secure_coap_copy_t server_key;
    secure_coap_copy_t psk;
    secure_coap_copy_t psk_identity;
    /* A resumed handshake needs neither, so they stay unparsed unless the server declines. */
    secure_coap_copy_t unparsed_ca;
    secure_coap_copy_t unparsed_key;

    bool session_offered;
    /** Whether the kept state holds a session that the next client can use. */
    bool session_kept;
    bool session_renewed;
    bool ticket_read;
    uint8_t session_id_size;

    struct {
        /* The datagram that wolfSSL has yet to read. */
        secure_coap_bytes_t unread;
        /* When to repeat the flight, and when to acknowledge part of the server's. 0 is never. */
        uint64_t repeat_at_ms;
        uint64_t acknowledge_at_ms;
        /* Until then, the server cannot make us repeat the flight again. */
        uint64_t quiet_until_ms;
        uint8_t timeouts;
        bool repeating;
        uint16_t kept_message_id;
        /* The key share that the first ClientHello gets if it has room. */
        uint16_t share_group;
        uint16_t share_size;
    } datagram;

    /* How far the current record has been read. */
    struct {
        uint8_t header[SECURE_COAP_TLS_HEADER_SIZE];
        size_t read;
        size_t unmarked;
        bool delivered;
    } record;

    /* The CSM and the first request, in case the server rejects them as early data. */
    struct {
        secure_coap_copy_t messages[2];
        size_t count;
        size_t sent;
        size_t room;
    } early;
} secure_coap_tls_t;

static inline secure_coap_tls_t *secure_coap_tls_of(const secure_coap_t *client) {
    return client->protocol_state;
}

/** The name to send and to find in the certificate, or null. */
static inline const char *secure_coap_tls_name(const secure_coap_t *client,
                                               const secure_coap_config_t *config) {
    return config->server_name != NULL ? config->server_name : client->host;
}

/* context.c */

/** Makes wolfSSL's connection, bare. False after a failure, as for all that return a bool. */
bool secure_coap_tls_create(secure_coap_t *client, const secure_coap_config_t *config,
                            const secure_coap_tls_version_t *version);
/** Gives it all that a handshake needs. */
void secure_coap_tls_configure(secure_coap_t *client, const secure_coap_config_t *config);
void secure_coap_tls_release(secure_coap_t *client);
bool secure_coap_tls_copy(secure_coap_t *client, secure_coap_copy_t *copy, const void *data,
                          size_t size);
void secure_coap_tls_drop(secure_coap_copy_t *copy);

/* offer.c */

bool secure_coap_tls_offer_suites(secure_coap_t *client, const secure_coap_config_t *config);
bool secure_coap_tls_offer_extensions(secure_coap_t *client, const secure_coap_config_t *config);
/** Names the key exchange's group in the client's info, and fails if it is not the required one. */
void secure_coap_tls_read_group(secure_coap_t *client);

/* credentials.c */

bool secure_coap_tls_check_credentials(secure_coap_t *client, const secure_coap_config_t *config);
bool secure_coap_tls_use_credentials(secure_coap_t *client, const secure_coap_config_t *config);
void secure_coap_tls_parse_credentials(secure_coap_t *client);

/* signing.c */

void secure_coap_tls_use_signer(secure_coap_t *client, secure_coap_signer_t signer);

/* session.c */

void secure_coap_tls_offer_session(secure_coap_t *client);
void secure_coap_tls_set_session_id_aside(secure_coap_t *client);
void secure_coap_tls_forget_declined_ticket(secure_coap_t *client);
void secure_coap_tls_keep_session(secure_coap_t *client);
void secure_coap_tls_await_ticket(secure_coap_t *client);

/* secrets.c */

void secure_coap_tls_log_traffic_secrets(secure_coap_t *client);
void secure_coap_tls_log_master_secret(const secure_coap_t *client);

/* handshake.c */

/** The whole of it, from the socket to the CSM. */
void secure_coap_tls_connect(secure_coap_t *client);
/** Takes the handshake as far as the data that has arrived allows. */
void secure_coap_tls_advance(secure_coap_t *client);
/** Waits for the rest of a handshake that has begun. */
void secure_coap_tls_finish(secure_coap_t *client, uint64_t deadline_ms);
void secure_coap_tls_read_back(secure_coap_t *client);

/* records.c */

/** Ends a call into wolfSSL. Returns a positive outcome as it is, 0 to try later, -1 on failure. */
int secure_coap_tls_conclude(secure_coap_t *client, int outcome);
int secure_coap_tls_send(WOLFSSL *ssl, char *data, int size, void *owner);
ssize_t secure_coap_tls_write(secure_coap_t *client, const uint8_t *data, size_t size);
ssize_t secure_coap_tls_read(secure_coap_t *client, uint8_t *data, size_t capacity);
/** Whether a (D)TLS 1.3 ticket was read since the last call. It is then kept. */
bool secure_coap_tls_take_ticket(secure_coap_t *client);
void secure_coap_tls_shutdown(secure_coap_t *client);

/* stream.c */

int secure_coap_tls_take_record(WOLFSSL *ssl, char *data, int capacity, void *owner);
ssize_t secure_coap_tls_read_stream(secure_coap_t *client, uint8_t *data, size_t capacity);

/* datagram.c */

int secure_coap_dtls_take_datagram(WOLFSSL *ssl, char *data, int capacity, void *owner);
/** Returns whether the datagram held a CoAP message. */
bool secure_coap_dtls_receive(secure_coap_t *client, const uint8_t *data, size_t size);
/** Marks the datagram just received, which came after the handshake, as the handshake's. */
void secure_coap_dtls_mark_late(const secure_coap_t *client, const char *phase);
/** Call it before each datagram of a flight, new or repeated. */
void secure_coap_dtls_time_flight(secure_coap_t *client);
/** Doubles the timer and has wolfSSL `repeat`, or fails after the last time. */
void secure_coap_dtls_repeat_flight(secure_coap_t *client, int (*repeat)(WOLFSSL *ssl));

/* message_marks.c */

/** Brackets each call into wolfSSL, whose hooks do not say which connection they are about. */
void secure_coap_marks_enter(secure_coap_t *client);
void secure_coap_marks_leave(void);
/** The client that is inside wolfSSL, or null. */
secure_coap_t *secure_coap_marks_client(void);
void secure_coap_marks_begin_message(int function);
void secure_coap_marks_end_message(int function);
/** Marks a message that wolfSSL has just handled without a hook. Call it before any other mark. */
void secure_coap_marks_settle(void);
bool secure_coap_marks_in_message(void);

/* operation_marks.c */

void secure_coap_marks_begin_operation(const char *name, size_t value);
void secure_coap_marks_end_operation(const char *name);
/** Marks the parsing of a credential. It ends early if an operation begins within it. */
void secure_coap_marks_begin_parsing(size_t size);
void secure_coap_marks_end_parsing(void);
