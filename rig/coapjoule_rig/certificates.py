"""Makes keys and X.509 certificates."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from coapjoule_rig.credential_profiles import CredentialProfile

PrivateKey = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey | ed25519.Ed25519PrivateKey

_CURVES = {256: ec.SECP256R1(), 384: ec.SECP384R1()}


@dataclass(frozen=True)
class Signer:
    certificate: x509.Certificate
    key: PrivateKey


def generate_key(kind: CredentialProfile) -> PrivateKey:
    if kind.key == "rsa":
        return rsa.generate_private_key(65537, kind.bits)
    if kind.key == "ed25519":
        return ed25519.Ed25519PrivateKey.generate()
    return ec.generate_private_key(_CURVES[kind.bits])


def is_of_kind(key: PrivateKey, kind: CredentialProfile) -> bool:
    if isinstance(key, rsa.RSAPrivateKey):
        return (kind.key, kind.bits) == ("rsa", key.key_size)
    if isinstance(key, ed25519.Ed25519PrivateKey):
        return kind.key == "ed25519"
    return kind.key in ("ecdsa", "ecdh") and key.curve.name == _CURVES[kind.bits].name


def issue(
    name: str,
    key: PrivateKey,
    signer: Signer | None,
    valid_days: int,
    address: str | None = None,
    start: datetime | None = None,
    client: bool = False,
    static: bool = False,
) -> x509.Certificate:
    """A server's if it has an address, else a client's or a CA's. No signer: self-signed."""
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
    signing_key = signer.key if signer else key
    authority = address is None and not client
    # A day's slack for a board whose clock is behind.
    start = start or datetime.now(UTC) - timedelta(days=1)
    builder = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(signer.certificate.subject if signer else subject)
        .public_key(key.public_key())
        # Always as long, so that every user's handshake has the same bytes.
        .serial_number(1 << 126 | secrets.randbits(126))
        .not_valid_before(start)
        .not_valid_after(start + timedelta(days=valid_days))
        .add_extension(x509.BasicConstraints(ca=authority, path_length=None), critical=True)
        .add_extension(_key_usage(authority, key if static else None), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signing_key.public_key()),
            critical=False,
        )
    )
    if address is not None:
        builder = builder.add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))]), critical=False
        )
    if not authority:
        purpose = ExtendedKeyUsageOID.CLIENT_AUTH if client else ExtendedKeyUsageOID.SERVER_AUTH
        builder = builder.add_extension(x509.ExtendedKeyUsage([purpose]), critical=False)
    return _sign(builder, signing_key)


def _sign(builder: x509.CertificateBuilder, key: PrivateKey) -> x509.Certificate:
    if isinstance(key, ed25519.Ed25519PrivateKey):
        return builder.sign(key, None)
    if isinstance(key, rsa.RSAPrivateKey):
        return builder.sign(key, hashes.SHA256())
    # An ECDSA signature's length varies. The commonest is taken, for the same bytes everywhere.
    while True:
        certificate = builder.sign(key, hashes.SHA384() if key.key_size > 256 else hashes.SHA256())
        if len(certificate.signature) == key.key_size // 4 + 7:
            return certificate


def _key_usage(authority: bool, static_key: PrivateKey | None) -> x509.KeyUsage:
    return x509.KeyUsage(
        digital_signature=not authority,
        key_cert_sign=authority,
        crl_sign=authority,
        content_commitment=False,
        key_encipherment=isinstance(static_key, rsa.RSAPrivateKey),
        data_encipherment=False,
        key_agreement=isinstance(static_key, ec.EllipticCurvePrivateKey),
        encipher_only=False,
        decipher_only=False,
    )
