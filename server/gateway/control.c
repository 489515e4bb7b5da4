#include "control.h"

#include <stdio.h>
#include <string.h>

#include <wolfssl/version.h>

#include "clock.h"
#include "datagrams.h"
#include "loop.h"
#include "service.h"
#include "statistics.h"

static const command_field_t NO_FIELDS[] = {{0}};

static void write_out(const char *text, size_t size) {
    (void)fwrite(text, 1, size, stdout);
}

static energy_marks_line_t reply;

/* A command that has more to say than `ok` calls this once it can no longer fail. */
static void begin_reply(const command_t *command) {
    energy_marks_line_begin(&reply, write_out, command->problem[0] == '\0' ? "ok" : "error");
    energy_marks_line_number(&reply, "id", command->id);
}

static void start(command_t *command) {
    typedef struct {
        char address[INET6_ADDRSTRLEN];
        uint32_t port;
    } start_t;
    static const command_field_t fields[] = {
        COMMAND_TEXT(start_t, address),
        COMMAND_NUMBER(start_t, port, 0, 65535),
        {0},
    };
    start_t given = {0};
    if (!command_read_fields(command, fields, &given)) {
        return;
    }
    if (!sockets_use_address(given.address)) {
        command_reject(command, "the address", "must be numeric");
        return;
    }
    ports_t ports = {given.port, given.port};
    const int error = loop_listen(&ports);
    if (error != 0) {
        char subject[32];
        (void)snprintf(subject, sizeof subject, "port %u:", given.port);
        command_reject(command, subject, strerror(error));
        return;
    }
    begin_reply(command);
    energy_marks_line_number(&reply, "dtls", ports.dtls_port);
    energy_marks_line_number(&reply, "tls", ports.tls_port);
    energy_marks_line_text(&reply, "wolfssl", LIBWOLFSSL_VERSION_STRING);
}

void control_withdraw(void) {
    EACH_CONNECTION(connection) {
        connection_close(connection);
    }
    hello_forget();
    service_withdraw();
}

static void withdraw(command_t *command) {
    if (command_read_fields(command, NO_FIELDS, NULL)) {
        control_withdraw();
    }
}

static void add(command_t *command) {
    typedef struct {
        uint32_t credential;
        COMMAND_BYTES(COMMAND_MAX_BLOB) data;
    } part_t;
    static const char *const NAMES[] = {"chain", "key", "client", "psk", NULL};
    static const command_field_t fields[] = {
        COMMAND_CHOICE(part_t, credential, NAMES),
        COMMAND_HEX(part_t, data),
        {0},
    };
    part_t part = {0};
    if (command_read_fields(command, fields, &part) &&
        !service_add_credential(part.credential, part.data.data, part.data.size)) {
        command_reject(command, NAMES[part.credential], "is longer than 16,384 bytes");
    }
}

#define NUMBER(key, lowest, highest) COMMAND_NUMBER(service_t, key, lowest, highest)

static void offer(command_t *command) {
    static const command_field_t fields[] = {
        NUMBER(datagrams, 0, 1),
        NUMBER(tls13, 0, 1),
        NUMBER(upstream_port, 0, 65535),
        COMMAND_TEXT(service_t, suite),
        COMMAND_TEXT(service_t, group),
        COMMAND_TEXT(service_t, psk_identity),
        NUMBER(raw_keys, 0, 1),
        NUMBER(ecdhe, 0, 1),
        NUMBER(cookie, 0, 1),
        NUMBER(tickets, 0, 1),
        NUMBER(resumption, 0, 1),
        NUMBER(early_data, 0, 1),
        NUMBER(connection_id, 0, 1),
        NUMBER(mtu, 256, SERVICE_MAX_MTU),
        NUMBER(retransmit_ms, 1, 3600000),
        NUMBER(max_retransmit, 0, 16),
        NUMBER(paced, 0, 1),
        {0},
    };
    service_t wanted = {.mtu = 1280, .retransmit_ms = 5000};
    if (command_read_fields(command, fields, &wanted) && service_offer(&wanted, command)) {
        statistics_restart();
    }
}

/* Nothing that the last run left unfinished may be sent during the next. */
static void restart(command_t *command) {
    if (!command_read_fields(command, NO_FIELDS, NULL)) {
        return;
    }
    EACH_CONNECTION(connection) {
        if (connection->is_datagram && connection->established) {
            connection->datagram.timer_ms = CLOCK_NEVER;
        } else {
            connection_close(connection);
        }
    }
    hello_forget();
    statistics_restart();
}

static void report(command_t *command) {
    if (command_read_fields(command, NO_FIELDS, NULL)) {
        begin_reply(command);
        statistics_write(&reply);
    }
}

static void advance(command_t *command) {
    typedef struct {
        uint32_t received;
        uint32_t duration_ms;
    } step_t;
    static const command_field_t fields[] = {
        COMMAND_NUMBER(step_t, received, 0, UINT32_MAX),
        COMMAND_NUMBER(step_t, duration_ms, 0, UINT32_MAX),
        {0},
    };
    step_t step = {0};
    if (!command_read_fields(command, fields, &step)) {
        return;
    }
    if (!loop_catch_up(step.received)) {
        command_reject(command, "a datagram", "that was sent to it has not arrived");
        return;
    }
    loop_advance(step.duration_ms);
    begin_reply(command);
    energy_marks_line_number(&reply, "sent", statistics.datagrams_sent);
    if (service.paced && datagrams_next_timer_ms() != CLOCK_NEVER) {
        energy_marks_line_number(&reply, "next_timer_ms",
                                 datagrams_next_timer_ms() - clock_timer_ms());
    }
}

static void dispatch(command_t *command) {
    static const struct {
        const char *verb;
        void (*obey)(command_t *command);
    } VERBS[] = {
        {"start", start},     {"withdraw", withdraw}, {"add", add},         {"offer", offer},
        {"restart", restart}, {"report", report},     {"advance", advance},
    };
    for (size_t i = 0; i < sizeof VERBS / sizeof *VERBS; i++) {
        if (strcmp(VERBS[i].verb, command->verb) == 0) {
            VERBS[i].obey(command);
            return;
        }
    }
    command_reject(command, command->verb, "is not a command");
}

void control_obey(command_t *command) {
    reply.write = NULL;
    if (command->problem[0] == '\0') {
        dispatch(command);
    }
    if (reply.write == NULL) {
        begin_reply(command);
    }
    if (command->problem[0] != '\0') {
        energy_marks_line_text(&reply, "reason", command->problem);
    }
    energy_marks_line_end(&reply);
    (void)fflush(stdout);
}
