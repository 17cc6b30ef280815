"""Sets up TLS with a client certificate, using GOST ciphers if the certificate is a GOST one."""

import _ssl
import ctypes
import ssl
from ctypes import c_char_p, c_int, c_uint, c_void_p
from functools import cache
from pathlib import Path

from gisrelay.adapters.gost import certificates
from gisrelay.adapters.gost.signers import ENGINE_PACKAGE
from gisrelay.domain.errors import MissingComponentError, SettingsError

# By name: OpenSSL's class aGOST includes ciphers that do not encrypt.
GOST_CIPHERS = (
    "GOST2012-KUZNYECHIK-KUZNYECHIKOMAC:GOST2012-MAGMA-MAGMAOMAC:"
    "LEGACY-GOST2012-GOST8912-GOST8912:IANA-GOST2012-GOST8912-GOST8912"
)

_ALL_METHODS = 0xFFFF


def client_context(
    authorities: Path | None, certificate: Path | None, key: Path | None, password: str | None
) -> ssl.SSLContext:
    """Return a TLS context that verifies the server: against `authorities` alone, if given."""
    trusted = certificates.load(authorities, "tls.ca") if authorities else []
    own = certificates.load(certificate, "tls.certificate") if certificate else []
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if any(each.is_gost for each in own or trusted):
        use_gost(context)
    if trusted:
        context.load_verify_locations(cadata=b"".join(each.der for each in trusted))
    else:
        context.load_default_certs()
    if certificate:
        try:
            # Without a callback, OpenSSL would ask the terminal for a password.
            context.load_cert_chain(certificate, key, lambda: password or "")
        except (OSError, ValueError):
            raise SettingsError(
                f"tls.key: {key or certificate} is not the key of {certificate}, or needs "
                "another tls.password; both files must be PEM"
            ) from None
    return context


def use_gost(context: ssl.SSLContext) -> None:
    """Restrict a context to GOST ciphers, and to TLS 1.2, the last version that has them here."""
    try:
        context.set_ciphers(GOST_CIPHERS)
    except ssl.SSLError:
        raise MissingComponentError(
            f"GOST TLS needs OpenSSL's engine: install the package {ENGINE_PACKAGE} and set "
            "tls.load_engine = true, or connect through a tunnel such as stunnel4"
        ) from None
    context.maximum_version = ssl.TLSVersion.TLSv1_2


@cache
def load_engine() -> None:
    """Load the GOST engine into Python's OpenSSL. That affects the whole process, for good."""
    missing = MissingComponentError(
        f"this Python's OpenSSL has no GOST engine: install the package {ENGINE_PACKAGE}, or "
        "connect through a tunnel such as stunnel4"
    )
    try:
        openssl = ctypes.CDLL(getattr(_ssl, "__file__", None))
        openssl.ENGINE_by_id.restype, openssl.ENGINE_by_id.argtypes = c_void_p, [c_char_p]
        openssl.ENGINE_init.restype, openssl.ENGINE_init.argtypes = c_int, [c_void_p]
        openssl.ENGINE_set_default.argtypes = [c_void_p, c_uint]
    except (OSError, AttributeError):
        raise missing from None
    engine = openssl.ENGINE_by_id(b"gost")
    if not (
        engine and openssl.ENGINE_init(engine) and openssl.ENGINE_set_default(engine, _ALL_METHODS)
    ):
        openssl.ERR_clear_error()
        raise missing
