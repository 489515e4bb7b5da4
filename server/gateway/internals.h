/* What the gateway needs of wolfSSL and its API lacks. Check each of these when the pin moves. */
#pragma once

#include <stdbool.h>

#include "tls_library.h"

bool internals_is_1_3(const WOLFSSL *ssl);

/** Unlike wolfSSL_session_reused(), false for a handshake with an external PSK. */
bool internals_resumed(const WOLFSSL *ssl);

/** For ECDHE in (D)TLS 1.2, which would insist on the curve of the server's own key. */
void internals_allow_any_curve(WOLFSSL *ssl);

/** The group of this handshake's own key exchange, or 0. */
int internals_group(const WOLFSSL *ssl);

/** Has a new DTLS connection take its first ClientHello without a cookie. */
void internals_skip_cookie(WOLFSSL *ssl);

/** It changes whenever a DTLS handshake message is sent for the first time. */
int internals_messages_sent(const WOLFSSL *ssl);

/** Whether a DTLS flight is out that the client has neither answered nor acknowledged. */
bool internals_flight_unanswered(WOLFSSL *ssl);

/** For when the timer has run out. False if the connection has failed. */
bool internals_repeat_flight(WOLFSSL *ssl);

/** DTLS 1.3 limits its repeats by a clock of its own. This overrules it until the next call. */
void internals_allow_repeat(WOLFSSL *ssl, bool allowed);

/** Whether DTLS 1.3 has used the permission above. */
bool internals_repeated(const WOLFSSL *ssl);
