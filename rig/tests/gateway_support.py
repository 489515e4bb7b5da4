"""Clients for the gateway that share no code with it."""

import os
import select
import socket
import ssl
import subprocess
from contextlib import contextmanager

from coapjoule_rig.credential_profiles import load_profiles
from coapjoule_rig.credentials import Credentials
from coapjoule_rig.protocols import PROTOCOLS
from coapjoule_rig.servers.gateway import Gateway
from coapjoule_rig.servers.service import Service
from coapjoule_rig.suites import exchange_12, suites_for

HOST = "127.0.0.1"
PATIENCE_S = 30
PAYLOAD = b"abcdefghijk"
CSM = b"\x00\xe1"
STREAM_GET = b"\x21\x01T\xb1r"
DATAGRAM_GET = b"\x41\x01\x00\x01T\xb1r"
OPENSSL_VERSIONS = {"tls12": "-tls1_2", "tls13": "-tls1_3", "dtls12": "-dtls1_2"}


def running_gateway(server):
    with Gateway(HOST, 0, server) as running:
        yield running


def make_service(protocol, profile="ecdsa256", depth=1, mutual=False, **fields):
    credentials = Credentials()
    exchange = exchange_12(load_profiles()[profile], False, "")
    fields.setdefault("suite", suites_for("" if PROTOCOLS[protocol].tls13 else exchange)[0].name)
    if profile == "psk":
        fields["psk"], profile = credentials.psk(), "ecdsa256"
    if mutual:
        fields["client"] = credentials.client(profile)
    return Service(credentials.server(profile, HOST, depth), protocol=protocol, **fields)


def openssl_credentials(service):
    if service.psk:
        return ["-psk", service.psk.key.hex(), "-psk_identity", service.psk.identity]
    own = ["-cert", service.client.chain, "-key", service.client.key] if service.client else []
    return ["-CAfile", service.identity.ca, "-verify_return_error", *own]


@contextmanager
def openssl(port, protocol, *options):
    arguments = ["-connect", f"{HOST}:{port}", OPENSSL_VERSIONS[protocol], "-quiet", *options]
    with subprocess.Popen(
        ["openssl", "s_client", *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def answered(process):
    """False if OpenSSL gives up first."""
    output = b""
    while PAYLOAD not in output:
        assert select.select([process.stdout], [], [], PATIENCE_S)[0]
        if not (more := os.read(process.stdout.fileno(), 4096)):
            return False
        output += more
    return True


def openssl_get(gateway, service, *options):
    """The process is killed, so the connection is left open, as by a board that loses power."""
    datagrams = service.protocol.startswith("d")
    port = gateway.ports["dtls" if datagrams else "tls"]
    with openssl(port, service.protocol, *openssl_credentials(service), *options) as process:
        process.stdin.write(DATAGRAM_GET if datagrams else CSM + STREAM_GET)
        return answered(process)


def python_context(service):
    return ssl.create_default_context(cafile=service.identity.ca)


def python_connection(gateway, context, **options):
    plain = socket.create_connection((HOST, gateway.ports["tls"]), PATIENCE_S)
    return context.wrap_socket(plain, server_hostname=HOST, **options)


def python_get(connection):
    """The CSM and the response. Each read returns one record."""
    connection.sendall(CSM + STREAM_GET)
    return connection.recv(4096), connection.recv(4096)


def handshakes(gateway, *fields):
    return [tuple(entry[f] for f in fields) for entry in gateway.statistics()["handshakes"]]
