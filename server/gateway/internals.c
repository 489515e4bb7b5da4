#include "internals.h"

#include <wolfssl/internal.h>

#include "flight.h"
#include "service.h"

#define SMALLEST_CURVE_BYTES 32
#define REPEAT_ALLOWED 0
#define REPEAT_BARRED INT64_MAX
/* A shorter first fragment would be mostly headers. */
#define LEAST_ROOM_BYTES 64U

bool internals_is_1_3(const WOLFSSL *ssl) {
    return IsAtLeastTLSv1_3(ssl->version);
}

bool internals_resumed(const WOLFSSL *ssl) {
    return ssl->options.resuming && !ssl->options.isPSK;
}

void internals_allow_any_curve(WOLFSSL *ssl) {
    ssl->ecdhCurveOID = 0;
    ssl->eccTempKeySz = SMALLEST_CURVE_BYTES;
}

static int curve_group(word32 oid) {
    switch (oid) {
    case ECC_SECP256R1_OID:
        return WOLFSSL_ECC_SECP256R1;
    case ECC_SECP384R1_OID:
        return WOLFSSL_ECC_SECP384R1;
    case ECC_X25519_OID:
        return WOLFSSL_ECC_X25519;
    default:
        return 0;
    }
}

int internals_group(const WOLFSSL *ssl) {
    if (internals_is_1_3(ssl)) {
        return ssl->options.noPskDheKe ? 0 : ssl->namedGroup;
    }
    if (ssl->options.resuming) {
        return 0;
    }
    switch (ssl->specs.kea) {
    case ecc_diffie_hellman_kea:
    case ecdhe_psk_kea:
        return ssl->specs.static_ecdh ? 0 : curve_group(ssl->ecdhCurveOID);
    case diffie_hellman_kea:
    case dhe_psk_kea:
        return ssl->options.dhKeySz == 3072 / 8 ? WOLFSSL_FFDHE_3072 : WOLFSSL_FFDHE_2048;
    default:
        return 0;
    }
}

void internals_skip_cookie(WOLFSSL *ssl) {
    wolfSSL_disable_hrr_cookie(ssl);
    ssl->options.dtlsStateful = 1;
}

int internals_messages_sent(const WOLFSSL *ssl) {
    return ssl->options.dtlsStateful ? ssl->keys.dtls_handshake_number : 0;
}

bool internals_flight_unanswered(WOLFSSL *ssl) {
    if (internals_is_1_3(ssl)) {
        return ssl->dtls13Rtx.rtxRecords != NULL;
    }
    return ssl->dtls_tx_msg_list != NULL && !wolfSSL_is_init_finished(ssl);
}

bool internals_repeat_flight(WOLFSSL *ssl) {
    ssl->dtls13FastTimeout = 0; /* Else it would only acknowledge what it has. */
    return wolfSSL_dtls_got_timeout(ssl) == WOLFSSL_SUCCESS;
}

void internals_allow_repeat(WOLFSSL *ssl, bool allowed) {
    ssl->dtls13Rtx.lastRtx = allowed ? REPEAT_ALLOWED : REPEAT_BARRED;
}

bool internals_repeated(const WOLFSSL *ssl) {
    return ssl->dtls13Rtx.lastRtx != REPEAT_ALLOWED && ssl->dtls13Rtx.lastRtx != REPEAT_BARRED;
}

/*
 * wolfSSL cuts a message into fragments of one size, as if each began a datagram. Stopping it after
 * the first lets that one fill the datagram that is already begun.
 */
__typeof__(Dtls13HandshakeSend) __real_Dtls13HandshakeSend, __wrap_Dtls13HandshakeSend;
int __wrap_Dtls13HandshakeSend(WOLFSSL *ssl, byte *message, word16 capacity, word16 size,
                               enum HandShakeType type, int hash) {
    /* Cutting a flight's last message would save no datagram. */
    const size_t room = type == finished ? 0 : flight_room();
    ssl->dtlsMtuSz = (word16)(room < LEAST_ROOM_BYTES ? service.mtu : room);
    flight_pause_after_next_record();
    int result = __real_Dtls13HandshakeSend(ssl, message, capacity, size, type, hash);
    ssl->dtlsMtuSz = (word16)service.mtu;
    if (result == WANT_WRITE) {
        result = SendBuffered(ssl);
    }
    if (result == 0 && ssl->dtls13SendingFragments) {
        result = Dtls13FragmentsContinue(ssl);
    }
    return result;
}

/*
 * A resumed connection's one ticket must inherit nothing from the old one. With its ID, the old
 * one's early data would be good again, and its nonce would overflow at the 256th resumption.
 */
__typeof__(SetupTicket) __real_SetupTicket, __wrap_SetupTicket;
int __wrap_SetupTicket(WOLFSSL *ssl) {
    ssl->session->ticketNonce.data[0] = 0;
    ssl->session->haveAltSessionID = 1;
    const int result = wc_RNG_GenerateBlock(ssl->rng, ssl->session->altSessionID, ID_LEN);
    return result == 0 ? __real_SetupTicket(ssl) : result;
}
