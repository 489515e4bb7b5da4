#include "connection.h"

#include <string.h>

#include "clock.h"
#include "internals.h"
#include "service.h"
#include "statistics.h"

#define UPSTREAM_PATIENCE_MS 5000

connection_t connections[MAX_CONNECTIONS];

connection_t *connection_after(connection_t *previous) {
    connection_t *next = previous == NULL ? connections : previous + 1;
    while (next < connections + MAX_CONNECTIONS && next->ssl == NULL) {
        next++;
    }
    return next < connections + MAX_CONNECTIONS ? next : NULL;
}

void connection_close(connection_t *connection) {
    wolfSSL_free(connection->ssl);
    connection->ssl = NULL;
    sockets_close(&connection->upstream);
    if (!connection->is_datagram) {
        sockets_close(&connection->stream.socket);
    }
}

static void make_room(bool established, int limit) {
    connection_t *idlest = NULL;
    int count = 0;
    EACH_CONNECTION(connection) {
        if (connection->established == established) {
            count++;
            if (idlest == NULL || connection->last_active_ns < idlest->last_active_ns) {
                idlest = connection;
            }
        }
    }
    if (idlest != NULL && count >= limit) {
        connection_close(idlest);
    }
}

connection_t *connection_open(bool is_datagram, CallbackIORecv receive, CallbackIOSend send) {
    WOLFSSL *ssl = service_new_session(is_datagram);
    if (ssl == NULL) {
        return NULL;
    }
    make_room(false, MAX_HANDSHAKING);
    connection_t *connection = connections;
    while (connection->ssl != NULL) {
        connection++;
    }
    memset(connection, 0, sizeof *connection);
    connection->ssl = ssl;
    connection->is_datagram = is_datagram;
    connection->last_active_ns = clock_real_ns();
    connection->upstream = -1;
    wolfSSL_SSLSetIORecv(ssl, receive);
    wolfSSL_SSLSetIOSend(ssl, send);
    wolfSSL_SetIOReadCtx(ssl, connection);
    wolfSSL_SetIOWriteCtx(ssl, connection);
    statistics.connections++;
    return connection;
}

bool connection_survives(connection_t *connection, int result) {
    const int error = wolfSSL_get_error(connection->ssl, result);
    if (error == WOLFSSL_ERROR_ZERO_RETURN) {
        wolfSSL_shutdown(connection->ssl);
    } else if (error != WOLFSSL_ERROR_WANT_READ && !connection->established) {
        statistics_add_failure(wolfSSL_ERR_reason_error_string((unsigned long)error));
    }
    return error == WOLFSSL_ERROR_WANT_READ;
}

bool connection_shake_hands(connection_t *connection) {
    WOLFSSL *ssl = connection->ssl;
    const int result = wolfSSL_accept(ssl);
    if (result != WOLFSSL_SUCCESS) {
        return connection_survives(connection, result);
    }
    make_room(true, MAX_ESTABLISHED);
    connection->established = true;
    statistics_add_handshake(&(handshake_t){
        .version = wolfSSL_get_version(ssl),
        .suite = wolfSSL_get_cipher_name_iana_from_suite(
            (uint8_t)(wolfSSL_get_current_cipher_suite(ssl) >> 8),
            (uint8_t)wolfSSL_get_current_cipher_suite(ssl)),
        .group = service_group_name(internals_group(ssl)),
        .resumed = internals_resumed(ssl),
        .early_data = connection->had_early_data,
        .connection_id = wolfSSL_dtls_cid_is_enabled(ssl) == 1,
        .client_authenticated = service_authenticates_clients() || service.psk_identity[0] != '\0',
    });
    return connection_reach_upstream(connection);
}

bool connection_reach_upstream(connection_t *connection) {
    if (connection->upstream >= 0) {
        return true;
    }
    if (connection->is_datagram) {
        connection->upstream = sockets_connect(SOCK_DGRAM, service.upstream_port);
    } else {
        connection->upstream = sockets_connect(SOCK_STREAM, service.upstream_port);
        connection_await_answer(connection); /* its CSM */
    }
    if (connection->upstream < 0) {
        statistics_add_failure("Californium cannot be reached");
    }
    return connection->upstream >= 0;
}

void connection_await_answer(connection_t *connection) {
    connection->awaited++;
    connection->awaited_until_ms = clock_real_ms() + UPSTREAM_PATIENCE_MS;
}

void connection_got_answer(connection_t *connection) {
    if (connection->awaited > 0) {
        connection->awaited--;
    }
}

bool coap_is_request(uint8_t code) {
    return code > 0 && code < 32;
}
