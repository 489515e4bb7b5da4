"""What Californium, with Scandium for DTLS and Java's own TLS, cannot offer."""

from coapjoule_rig.servers.service import Service

GROUPS = ("secp256r1", "secp384r1", "x25519")

_GCM = ("AES_128_GCM_SHA256", "AES_256_GCM_SHA384")
_CCM = ("AES_128_CCM", "AES_128_CCM_8", "AES_256_CCM", "AES_256_CCM_8")
_JAVA = (*_GCM, "CHACHA20_POLY1305_SHA256")
SUITES = {
    "TLSv1.3": {f"TLS_{cipher}" for cipher in _JAVA},
    "TLSv1.2": {f"TLS_ECDHE_{key}_WITH_{cipher}" for key in ("RSA", "ECDSA") for cipher in _JAVA},
    "DTLSv1.2": {
        *(f"TLS_ECDHE_{key}_WITH_{cipher}" for key in ("RSA", "PSK") for cipher in _GCM),
        *(f"TLS_{key}_WITH_{cipher}" for key in ("ECDHE_ECDSA", "PSK") for cipher in _GCM + _CCM),
        "TLS_ECDHE_PSK_WITH_AES_128_CCM_SHA256",
        "TLS_ECDHE_PSK_WITH_AES_128_CCM_8_SHA256",
    },
}
"""By version."""

SMALLEST_MTU = 256
"""Our longest ClientHello, with cookie and session ID, fits. Scandium drops one in fragments."""
MAX_REPEATS = 8
LONGEST_TICKET_BYTES = 2048 - 400
"""The board keeps 2 kB over sleep, and the rest of its session needs room too."""
TICKET_OVERHEAD_BYTES = 300
"""At most what Java's ticket holds beside the certificates of both ends."""


def refusal(service: Service) -> str:
    if service.mtu < SMALLEST_MTU:
        return f"Californium needs an mtu of at least {SMALLEST_MTU}"
    if not service.protocol or not service.kind.shakes_hands:
        return ""
    if service.kind.version not in SUITES:
        return f"Californium has no {service.protocol}"
    if service.group and service.group not in GROUPS:
        return f"Californium has no group {service.group}"
    if service.suite and service.suite not in SUITES[service.kind.version]:
        return f"Californium has no suite {service.suite} for {service.protocol}"
    if service.early_data:
        return "Californium takes no early data"
    return _tls_refusal(service) if service.kind.stream else _dtls_refusal(service)


def _dtls_refusal(service: Service) -> str:
    if service.tickets:
        return "Californium's DTLS has no tickets"
    if not 1 <= service.max_retransmit <= MAX_REPEATS:
        return f"Californium's DTLS repeats a flight 1 to {MAX_REPEATS} times"
    return ""


def _tls_refusal(service: Service) -> str:
    if service.auth != "certificate":
        return "Java's TLS authenticates only by certificates"
    if service.kind.tls13 and service.resumption and not service.ecdhe:
        return "Java's TLS 1.3 resumes only with a key exchange"
    if service.resumption and service.tickets and ticket_bytes(service) > LONGEST_TICKET_BYTES:
        return "Java's ticket holds the certificates, and these make it too long for the board"
    return ""


def ticket_bytes(service: Service) -> int:
    ends = (service.identity, service.client)
    return TICKET_OVERHEAD_BYTES + sum(len(end.chain_der) for end in ends if end)
