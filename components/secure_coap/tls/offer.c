/* What the ClientHello offers: suites, groups, the key share and other extensions. */
#include <string.h>
#include <strings.h>

#include "secure_coap_tls.h"

#define TLS13_SUITE_FAMILY 0x13
/* wolfSSL passes over those that the build lacks. Its own list would have the suites for study. */
#define DEFAULT_SUITES_13                                                                          \
    "TLS13-AES128-GCM-SHA256:TLS13-AES128-CCM-SHA256:TLS13-AES128-CCM-8-SHA256:"                   \
    "TLS13-CHACHA20-POLY1305-SHA256:TLS13-AES256-GCM-SHA384"
#define DEFAULT_SUITES_12                                                                          \
    "ECDHE-ECDSA-AES128-GCM-SHA256:ECDHE-RSA-AES128-GCM-SHA256:ECDHE-ECDSA-AES128-CCM:"            \
    "ECDHE-ECDSA-AES128-CCM-8:ECDHE-ECDSA-CHACHA20-POLY1305:ECDHE-RSA-CHACHA20-POLY1305:"          \
    "ECDHE-ECDSA-AES256-GCM-SHA384:ECDHE-RSA-AES256-GCM-SHA384"
/* In (D)TLS 1.3 a PSK goes with one hash, and so is offered with one suite. */
#define DEFAULT_PSK_SUITES_13 "TLS_AES_128_GCM_SHA256"
#define DEFAULT_PSK_SUITES_12                                                                      \
    "ECDHE-PSK-AES128-GCM-SHA256:PSK-AES128-GCM-SHA256:PSK-AES128-CCM:PSK-AES128-CCM-8"

static const struct {
    const char *name;
    int id;
    uint16_t share_size;
} groups[] = {
    {"secp256r1", WOLFSSL_ECC_SECP256R1, 65},
#ifdef HAVE_ECC384
    {"secp384r1", WOLFSSL_ECC_SECP384R1, 97},
#endif
#ifdef HAVE_CURVE25519
    {"x25519", WOLFSSL_ECC_X25519, 32},
#endif
#ifdef WOLFSSL_HAVE_MLKEM
    {"secp256r1mlkem768", WOLFSSL_SECP256R1MLKEM768, 1249},
#endif
#ifdef CONFIG_SECURE_COAP_STUDY_SUITES
    {"ffdhe2048", WOLFSSL_FFDHE_2048, 256},
    {"ffdhe3072", WOLFSSL_FFDHE_3072, 384},
#endif
};

#define GROUP_COUNT (sizeof groups / sizeof groups[0])

static int find_group(const char *name) {
    for (size_t i = 0; name != NULL && i < GROUP_COUNT; i++) {
        if (strcasecmp(groups[i].name, name) == 0) {
            return (int)i;
        }
    }
    return -1;
}

static bool suite_has(const secure_coap_config_t *config, const char *part) {
    return config->suite != NULL && strstr(config->suite, part) != NULL;
}

/* wolfSSL would take a suite of another version or credential, and then fail in the handshake. */
static bool check_suite(secure_coap_t *client, const secure_coap_config_t *config) {
    const bool version_13 = secure_coap_tls_of(client)->version_13;
    byte family = 0;
    byte number = 0;
    int flags = 0;
    const bool known =
        config->suite[0] != '\0' &&
        wolfSSL_get_cipher_suite_from_name(config->suite, &family, &number, &flags) == 0 &&
        (family == TLS13_SUITE_FAMILY) == version_13;
    const bool fits = version_13 || suite_has(config, "PSK") == (config->psk.size > 0);
    return secure_coap_require(client, known, SECURE_COAP_UNKNOWN_SUITE) &&
           secure_coap_require(client, fits, SECURE_COAP_BAD_ARGUMENT);
}

bool secure_coap_tls_offer_suites(secure_coap_t *client, const secure_coap_config_t *config) {
    const secure_coap_tls_t *tls = secure_coap_tls_of(client);
    const char *suites = config->suite;
    if (suites == NULL && config->psk.size == 0) {
        suites = tls->version_13 ? DEFAULT_SUITES_13 : DEFAULT_SUITES_12;
    } else if (suites == NULL) {
        suites = tls->version_13 ? DEFAULT_PSK_SUITES_13 : DEFAULT_PSK_SUITES_12;
    } else if (!check_suite(client, config)) {
        return false;
    }
    return secure_coap_require(client,
                               wolfSSL_CTX_set_cipher_list(tls->context, suites) == WOLFSSL_SUCCESS,
                               SECURE_COAP_NO_MEMORY);
}

/* In (D)TLS 1.2, a server may only use a key whose curve is among the groups. wolfSSL's also takes
 * DHE-PSK with CCM for a suite that needs a curve. */
static bool offer_groups(const secure_coap_tls_t *tls, const secure_coap_config_t *config,
                         int chosen) {
    const bool with_curves =
        !tls->version_13 &&
        ((config->suite == NULL && config->psk.size == 0) || suite_has(config, "ECDSA") ||
         suite_has(config, "_ECDH_") || (suite_has(config, "_DHE_") && suite_has(config, "CCM")));
    int offered[1 + GROUP_COUNT] = {chosen};
    int count = 1;
    for (size_t i = 0; with_curves && i < GROUP_COUNT; i++) {
        const int id = groups[i].id;
        if (id != chosen && (id == WOLFSSL_ECC_SECP256R1 || id == WOLFSSL_ECC_SECP384R1)) {
            offered[count++] = id;
        }
    }
    return wolfSSL_set_groups(tls->ssl, offered, count) == WOLFSSL_SUCCESS;
}

/* Left to itself, wolfSSL makes a key even where it then sends none, or the server uses none. */
static bool offer_key_share(const secure_coap_t *client, const secure_coap_config_t *config,
                            int row) {
#ifdef WOLFSSL_TLS13
    secure_coap_tls_t *tls = secure_coap_tls_of(client);
    const bool psk_alone = !config->ecdhe && (tls->session_offered || config->psk.size > 0);
    const bool datagrams = wolfSSL_dtls(tls->ssl);
    if (datagrams && !psk_alone) {
        tls->datagram.share_group = (uint16_t)groups[row].id;
        tls->datagram.share_size = groups[row].share_size;
    }
    if (config->ecdhe) {
        wolfSSL_only_dhe_psk(tls->ssl);
    } else if (psk_alone) {
        wolfSSL_no_dhe_psk(tls->ssl);
    }
    return !(psk_alone || datagrams) || wolfSSL_NoKeyShares(tls->ssl) == WOLFSSL_SUCCESS;
#else
    (void)client;
    (void)config;
    (void)row;
    return false;
#endif
}

static bool offer_protocol(WOLFSSL *ssl, bool named) {
    char over_tls[] = "coap"; /* RFC 8323, 8.2 */
    char over_dtls[] = "co";
    char *protocol = wolfSSL_dtls(ssl) ? over_dtls : over_tls;
    /* DTLS needs it only where an address serves several names. */
    return (wolfSSL_dtls(ssl) && !named) ||
           wolfSSL_UseALPN(ssl, protocol, (unsigned int)strlen(protocol),
                           WOLFSSL_ALPN_CONTINUE_ON_MISMATCH) == WOLFSSL_SUCCESS;
}

static bool offer_record_options(WOLFSSL *ssl, const secure_coap_config_t *config) {
#ifdef HAVE_ENCRYPT_THEN_MAC
    wolfSSL_AllowEncryptThenMac(ssl, suite_has(config, "_CBC_"));
#endif
#ifdef WOLFSSL_DTLS
    /* Our own ID is empty: only our records need to name their connection. */
    return !wolfSSL_dtls(ssl) || !config->connection_id ||
           wolfSSL_dtls_cid_use(ssl) == WOLFSSL_SUCCESS;
#else
    (void)ssl;
    (void)config;
    return true;
#endif
}

static bool group_fits(const secure_coap_tls_t *tls, const secure_coap_config_t *config, int id) {
    if (tls->version_13) {
        return true;
    }
    const bool finite_field = id == WOLFSSL_FFDHE_2048 || id == WOLFSSL_FFDHE_3072;
    return id != WOLFSSL_SECP256R1MLKEM768 && finite_field == suite_has(config, "_DHE_");
}

bool secure_coap_tls_offer_extensions(secure_coap_t *client, const secure_coap_config_t *config) {
    secure_coap_tls_t *tls = secure_coap_tls_of(client);
    const char *name = secure_coap_tls_name(client, config);
    const char *usual = suite_has(config, "_DHE_") ? "ffdhe2048" : "secp256r1";
    const int row = find_group(config->group == NULL ? usual : config->group);
    if (row < 0 || !group_fits(tls, config, groups[row].id)) {
        return secure_coap_require(client, false, SECURE_COAP_UNKNOWN_GROUP);
    }
    const int group = groups[row].id;
    client->host_implied =
        !wolfSSL_dtls(tls->ssl) && client->host != NULL && strcasecmp(name, client->host) == 0;
    tls->required_group = config->group == NULL ? 0 : group;
    const bool offered =
        offer_groups(tls, config, group) && offer_protocol(tls->ssl, name != NULL) &&
        offer_record_options(tls->ssl, config) &&
        (name == NULL || wolfSSL_UseSNI(tls->ssl, WOLFSSL_SNI_HOST_NAME, name,
                                        (word16)strlen(name)) == WOLFSSL_SUCCESS) &&
        (tls->version_13
             ? offer_key_share(client, config, row)
             : !config->tickets || wolfSSL_UseSessionTicket(tls->ssl) == WOLFSSL_SUCCESS);
    return secure_coap_require(client, offered, SECURE_COAP_NO_MEMORY);
}

/* Whether both ends made a key. wolfSSL also names the curve of an unused key or a certificate. */
static bool exchanged_keys(const secure_coap_tls_t *tls) {
    const WOLFSSL *ssl = tls->ssl;
#ifdef WOLFSSL_TLS13
    if (tls->version_13) {
        return ssl->options.shSentKeyShare;
    }
#endif
    return !ssl->options.resuming && ssl->specs.kea != psk_kea && ssl->specs.kea != rsa_kea &&
           !ssl->specs.static_ecdh;
}

static int used_group(WOLFSSL *ssl) {
#ifdef HAVE_FFDHE
    if (ssl->namedGroup == WOLFSSL_FFDHE_2048 || ssl->namedGroup == WOLFSSL_FFDHE_3072) {
        return find_group(ssl->namedGroup == WOLFSSL_FFDHE_2048 ? "ffdhe2048" : "ffdhe3072");
    }
#endif
    return find_group(wolfSSL_get_curve_name(ssl));
}

void secure_coap_tls_read_group(secure_coap_t *client) {
    const secure_coap_tls_t *tls = secure_coap_tls_of(client);
    if (exchanged_keys(tls)) {
        const int row = used_group(tls->ssl);
        client->info.group = row < 0 ? "" : groups[row].name;
        secure_coap_require(
            client, row >= 0 && (tls->required_group == 0 || tls->required_group == groups[row].id),
            SECURE_COAP_WRONG_GROUP);
    }
}
