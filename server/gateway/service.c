#include "service.h"

#include <string.h>

#include <wolfssl/wolfcrypt/dh.h>

#include "internals.h"

#define SESSION_LIFETIME_S (24 * 3600)
#define MAX_EARLY_DATA_BYTES 16384U
#define COUNT(array) (sizeof(array) / sizeof *(array))

static const struct {
    const char *name;
    int id;
    bool only_by_name;
} GROUPS[] = {
    {"secp256r1", WOLFSSL_ECC_SECP256R1, false},
    {"x25519", WOLFSSL_ECC_X25519, false},
    {"secp384r1", WOLFSSL_ECC_SECP384R1, false},
    {"secp256r1mlkem768", WOLFSSL_SECP256R1MLKEM768, false},
    {"ffdhe2048", WOLFSSL_FFDHE_2048, true},
    {"ffdhe3072", WOLFSSL_FFDHE_3072, true},
};

service_t service;

static COMMAND_BYTES(SERVICE_MAX_CHAIN_BYTES) credentials[CREDENTIAL_COUNT];
static int groups[COUNT(GROUPS)];
static int group_count;
static WOLFSSL_CTX *on_offer;

void service_withdraw(void) {
    wolfSSL_CTX_free(on_offer);
    on_offer = NULL;
    wolfSSL_CTX_flush_sessions(NULL, (long)UINT32_MAX);
    memset(credentials, 0, sizeof credentials);
    service = (service_t){0};
}

bool service_add_credential(credential_t which, const uint8_t *data, size_t size) {
    if (size > SERVICE_MAX_CHAIN_BYTES - credentials[which].size) {
        return false;
    }
    memcpy(credentials[which].data + credentials[which].size, data, size);
    credentials[which].size += (uint32_t)size;
    return true;
}

bool service_authenticates_clients(void) {
    return credentials[CREDENTIAL_CLIENT].size > 0;
}

const char *service_group_name(int group) {
    for (size_t i = 0; i < COUNT(GROUPS); i++) {
        if (GROUPS[i].id == group) {
            return GROUPS[i].name;
        }
    }
    return "";
}

static unsigned int find_psk(WOLFSSL *ssl, const char *identity, unsigned char *key,
                             unsigned int capacity) {
    (void)ssl;
    const uint32_t size = credentials[CREDENTIAL_PSK].size;
    if (strcmp(identity, service.psk_identity) != 0 || size > capacity) {
        return 0;
    }
    memcpy(key, credentials[CREDENTIAL_PSK].data, size);
    return size;
}

/* In (D)TLS 1.3 a PSK is for one suite. */
static unsigned int find_psk_and_suite(WOLFSSL *ssl, const char *identity, unsigned char *key,
                                       unsigned int capacity, const char **suite) {
    *suite = service.suite;
    return find_psk(ssl, identity, key, capacity);
}

static int is_client_key(int verified, WOLFSSL_X509_STORE_CTX *store) {
    (void)verified;
    const uint32_t size = credentials[CREDENTIAL_CLIENT].size;
    return store->totalCerts == 1 && store->certs[0].length == size &&
           memcmp(store->certs[0].buffer, credentials[CREDENTIAL_CLIENT].data, size) == 0;
}

#define DER(which) credentials[which].data, credentials[which].size, WOLFSSL_FILETYPE_ASN1

static const char RAW_KEY_TYPE[] = {WOLFSSL_CERT_TYPE_RPK};

static int use_identity(WOLFSSL_CTX *context) {
    if (credentials[CREDENTIAL_PSK].size > 0) {
        wolfSSL_CTX_set_psk_server_callback(context, find_psk);
        wolfSSL_CTX_set_psk_server_tls13_callback(context, find_psk_and_suite);
        return WOLFSSL_SUCCESS;
    }
    int result = wolfSSL_CTX_use_certificate_chain_buffer_format(context, DER(CREDENTIAL_CHAIN));
    if (result == WOLFSSL_SUCCESS) {
        result = wolfSSL_CTX_use_PrivateKey_buffer(context, DER(CREDENTIAL_KEY));
    }
    if (result == WOLFSSL_SUCCESS && service.raw_keys) {
        result = wolfSSL_CTX_set_server_cert_type(context, RAW_KEY_TYPE, 1);
    }
    return result;
}

static int demand_client(WOLFSSL_CTX *context) {
    if (!service_authenticates_clients()) {
        return WOLFSSL_SUCCESS;
    }
    wolfSSL_CTX_set_verify(context, WOLFSSL_VERIFY_PEER | WOLFSSL_VERIFY_FAIL_IF_NO_PEER_CERT,
                           service.raw_keys ? is_client_key : NULL);
    return service.raw_keys ? wolfSSL_CTX_set_client_cert_type(context, RAW_KEY_TYPE, 1)
                            : wolfSSL_CTX_load_verify_buffer(context, DER(CREDENTIAL_CLIENT));
}

static int use_groups(WOLFSSL_CTX *context) {
    group_count = 0;
    for (size_t i = 0; i < COUNT(GROUPS); i++) {
        if (service.group[0] ? strcmp(service.group, GROUPS[i].name) == 0
                             : !GROUPS[i].only_by_name) {
            groups[group_count++] = GROUPS[i].id;
        }
    }
    if (group_count == 0) {
        return WOLFSSL_FAILURE;
    }
    if (strstr(service.suite, "TLS_DHE_") == NULL) {
        return WOLFSSL_SUCCESS;
    }
    /* wolfSSL takes DHE-PSK with CCM for an elliptic suite, and wants a curve in common. */
    groups[group_count++] = WOLFSSL_ECC_SECP256R1;
    const DhParams *field =
        groups[0] == WOLFSSL_FFDHE_3072 ? wc_Dh_ffdhe3072_Get() : wc_Dh_ffdhe2048_Get();
    return wolfSSL_CTX_SetTmpDH(context, field->p, (int)field->p_len, field->g, (int)field->g_len);
}

static int use_suite(WOLFSSL_CTX *context) {
    return wolfSSL_CTX_set_cipher_list(context, service.suite);
}

static int use_session_policy(WOLFSSL_CTX *context) {
    wolfSSL_CTX_set_timeout(context, SESSION_LIFETIME_S);
    wolfSSL_CTX_set_TicketHint(context, SESSION_LIFETIME_S);
    wolfSSL_CTX_set_num_tickets(context, service.tickets || service.resumption);
    if (!service.tickets) {
        /* To resume in (D)TLS 1.3, it then sends a cached session's ID in place of a ticket. */
        wolfSSL_CTX_set_options(context, WOLFSSL_OP_NO_TICKET);
        wolfSSL_CTX_NoTicketTLSv12(context);
    }
    if (service.early_data) {
        /* The cache then holds the tickets whose early data has not been used. */
        wolfSSL_CTX_set_max_early_data(context, MAX_EARLY_DATA_BYTES);
    } else if (service.tickets || !service.resumption) {
        wolfSSL_CTX_set_session_cache_mode(context, WOLFSSL_SESS_CACHE_OFF);
    }
    return WOLFSSL_SUCCESS;
}

static WOLFSSL_METHOD *method(void) {
    if (service.datagrams) {
        return service.tls13 ? wolfDTLSv1_3_server_method() : wolfDTLSv1_2_server_method();
    }
    return service.tls13 ? wolfTLSv1_3_server_method() : wolfTLSv1_2_server_method();
}

static bool make_context(command_t *command) {
    static const struct {
        int (*take)(WOLFSSL_CTX *context);
        const char *subject;
    } STEPS[] = {
        {use_identity, "the server's chain or key:"},
        {demand_client, "the client's CA or key:"},
        {use_groups, "the group:"},
        {use_suite, "the suite:"},
        {use_session_policy, "the session policy:"},
    };
    on_offer = wolfSSL_CTX_new(method());
    if (on_offer == NULL) {
        return command_reject(command, "wolfSSL", "cannot make a context");
    }
    for (size_t i = 0; i < COUNT(STEPS); i++) {
        const int result = STEPS[i].take(on_offer);
        if (result != WOLFSSL_SUCCESS) {
            return command_reject(command, STEPS[i].subject,
                                  result == WOLFSSL_FAILURE
                                      ? "wolfSSL cannot use it"
                                      : wolfSSL_ERR_reason_error_string((unsigned long)result));
        }
    }
    return true;
}

bool service_offer(const service_t *wanted, command_t *command) {
    if (on_offer != NULL) {
        return command_reject(command, "a service", "is already on offer");
    }
    service = *wanted;
    const bool made = make_context(command);
    if (!made) {
        service_withdraw();
    }
    return made;
}

static int choose_psk_mode(WOLFSSL *ssl, void *context) {
    (void)context;
    (service.ecdhe ? wolfSSL_only_dhe_psk : wolfSSL_no_dhe_psk)(ssl);
    return 0;
}

WOLFSSL *service_new_session(bool datagrams) {
    const bool offered = on_offer != NULL && datagrams == (service.datagrams != 0);
    WOLFSSL *ssl = offered ? wolfSSL_new(on_offer) : NULL;
    /* Groups that are set on a context do not bind (D)TLS 1.2. */
    if (ssl == NULL || wolfSSL_set_groups(ssl, groups, group_count) != WOLFSSL_SUCCESS) {
        wolfSSL_free(ssl);
        return NULL;
    }
    internals_allow_any_curve(ssl);
    if (datagrams && service.cookie) {
        /* Any sooner, and a HelloRetryRequest would never ask for a key share. */
        wolfDTLS_SetChGoodCb(ssl, choose_psk_mode, NULL);
    } else {
        choose_psk_mode(ssl, NULL);
    }
    return ssl;
}
