/* The socket, the clock and the waits, each with its mark. */
#include <netinet/tcp.h>
#include <sys/select.h>

#include "secure_coap_client.h"
#include "secure_coap_port.h"

/* A mark's value has 16 bits. */
#define LONGEST_WAIT_MS 60000U

_Static_assert(COAP_TICKS_PER_SECOND == 1000, "libcoap's ticks are taken to be milliseconds");

void __wrap_coap_ticks(coap_tick_t *ticks) {
    *ticks = secure_coap_port_now_ms();
}

uint64_t secure_coap_deadline_ms(const secure_coap_t *client) {
    return secure_coap_port_now_ms() + client->timeout_ms;
}

static ssize_t marked(const char *name, ssize_t size) {
    if (size > 0) {
        energy_marks_event(name, (size_t)size);
    }
    return size;
}

ssize_t __real_coap_socket_send(coap_socket_t *socket, const coap_session_t *session,
                                const uint8_t *data, size_t size);
ssize_t __wrap_coap_socket_send(coap_socket_t *socket, const coap_session_t *session,
                                const uint8_t *data, size_t size) {
    const ssize_t sent = __real_coap_socket_send(socket, session, data, size);
    if (sent < 0) {
        secure_coap_fail(secure_coap_client_of(session), SECURE_COAP_RESULT(UNREACHABLE, errno));
    }
    return marked("net.send", sent);
}

ssize_t __real_coap_socket_recv(coap_socket_t *socket, coap_packet_t *packet);
ssize_t __wrap_coap_socket_recv(coap_socket_t *socket, coap_packet_t *packet) {
    secure_coap_t *client = secure_coap_client_of(socket->session);
    client->side_phase_start = energy_marks_cursor();
    const ssize_t size = marked("net.recv", __real_coap_socket_recv(socket, packet));
    const bool withheld = size > 0 && client->protocol->admit != NULL &&
                          !client->protocol->admit(client, packet->payload, (size_t)size);
    return withheld ? 0 : size;
}

ssize_t __real_coap_socket_write(coap_socket_t *socket, const uint8_t *data, size_t size);
ssize_t __wrap_coap_socket_write(coap_socket_t *socket, const uint8_t *data, size_t size) {
    return marked("net.send", __real_coap_socket_write(socket, data, size));
}

ssize_t __real_coap_socket_read(coap_socket_t *socket, uint8_t *data, size_t capacity);
ssize_t __wrap_coap_socket_read(coap_socket_t *socket, uint8_t *data, size_t capacity) {
    return marked("net.recv", __real_coap_socket_read(socket, data, capacity));
}

ssize_t secure_coap_read_unmarked(secure_coap_t *client, uint8_t *data, size_t capacity) {
    return __real_coap_socket_read(&client->session->sock, data, capacity);
}

secure_coap_wait_t secure_coap_select(int socket, bool for_writing, uint32_t timeout_ms) {
    struct timeval limit = {.tv_sec = (time_t)(timeout_ms / 1000),
                            .tv_usec = (suseconds_t)(timeout_ms % 1000) * 1000};
    fd_set wanted;
    fd_set broken;
    int ready = 0;
    if (socket < 0 || socket >= FD_SETSIZE) {
        errno = EBADF;
        return SECURE_COAP_WAIT_FAILED;
    }
    do {
        FD_ZERO(&wanted);
        FD_SET(socket, &wanted);
        broken = wanted;
        ready = select(socket + 1, for_writing ? NULL : &wanted, for_writing ? &wanted : NULL,
                       &broken, &limit);
    } while (ready < 0 && errno == EINTR);
    if (ready < 0) {
        return SECURE_COAP_WAIT_FAILED;
    }
    return ready > 0 ? SECURE_COAP_WAIT_READY : SECURE_COAP_WAIT_TIMER;
}

/* The mark's values say how long the wait could last, and whether data or the timer ended it. */
static void wait_for_socket(secure_coap_t *client, uint32_t timeout_ms) {
    coap_socket_t *socket = &client->session->sock;
    const bool connecting = (socket->flags & COAP_SOCKET_WANT_CONNECT) != 0;
    const bool writing = (socket->flags & COAP_SOCKET_WANT_WRITE) != 0;

    energy_marks_begin("wait", timeout_ms);
    const secure_coap_wait_t outcome =
        secure_coap_port_wait(socket->fd, connecting || writing, timeout_ms);
    energy_marks_end("wait", outcome != SECURE_COAP_WAIT_TIMER);

    if (outcome == SECURE_COAP_WAIT_FAILED) {
        secure_coap_fail(client, SECURE_COAP_RESULT(UNREACHABLE, errno));
    } else if (outcome == SECURE_COAP_WAIT_READY && connecting) {
        socket->flags |= COAP_SOCKET_CAN_CONNECT;
    } else if (outcome == SECURE_COAP_WAIT_READY) {
        socket->flags |= writing ? COAP_SOCKET_CAN_WRITE : COAP_SOCKET_CAN_READ;
    }
}

/* libcoap would run a layer's timer only until the session is up, and DTLS 1.3 needs it longer.
 * Returns when it is next due, or 0. */
static uint64_t serve_layer_timer(secure_coap_t *client, uint64_t now_ms) {
    const secure_coap_layer_t *layer = client->protocol->layer;
    if (layer == NULL || layer->timer_ms == NULL) {
        return 0;
    }
    while (!secure_coap_failed(client) && layer->timer_ms(client) != 0 &&
           layer->timer_ms(client) <= now_ms) {
        layer->on_timer(client);
    }
    return layer->timer_ms(client);
}

/* libcoap's own loop would hide the wait inside it, where no mark can reach. */
static void run_once(secure_coap_t *client, uint64_t deadline_ms) {
    secure_coap_send_held(client);
    const uint64_t now_ms = secure_coap_port_now_ms();
    if (now_ms >= deadline_ms) {
        secure_coap_fail(client, SECURE_COAP_RESULT(TIMEOUT, 0));
        return;
    }
    const uint64_t layer_due_ms = serve_layer_timer(client, now_ms);
    coap_socket_t *sockets[1];
    unsigned int socket_count = 0;
    client->serving_timers = true;
    const unsigned int timer_ms =
        coap_io_prepare_io(client->context, sockets, 1, &socket_count, now_ms);
    client->serving_timers = false;
    if (socket_count == 0) {
        secure_coap_fail(client, SECURE_COAP_RESULT(CLOSED, 0));
    }
    if (secure_coap_failed(client)) {
        return;
    }
    uint64_t timeout_ms =
        (layer_due_ms != 0 && layer_due_ms < deadline_ms ? layer_due_ms : deadline_ms) - now_ms;
    if (timer_ms > 0 && timer_ms < timeout_ms) {
        timeout_ms = timer_ms;
    }
    wait_for_socket(client, timeout_ms < LONGEST_WAIT_MS ? (uint32_t)timeout_ms : LONGEST_WAIT_MS);

    errno = 0;
    coap_io_do_io(client->context, secure_coap_port_now_ms());
    /* Or the server would get the blame for an allocation that libcoap has passed over. */
    if (errno == ENOMEM) {
        client->result = SECURE_COAP_RESULT(NO_MEMORY, 0);
    }
    if (client->side_phase != NULL) {
        energy_marks_span_since(client->side_phase_start, client->side_phase);
        client->side_phase = NULL;
    }
}

void secure_coap_run_until(secure_coap_t *client, const bool *done, uint64_t deadline_ms) {
    while (!*done && !secure_coap_failed(client)) {
        run_once(client, deadline_ms);
    }
}

/* Without TCP_NODELAY, a flight's second write would wait for the server's delayed ACK. */
static bool disable_nagle(int socket) {
    int enabled = 1;
    socklen_t size = sizeof enabled;
    return setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &enabled, size) == 0 &&
           getsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &enabled, &size) == 0 && enabled != 0;
}

static void finish_connecting(secure_coap_t *client, uint64_t deadline_ms) {
    energy_marks_event("net.connect", 0);
    while (client->session->state == COAP_SESSION_STATE_CONNECTING && !secure_coap_failed(client)) {
        run_once(client, deadline_ms);
    }
    if (!secure_coap_failed(client)) {
        energy_marks_event("net.connected", 0);
        client->info.tcp_nodelay = disable_nagle(client->session->sock.fd);
    }
}

void secure_coap_open_session(secure_coap_t *client, uint64_t deadline_ms) {
    const coap_proto_t transport = client->protocol->transport;
    coap_address_t local;
    coap_address_init(&local);
    local.addr.sa.sa_family = client->server.addr.sa.sa_family;
    local.size = client->server.size;
    coap_address_set_port(&client->server, client->port);
    coap_address_set_port(&local, client->local_port);
    errno = 0;
    client->session = coap_new_client_session(
        client->context, client->local_port == 0 ? NULL : &local, &client->server, transport);
    if (client->session == NULL) {
        secure_coap_fail(client, errno == 0 || errno == ENOMEM
                                     ? SECURE_COAP_RESULT(NO_MEMORY, 0)
                                     : SECURE_COAP_RESULT(UNREACHABLE, errno));
        return;
    }
    /* libcoap's setter ignores less than a second. */
    client->session->ack_timeout = (coap_fixed_point_t){
        .integer_part = (uint16_t)(client->retransmit_ms / 1000),
        .fractional_part = (uint16_t)(client->retransmit_ms % 1000),
    };
    coap_session_set_max_retransmit(client->session, client->max_retransmit);
    if (COAP_PROTO_RELIABLE(transport)) {
        finish_connecting(client, deadline_ms);
    }
}
