/* What the gateway offers, and the wolfSSL context that is made from it. */
#pragma once

#include "command.h"
#include "tls_library.h"

#define SERVICE_MAX_MTU 16384U
#define SERVICE_MAX_CHAIN_BYTES 16384U

typedef struct {
    uint32_t datagrams;
    uint32_t tls13;
    uint32_t upstream_port;
    char suite[64]; /* as IANA names it */
    char group[32];
    uint32_t raw_keys;
    char psk_identity[129];
    uint32_t ecdhe;
    uint32_t cookie;
    uint32_t tickets;
    uint32_t resumption;
    uint32_t early_data;
    uint32_t connection_id;
    uint32_t mtu;
    uint32_t retransmit_ms;
    uint32_t max_retransmit;
    uint32_t paced;
} service_t;

typedef enum {
    CREDENTIAL_CHAIN, /* or the raw public key */
    CREDENTIAL_KEY,
    CREDENTIAL_CLIENT, /* the client's CA or raw key */
    CREDENTIAL_PSK,
    CREDENTIAL_COUNT,
} credential_t;

extern service_t service;

/** Forgets the service, its credentials and every session. No connection may be open. */
void service_withdraw(void);

/** Appends to a credential. False if it has become too long. */
bool service_add_credential(credential_t which, const uint8_t *data, size_t size);

/** Uses the credentials that have been added. A failure becomes the command's problem. */
bool service_offer(const service_t *wanted, command_t *command);

/** Null if the service does not have this transport. */
WOLFSSL *service_new_session(bool datagrams);

bool service_authenticates_clients(void);

/** Empty for a group that no service can name. */
const char *service_group_name(int group);
