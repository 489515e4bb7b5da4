"""What a server is asked to offer."""

import secrets
from dataclasses import dataclass, field

from coapjoule_analysis.errors import CoapjouleError
from coapjoule_rig.case import Case
from coapjoule_rig.credential_profiles import DEFAULT_PROFILE, Auth, load_profiles
from coapjoule_rig.credentials import Credentials, Identity, Psk
from coapjoule_rig.protocols import PROTOCOLS, Protocol

CLIENT_ID, SERVER_ID = b"\x01", b"\x02"
LARGEST_BLOCK_BYTES = 1024
BLOCK_MARGIN_BYTES = 96
"""What CoAP's header and options and the security layer may add to a block."""


class ServerError(CoapjouleError):
    """The server has exited, is silent, or refused a command."""


@dataclass(frozen=True)
class OscoreContext:
    """A new salt gives new keys, so no nonce of one context can ever be another's."""

    secret: bytes = field(repr=False)
    salt: bytes = field(default_factory=lambda: secrets.token_bytes(16))


@dataclass(frozen=True)
class Service:
    """What the server offers during one run."""

    identity: Identity
    """Unused with a PSK, or without security."""
    payload_bytes: int = 11
    protocol: str = ""
    """The case's. Only Californium takes an empty one, for all that it has."""
    client: Identity | None = None
    """If set, the client must have this raw key, or a certificate from this one's CA."""
    psk: Psk | None = None
    oscore: OscoreContext | None = None

    suite: str = ""
    """Only Californium takes an empty one, for any that it has."""
    group: str = ""
    """Empty for any, or if the suite has no use for one."""
    ecdhe: bool = False
    """Whether a (D)TLS 1.3 handshake with a PSK or a ticket has a key exchange."""
    cookie: bool = True
    """For every DTLS handshake: full, with a PSK or resumed."""
    tickets: bool = False
    resumption: bool = False
    """By ticket with `tickets`, else by session ID."""
    early_data: bool = False
    connection_id: bool = False

    mtu: int = 1280
    """The largest UDP payload."""
    retransmit_s: float = 5.0
    """DTLS's first timer. It doubles `max_retransmit` times."""
    max_retransmit: int = 4
    paced: bool = False
    """The retransmission timers then run only in `Server.advance`."""

    @property
    def kind(self) -> Protocol:
        return PROTOCOLS[self.protocol]

    @property
    def auth(self) -> Auth:
        return "psk" if self.psk else self.identity.kind.auth

    @property
    def block_bytes(self) -> int:
        """A longer payload goes block-wise. The client has the same rule."""
        return min(1 << (self.mtu - BLOCK_MARGIN_BYTES).bit_length() - 1, LARGEST_BLOCK_BYTES)


def profile_of(case: Case) -> str | None:
    return case.kind.profile or case.credentials


def service_for(case: Case, credentials: Credentials, address: str) -> Service:
    """With a new OSCORE context each time."""
    profile = profile_of(case) or DEFAULT_PROFILE
    auth = load_profiles()[profile].auth
    return Service(
        identity=credentials.server(
            DEFAULT_PROFILE if auth == "psk" else profile, address, case.chain_depth or 1
        ),
        payload_bytes=case.payload_bytes,
        protocol=case.protocol,
        client=credentials.client(profile) if case.mutual or auth == "static_dh" else None,
        psk=credentials.psk(profile) if auth == "psk" else None,
        oscore=OscoreContext(credentials.oscore_secret()) if case.kind.shared_context else None,
        suite=case.suite or "" if case.kind.tls else "",
        group=case.group or "",
        ecdhe=bool(case.ecdhe),
        cookie=case.cookie is not False,
        tickets=bool(case.tickets),
        resumption=case.session in ("resumed", "early_data"),
        early_data=case.session == "early_data",
        connection_id=bool(case.connection_id),
        mtu=case.mtu or Service.mtu,
        retransmit_s=case.server_retransmit_s or Service.retransmit_s,
        max_retransmit=case.max_retransmit or Service.max_retransmit,
    )
