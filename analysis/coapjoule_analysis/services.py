"""Which security service each cryptographic operation pays for."""

from typing import NamedTuple, Self

from coapjoule_analysis.raw_run import Outcome
from coapjoule_analysis.suite_names import parse_suite

AUTHENTICATION = "authentication"
KEY_ESTABLISHMENT = "key_establishment"
FORWARD_SECRECY = "forward_secrecy"
CONFIDENTIALITY = "confidentiality"
INTEGRITY = "integrity"
AEAD = f"{CONFIDENTIALITY}+{INTEGRITY}"
"""One pass that gives both. Sums count half of it for each."""
OTHER = "other"

_ALWAYS = {
    algorithm: service
    for service, algorithms in (
        (AUTHENTICATION, "ecdsa_sign ecdsa_verify rsa_sign rsa_verify ed25519_sign ed25519_verify"),
        (AUTHENTICATION, "load_certificate ed25519_check_key ed25519_check_pair"),
        (KEY_ESTABLISHMENT, "rsa_encrypt rsa_decrypt tls_prf hmac sha256 random_seed"),
        (CONFIDENTIALITY, "aes_cbc aes256_cbc chacha20"),
        (INTEGRITY, "poly1305 record_hmac record_hmac_sha384"),
        (AEAD, "aes_gcm aes256_gcm aes_gcm_key aes_ccm"),
    )
    for algorithm in algorithms.split()
}
_KEY_GENERATION = ("ecc_keygen", "x25519_keygen", "dh_keygen", "ml_kem_keygen")
_AGREEMENT = ("ecdh", "x25519", "dh", "ml_kem_encapsulate", "ml_kem_decapsulate")
_KEY_CHECK = ("ecc_check_key", "ecc_decompress")
_BRINGS_A_KEY_SHARE = (
    "handshake.server_hello",
    "handshake.server_key_exchange",
    "handshake.message_2",
)


class Setting(NamedTuple):
    """What decides the service of an operation that can serve several."""

    static: bool = False
    """The server's half of the exchange is its long-term key."""
    shared_secret: bool = False
    """A PSK or an earlier session could key the connection with no exchange."""
    aead: bool = True
    static_dh: bool = False
    """Both ends prove themselves by an agreement with a long-term key, as in EDHOC."""

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        """From the case, since a handshake that timed out has negotiated nothing."""
        case = outcome.settings
        suite = parse_suite(str(case.get("suite") or outcome.device.get("suite") or ""))
        return cls(
            static=bool(suite and suite.exchange and not suite.ephemeral),
            shared_secret=case.get("auth") == "psk"
            or case.get("session") in ("resumed", "early_data"),
            aead=suite is None or suite.aead,
            static_dh=case.get("auth") == "static_dh",
        )

    def service(self, algorithm: str, phase: str = "handshake", first: bool = True) -> str:
        """`first` is whether the run has had no operation of this algorithm before."""
        agreement = FORWARD_SECRECY if self.shared_secret else KEY_ESTABLISHMENT
        if algorithm in _KEY_GENERATION:
            return KEY_ESTABLISHMENT if self.static else FORWARD_SECRECY
        if algorithm in _AGREEMENT:
            # EDHOC agrees on the ephemeral keys first, and then once with each static key.
            return AUTHENTICATION if self.static_dh and not first else agreement
        if algorithm in _KEY_CHECK:
            return agreement if phase in _BRINGS_A_KEY_SHARE else AUTHENTICATION
        if algorithm == "random" and phase.startswith(("setup", "handshake")):
            return KEY_ESTABLISHMENT
        if algorithm in ("aes_key", "random"):  # Any later random number is a record's IV.
            return AEAD if self.aead else CONFIDENTIALITY
        return _ALWAYS.get(algorithm, OTHER)
