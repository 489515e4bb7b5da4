/*
 * A CoAP client with one API for every security protocol.
 *
 * A client makes one connection: create, connect, any number of requests, close. Calls block, for
 * `timeout_ms` at most. Use all clients from one task. Inside a window of energy_marks, every step
 * is marked.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* X(constant, name, what it means) */
#define SECURE_COAP_STATUSES(X)                                                                    \
    X(OK, "ok", "no error")                                                                        \
    X(BAD_ARGUMENT, "bad_argument", "an argument is missing or out of range")                      \
    X(BAD_STATE, "bad_state", "the call came in the wrong order")                                  \
    X(UNKNOWN_PROTOCOL, "unknown_protocol", "the protocol is not in this build")                   \
    X(UNKNOWN_SUITE, "unknown_suite", "the cipher suite is not in this build")                     \
    X(UNKNOWN_GROUP, "unknown_group", "the key exchange group is not in this build")               \
    X(NO_MEMORY, "no_memory", "out of memory")                                                     \
    X(TIME_NOT_SET, "time_not_set", "time not set, so certificate dates cannot be checked")        \
    X(BAD_CA, "bad_ca", "the CA certificate cannot be used")                                       \
    X(BAD_CREDENTIAL, "bad_credential", "our own certificate or private key cannot be used")       \
    X(SIGNING_FAILED, "signing_failed", "the signing callback gave no signature")                  \
    X(UNKNOWN_HOST, "unknown_host", "the server's name could not be resolved")                     \
    X(UNREACHABLE, "unreachable", "the server is unreachable or nothing listens on its port")      \
    X(TIMEOUT, "timeout", "the server did not answer in time")                                     \
    X(UNANSWERED, "unanswered", "a non-confirmable request got no response in time")               \
    X(CLOSED, "closed", "the server closed the connection")                                        \
    X(UNTRUSTED, "untrusted",                                                                      \
      "the server's certificate is not signed by the trusted CA, or its raw key is another")       \
    X(EXPIRED, "expired", "the server's certificate has expired")                                  \
    X(NOT_YET_VALID, "not_yet_valid", "the server's certificate is not valid yet")                 \
    X(WRONG_NAME, "wrong_name", "the server's certificate is for another name or address")         \
    X(WRONG_GROUP, "wrong_group", "the server chose another group for the key exchange")           \
    X(HELLO_TOO_LARGE, "hello_too_large", "the ClientHello does not fit a datagram: raise mtu")    \
    X(TLS_FAILED, "tls_failed", "the (D)TLS layer failed")                                         \
    X(OSCORE_REFUSED, "oscore_refused",                                                            \
      "the answer was not protected by OSCORE: check the OSCORE secret, salt and IDs")             \
    X(OSCORE_FAILED, "oscore_failed", "the OSCORE response could not be verified")                 \
    X(EDHOC_REFUSED, "edhoc_refused",                                                              \
      "the server refused EDHOC: check that it has our credential")                                \
    X(EDHOC_FAILED, "edhoc_failed", "the server's EDHOC message is not valid")                     \
    X(EDHOC_UNTRUSTED, "edhoc_untrusted",                                                          \
      "the server does not have the key of the trusted credential")                                \
    X(BAD_EDHOC_KEY, "bad_edhoc_key",                                                              \
      "EDHOC needs two P-256 CWT Claims Sets with a kid, and a 32-byte key")                       \
    X(KEPT_TOO_LARGE, "kept_too_large", "the server's ticket does not fit secure_coap_kept_t")     \
    X(STORAGE, "storage", "the OSCORE sequence number could not be stored, so nothing was sent")   \
    X(RESET, "reset", "the server rejected the message")                                           \
    X(TOO_LARGE, "too_large", "the payload does not fit its buffer")                               \
    X(BAD_RESPONSE, "bad_response", "the response's blocks do not fit together")

typedef enum {
#define SECURE_COAP_CONSTANT(constant, name, text) SECURE_COAP_##constant,
    SECURE_COAP_STATUSES(SECURE_COAP_CONSTANT)
#undef SECURE_COAP_CONSTANT
} secure_coap_status_t;

typedef struct {
    secure_coap_status_t status;
    /** The cause beneath: wolfSSL's error if negative, an errno or a CoAP code if positive. */
    int code;
} secure_coap_result_t;

typedef struct {
    const uint8_t *data;
    size_t size;
} secure_coap_bytes_t;

/** An OSCORE context (RFC 8613), with AES-CCM-16-64-128 and HKDF-SHA-256. */
typedef struct {
    secure_coap_bytes_t master_secret;
    secure_coap_bytes_t master_salt;
    secure_coap_bytes_t id_context;
    secure_coap_bytes_t sender_id;
    secure_coap_bytes_t recipient_id;
    /**
     * Set this only if no other client, before or after, ever has the same secret and salt. The
     * sequence number then starts at 0 and is not stored. Otherwise it comes from a counter that
     * survives sleep and power loss, because a repeated number breaks the encryption.
     */
    bool single_use;
    /**
     * With a limit, the caller hands out the numbers instead: from `first_sequence` to below the
     * limit, at most 2^40 - 2, and never the same ones twice. Beyond them a request fails as
     * STORAGE.
     */
    uint64_t first_sequence;
    uint64_t sequence_limit;
} secure_coap_oscore_t;

/** EDHOC (RFC 9528) as the initiator, with method 3 and suite 2: static P-256 keys at both ends. */
typedef struct {
    /** Each a CWT Claims Set that holds a COSE_Key with a `kid`. */
    secure_coap_bytes_t credential;
    secure_coap_bytes_t server_credential;
    /** The 32-byte scalar that goes with `credential`. */
    secure_coap_bytes_t private_key;
    /** Sends message 3 with the first request (RFC 9668), which saves a round trip. */
    bool combined;
} secure_coap_edhoc_t;

/** What is to be signed, and the signature's form. */
typedef enum {
    /** A hash. The signature is in DER. */
    SECURE_COAP_ECDSA,
    /** A hash within its DigestInfo, to pad as PKCS #1 v1.5 says. */
    SECURE_COAP_RSA_PKCS1,
    /** A SHA-2 hash, whose size names it. MGF1 uses the same, and the salt has that size. */
    SECURE_COAP_RSA_PSS,
    /** The whole message. */
    SECURE_COAP_ED25519,
} secure_coap_signature_t;

/** Stands in for a private key that is elsewhere, such as in a secure element. */
typedef struct {
    /** Returns the signature's size, or 0 if it cannot sign. It must not call the client. */
    size_t (*sign)(void *context, secure_coap_signature_t kind, secure_coap_bytes_t input,
                   uint8_t *signature, size_t capacity);
    void *context;
} secure_coap_signer_t;

/** What a client leaves for the next one. With nothing usable left, it makes a full handshake. */
typedef enum {
    SECURE_COAP_KEEP_NOTHING,
    /** (D)TLS: the session, to resume it. */
    SECURE_COAP_KEEP_SESSION,
    /** TLS 1.3: the same, with the first request as early data. An attacker can replay that. */
    SECURE_COAP_KEEP_EARLY_DATA,
    /** DTLS 1.2, EDHOC and OSCORE: the connection or the context, to go on with no handshake. */
    SECURE_COAP_KEEP_CONNECTION,
} secure_coap_keep_t;

#define SECURE_COAP_KEPT_BYTES 2048U

/** Put it in RTC memory, and never restore an older copy. It holds keys. Zeros mean empty. */
typedef struct {
    uint32_t size;
    uint32_t check;
    uint8_t state[SECURE_COAP_KEPT_BYTES];
    /* What the server's name resolved to. */
    uint32_t address_check;
    uint8_t address_size;
    uint8_t address[16];
} secure_coap_kept_t;

/**
 * Only `kept` and the callbacks need to outlive secure_coap_create(). Fields left at zero take
 * their default.
 */
typedef struct {
    /** "coap", "coap-tcp", "tls12", "tls13", "dtls12", "dtls13", "oscore" or "edhoc". */
    const char *protocol;
    /** An IPv4 or IPv6 address without brackets, or a host name. */
    const char *address;
    /** Default: 5683, or 5684 with (D)TLS. */
    uint16_t port;
    /** The limit for the connection and for each request. Default: 30 s. */
    uint32_t timeout_ms;
    /** The first retransmission timer of CoAP and DTLS, from 0.1 s to 60 s. Default: 2 s. */
    uint32_t retransmit_ms;
    /** How often a message or a flight is repeated, up to 8. Default: 4. */
    uint8_t max_retransmit;
    /** The largest UDP payload to send, 256 to 1,472. The server is not told. Default: 1,280. */
    uint16_t mtu;

    /* (D)TLS trusts the server by exactly one of `ca_der`, `server_key_der` and `psk`. */

    /** The CA that must have signed the server's chain. */
    secure_coap_bytes_t ca_der;
    /** The server's raw public key (RFC 7250), as a SubjectPublicKeyInfo. */
    secure_coap_bytes_t server_key_der;
    /** A key of 16 to 64 bytes, which authenticates both ends, and its name. */
    secure_coap_bytes_t psk;
    const char *psk_identity;
    /** For a server that asks: our chain, leaf first, or with `server_key_der` our raw key. */
    secure_coap_bytes_t certificate_der;
    /** The key that goes with it, or else a signer that has the key. */
    secure_coap_bytes_t private_key_der;
    secure_coap_signer_t signer;

    /** (D)TLS: the name to send and to find in the certificate. Default: `address`. */
    const char *server_name;
    /** (D)TLS: the only suite to offer, by its IANA name. Default: all usual ones. */
    const char *suite;
    /** (D)TLS: "secp256r1" (default), "secp384r1", "x25519" or, in 1.3, "secp256r1mlkem768". */
    const char *group;
    /** (D)TLS 1.3: a key exchange in a PSK or resumed handshake too, for forward secrecy. */
    bool ecdhe;
    /** (D)TLS 1.2: whether to ask for a session ticket. Else a session is resumed by its ID. */
    bool tickets;
    /** DTLS: whether to offer a connection ID, with which the source address may change. */
    bool connection_id;
    /**
     * Gets each line of an NSS key log, or after EDHOC "OSCORE" and in hex both IDs, the secret
     * and the salt. Whoever has those can read the traffic.
     */
    void (*key_log)(const char *line);

    secure_coap_keep_t keep;
    secure_coap_kept_t *kept;

    secure_coap_oscore_t oscore;
    secure_coap_edhoc_t edhoc;
} secure_coap_config_t;

typedef enum {
    SECURE_COAP_GET = 1,
    SECURE_COAP_POST,
    SECURE_COAP_PUT,
    SECURE_COAP_DELETE,
} secure_coap_method_t;

typedef struct {
    secure_coap_method_t method;
    /** Such as "sensors/temperature?unit=c". It is sent as written, without percent-decoding. */
    const char *path;
    secure_coap_bytes_t payload;
    /** Over UDP: sent once, with no acknowledgement. The response is still awaited. */
    bool non_confirmable;
} secure_coap_request_t;

typedef struct {
    /** Set by the caller: where the payload goes. With a null buffer it is only counted. */
    uint8_t *buffer;
    size_t capacity;
    /** Set by the client: the code as a number (205 for 2.05) and the payload's size. */
    int code;
    size_t size;
} secure_coap_response_t;

/** What the connection really uses, read back from wolfSSL and the socket. Never null. */
typedef struct {
    const char *version;
    const char *suite;
    /** Empty if this connection had no key exchange. */
    const char *group;
    bool resumed;
    /** The server accepted the first request as early data. Known once it has answered. */
    bool early_data;
    /** A kept connection or context went on, with no handshake. */
    bool kept;
    bool connection_id;
    bool tcp_nodelay;
    /** OSCORE with a `sequence_limit`: the lowest number not yet used, after a failure too. */
    uint64_t next_sequence;
} secure_coap_info_t;

typedef struct secure_coap secure_coap_t;

/** Loads the credentials and makes the contexts. It needs no network: call it before the radio. */
secure_coap_result_t secure_coap_create(const secure_coap_config_t *config, secure_coap_t **client);

/**
 * Looks up the server's name, which has the resolver's time limit, opens the socket and makes the
 * handshake, if the protocol has one. Make a request straight away: our last flight, if it needs
 * no answer, leaves with that.
 */
secure_coap_result_t secure_coap_connect(secure_coap_t *client);

/**
 * Sends a request and waits for all of its response. A response such as 4.04 is not a failure:
 * look at its code. After a failure other than BAD_ARGUMENT or UNANSWERED (a non-confirmable
 * request, or its response, was lost), the client can only be closed.
 */
secure_coap_result_t secure_coap_request(secure_coap_t *client,
                                         const secure_coap_request_t *request,
                                         secure_coap_response_t *response);

/** The texts stay valid after the client is closed. They are empty until it has connected. */
secure_coap_info_t secure_coap_info(const secure_coap_t *client);

/** Says goodbye to the server and frees the client. A null client is ignored. */
void secure_coap_close(secure_coap_t *client);

/** Whether `suite` may name one without forward secrecy, AEAD or curves. See Kconfig. */
bool secure_coap_has_study_suites(void);

/** A stable name for programs, such as "untrusted". */
const char *secure_coap_status_name(secure_coap_status_t status);

/** Writes one line for people, with the cause beneath, and returns `text`. */
const char *secure_coap_explain(secure_coap_result_t result, char *text, size_t capacity);

#ifdef __cplusplus
}
#endif
