/* A handshake's secrets, as an NSS key log names them. */
#include "secure_coap_tls.h"

static void log_secret(const secure_coap_t *client, const char *label, const uint8_t *secret,
                       size_t size) {
    const secure_coap_bytes_t fields[] = {
        {secure_coap_tls_of(client)->ssl->arrays->clientRandom, RAN_LEN}, {secret, size}};
    secure_coap_log_keys(client, label, fields, sizeof fields / sizeof fields[0]);
}

void secure_coap_tls_log_master_secret(const secure_coap_t *client) {
    const secure_coap_tls_t *tls = secure_coap_tls_of(client);
    if (!tls->version_13) {
        log_secret(client, "CLIENT_RANDOM", tls->ssl->arrays->masterSecret, SECRET_LEN);
    }
}

#ifdef WOLFSSL_TLS13
static int log_traffic_secret(WOLFSSL *ssl, int id, const unsigned char *secret, int size,
                              void *client) {
    static const char *const labels[] = {
        [CLIENT_EARLY_TRAFFIC_SECRET] = "CLIENT_EARLY_TRAFFIC_SECRET",
        [CLIENT_HANDSHAKE_TRAFFIC_SECRET] = "CLIENT_HANDSHAKE_TRAFFIC_SECRET",
        [SERVER_HANDSHAKE_TRAFFIC_SECRET] = "SERVER_HANDSHAKE_TRAFFIC_SECRET",
        [CLIENT_TRAFFIC_SECRET] = "CLIENT_TRAFFIC_SECRET_0",
        [SERVER_TRAFFIC_SECRET] = "SERVER_TRAFFIC_SECRET_0",
    };
    (void)ssl;
    if ((size_t)id < sizeof labels / sizeof labels[0] && labels[id] != NULL) {
        log_secret(client, labels[id], secret, (size_t)size);
    }
    return 0;
}
#endif

void secure_coap_tls_log_traffic_secrets(secure_coap_t *client) {
#ifdef WOLFSSL_TLS13
    if (client->key_log != NULL) {
        wolfSSL_set_tls13_secret_cb(secure_coap_tls_of(client)->ssl, log_traffic_secret, client);
    }
#else
    (void)client;
#endif
}
