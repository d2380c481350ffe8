"""Making certificates that a sensor with a wrong clock and little memory accepts.

Each is passed around as PEM text: its private key, then itself.
"""

import ipaddress
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

# Before either board's clock at power-on, so that no certificate is ever too new for a sensor.
_VALID_FROM = datetime(1999, 12, 1, tzinfo=UTC)
# RFC 5280's date for "no expiry". Replacing the CA would mean a visit to every sensor.
_FOREVER = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)


def new_authority() -> str:
    """A CA."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = _name(f"noisenap CA {secrets.token_hex(4)}")
    unsigned = _unsigned(name, key, _FOREVER, is_authority=True).issuer_name(name)
    return _pem(key, unsigned.sign(key, hashes.SHA256()))


def new_server_certificate(authority: str, hosts: Iterable[str], until: datetime) -> str:
    """A certificate for those host names and addresses."""
    signer = serialization.load_pem_private_key(authority.encode(), None)
    assert isinstance(signer, ec.EllipticCurvePrivateKey)
    key = ec.generate_private_key(ec.SECP256R1())
    unsigned = (
        _unsigned(_name("noisenap broker"), key, until, is_authority=False)
        .issuer_name(certificate_in(authority).subject)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.SubjectAlternativeName(map(_general_name, sorted(hosts))), critical=False)
    )
    return _pem(key, unsigned.sign(signer, hashes.SHA256()))


def certificate_in(pem: str) -> x509.Certificate:
    """The first certificate in the text."""
    return x509.load_pem_x509_certificate(pem.encode())


def public_pem(certificate: x509.Certificate) -> str:
    """The certificate alone."""
    return certificate.public_bytes(serialization.Encoding.PEM).decode()


def hosts_of(certificate: x509.Certificate) -> set[str]:
    """The names and addresses that it is for."""
    names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    return {str(name.value) for name in names}


def _general_name(host: str) -> x509.DNSName | x509.IPAddress:
    """A host as certificates name it."""
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _unsigned(
    subject: x509.Name, key: ec.EllipticCurvePrivateKey, until: datetime, is_authority: bool
) -> x509.CertificateBuilder:
    usage = x509.KeyUsage(
        digital_signature=True,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=is_authority,
        crl_sign=is_authority,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(_VALID_FROM)
        .not_valid_after(until)
        .add_extension(x509.BasicConstraints(is_authority, 0 if is_authority else None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _pem(key: ec.EllipticCurvePrivateKey, certificate: x509.Certificate) -> str:
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private.decode() + public_pem(certificate)
