/* What the files of the protocol "edhoc" share. */
#pragma once

#include "edhoc.h"
#include "secure_coap_oscore.h"

/** Lives from secure_coap_create() to the end of the handshake. */
typedef struct {
    edhoc_t initiator;
    bool combined;
    /** The message to send, and then the payload of its response. */
    edhoc_message_t message;
    bool answered;
    uint8_t credentials[];
} secure_coap_edhoc_handshake_t;

/* The kid and the MAC, each behind a head, and the tag, in a byte string. */
#define SECURE_COAP_LONGEST_MESSAGE_3 (2 + 1 + EDHOC_MAX_KID_BYTES + 1 + 8 + 8)

typedef struct {
    secure_coap_edhoc_handshake_t *handshake;
    /** Message 3 while it rides on requests, and the way to the socket that it then takes. */
    uint8_t carried[SECURE_COAP_LONGEST_MESSAGE_3];
    size_t carried_size;
    coap_layer_write_t write;
    /** The server has shown that it has the context, to this client or to an earlier one. */
    bool confirmed;
    /** How many clients in a row have sent under the context and heard nothing. */
    uint8_t silences;
    bool awaiting;
} secure_coap_edhoc_state_t;

void secure_coap_edhoc_prepare_handshake(secure_coap_t *client, const secure_coap_config_t *config);

/** Runs EDHOC on the open session, and makes the OSCORE context. */
void secure_coap_edhoc_shake_hands(secure_coap_t *client);

void secure_coap_edhoc_free_handshake(secure_coap_edhoc_state_t *state);

/** Adds message 3 to every request that is sent, until `carried_size` is 0 again. */
void secure_coap_edhoc_carry(secure_coap_t *client, const edhoc_message_t *message_3);
