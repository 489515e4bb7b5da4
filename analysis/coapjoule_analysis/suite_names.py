"""What a cipher suite's IANA or COSE name says about it."""

import re
from typing import NamedTuple

STUDY_FLAG = "[S]"
STUDY_KEY = f"{STUDY_FLAG} marks a suite for study only."

_KEY_BITS = {"CHACHA20": 256, "3DES": 112, "NULL": 0}
_MAC_BITS = {"MD5": 128, "SHA": 160, "SHA256": 256, "SHA384": 384}
_TLS = re.compile(r"TLS_(?:(?P<exchange>\w+)_WITH_)?(?P<cipher>\w+)")
_COSE = re.compile(r"AES-CCM-(?:16|64)-(?P<tag>64|128)-(?P<key>128|256)")


class Suite(NamedTuple):
    exchange: str
    """Such as RSA, ECDH_ECDSA or DHE_PSK. Empty in TLS 1.3 and COSE, where it is chosen apart."""
    key_bits: int | None
    tag_bits: int | None
    aead: bool

    @property
    def ephemeral(self) -> bool:
        return self.exchange.startswith(("ECDHE_", "DHE_", "PSK_DHE")) or self.anonymous

    @property
    def anonymous(self) -> bool:
        return self.exchange.endswith("_anon")

    @property
    def psk(self) -> bool:
        return "PSK" in self.exchange

    @property
    def lacks(self) -> list[str]:
        """As far as its name says."""
        static = bool(self.exchange) and not self.ephemeral
        return ["forward secrecy"] * static + ["AEAD"] * (not self.aead)

    @property
    def for_study(self) -> bool:
        """Whether the client has it only in a build with SECURE_COAP_STUDY_SUITES."""
        return not self.aead or not (self.exchange in ("", "PSK") or "ECDHE_" in self.exchange)


def parse_suite(name: str) -> Suite | None:
    if cose := _COSE.fullmatch(name):
        return Suite("", int(cose["key"]), int(cose["tag"]), aead=True)
    if not (tls := _TLS.fullmatch(name)):
        return None
    cipher = tls["cipher"]
    words = cipher.split("_")
    sized = re.match("(?:AES|ARIA|CAMELLIA)_(128|256)_", cipher)
    key_bits = int(sized[1]) if sized else _KEY_BITS.get(words[0])
    aead = not {"GCM", "CCM", "POLY1305"}.isdisjoint(words)
    tag_bits = (64 if "CCM_8" in cipher else 128) if aead else _MAC_BITS.get(words[-1])
    return Suite(tls["exchange"] or "", key_bits, tag_bits, aead)
