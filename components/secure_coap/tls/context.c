/* Makes and frees wolfSSL's side of a client. */
#include <string.h>

#include "secure_coap_port.h"
#include "secure_coap_tls.h"

static time_t unix_time(time_t *out) {
    const time_t now = (time_t)(secure_coap_port_unix_ms() / 1000);
    if (out != NULL) {
        *out = now;
    }
    return now;
}

bool secure_coap_tls_copy(secure_coap_t *client, secure_coap_copy_t *copy, const void *data,
                          size_t size) {
    if (size == 0) {
        return true;
    }
    copy->data = secure_coap_allocate(size);
    if (copy->data == NULL) {
        return secure_coap_require(client, false, SECURE_COAP_NO_MEMORY);
    }
    memcpy(copy->data, data, size);
    copy->size = size;
    return true;
}

void secure_coap_tls_drop(secure_coap_copy_t *copy) {
    if (copy->data != NULL) {
        wc_ForceZero(copy->data, copy->size);
        secure_coap_free(copy->data);
    }
    *copy = (secure_coap_copy_t){0};
}

static bool make_context(secure_coap_t *client, WOLFSSL_METHOD *(*method)(void)) {
    secure_coap_tls_t *tls = secure_coap_allocate(sizeof *tls);
    if (tls == NULL || wolfSSL_Init() != WOLFSSL_SUCCESS) {
        secure_coap_free(tls);
        return false;
    }
    client->protocol_state = tls;
    wc_SetTimeCb(unix_time);
    tls->context = wolfSSL_CTX_new(method());
    if (tls->context == NULL) {
        return false;
    }
    tls->version_13 = IsAtLeastTLSv1_3(tls->context->method->version) != 0;
    wolfSSL_CTX_set_group_messages(tls->context);
    wolfSSL_CTX_set_session_cache_mode(tls->context, WOLFSSL_SESS_CACHE_OFF);
    return true;
}

static bool make_connection(secure_coap_t *client, const secure_coap_tls_version_t *version) {
    secure_coap_tls_t *tls = secure_coap_tls_of(client);
    secure_coap_marks_enter(client);
    WOLFSSL *ssl = wolfSSL_new(tls->context);
    secure_coap_marks_leave();
    if (ssl == NULL) {
        return false;
    }
    tls->ssl = ssl;
    wolfSSL_SSLSetIOSend(ssl, version->send);
    wolfSSL_SSLSetIORecv(ssl, version->receive);
    wolfSSL_SetIOWriteCtx(ssl, client);
    wolfSSL_SetIOReadCtx(ssl, client);
    /* Nothing is read before the first wait, even if a fast server has already answered. */
    tls->record.delivered = true;
#ifdef WOLFSSL_DTLS
    if (wolfSSL_dtls(ssl)) {
        wolfSSL_dtls_set_using_nonblock(ssl, 1);
        return wolfSSL_dtls_set_mtu(ssl, client->mtu) == WOLFSSL_SUCCESS;
    }
#endif
    return true;
}

bool secure_coap_tls_create(secure_coap_t *client, const secure_coap_config_t *config,
                            const secure_coap_tls_version_t *version) {
    return secure_coap_tls_check_credentials(client, config) &&
           secure_coap_require(client, make_context(client, version->method),
                               SECURE_COAP_NO_MEMORY) &&
           secure_coap_tls_offer_suites(client, config) &&
           secure_coap_require(client, make_connection(client, version), SECURE_COAP_NO_MEMORY);
}

void secure_coap_tls_configure(secure_coap_t *client, const secure_coap_config_t *config) {
    secure_coap_tls_log_traffic_secrets(client);
    secure_coap_tls_offer_session(client);
    if (secure_coap_tls_use_credentials(client, config)) {
        secure_coap_tls_offer_extensions(client, config);
    }
}

void secure_coap_tls_release(secure_coap_t *client) {
    secure_coap_tls_t *tls = secure_coap_tls_of(client);
    secure_coap_copy_t *const copies[] = {
        &tls->server_key,        &tls->psk,          &tls->psk_identity,
        &tls->unparsed_ca,       &tls->unparsed_key, &tls->early.messages[0],
        &tls->early.messages[1],
    };
    for (size_t i = 0; i < sizeof copies / sizeof copies[0]; i++) {
        secure_coap_tls_drop(copies[i]);
    }
    wolfSSL_free(tls->ssl);
    wolfSSL_CTX_free(tls->context);
    wolfSSL_Cleanup();
    secure_coap_free(tls);
    client->protocol_state = NULL;
}
