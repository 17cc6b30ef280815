"""Signs and hashes by GOST R 34.10-2012 and 34.11 with libgcrypt, leaving OpenSSL as it is."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_void_p
from ctypes.util import find_library
from functools import cache
from typing import NamedTuple

from gisrelay.domain.errors import MissingComponentError, SigningError

NUMBER_BYTES = 32

CURVES = {
    "1.2.643.2.2.35.1": "GOST2001-CryptoPro-A",
    "1.2.643.2.2.35.2": "GOST2001-CryptoPro-B",
    "1.2.643.2.2.35.3": "GOST2001-CryptoPro-C",
    "1.2.643.2.2.36.0": "GOST2001-CryptoPro-A",
    "1.2.643.2.2.36.1": "GOST2001-CryptoPro-C",
    "1.2.643.7.1.2.1.1.1": "GOST2012-256-A",
    "1.2.643.7.1.2.1.1.2": "GOST2001-CryptoPro-A",
    "1.2.643.7.1.2.1.1.3": "GOST2001-CryptoPro-B",
    "1.2.643.7.1.2.1.1.4": "GOST2001-CryptoPro-C",
}
"""libgcrypt's name for each OID. It misses one OID itself, and aborts on some foreign curves."""

_STREEBOG_256 = 309
_GOST_94_CRYPTOPRO = 311

_PROTOTYPES = {
    "gcry_check_version": (c_char_p, c_char_p),
    "gcry_md_hash_buffer": (None, c_int, c_void_p, c_char_p, c_size_t),
    "gcry_sexp_new": (c_int, POINTER(c_void_p), c_char_p, c_size_t, c_int),
    "gcry_sexp_find_token": (c_void_p, c_void_p, c_char_p, c_size_t),
    "gcry_sexp_nth_data": (c_void_p, c_void_p, c_int, POINTER(c_size_t)),
    "gcry_sexp_release": (None, c_void_p),
    "gcry_pk_sign": (c_int, POINTER(c_void_p), c_void_p, c_void_p),
    "gcry_pk_verify": (c_int, c_void_p, c_void_p, c_void_p),
}


class PublicKey(NamedTuple):
    """A public key: a point on the curve that `CURVES` lists under the OID `curve`."""

    curve: str
    x: int
    y: int


@cache
def library() -> ctypes.CDLL:
    """Load libgcrypt. Raises `MissingComponentError`."""
    # The second name is Windows'. The third serves a Linux that has no ldconfig to search with.
    path = find_library("gcrypt") or find_library("libgcrypt-20") or "libgcrypt.so.20"
    try:
        loaded = ctypes.CDLL(path)
    except OSError:
        raise MissingComponentError(
            "GOST signatures and hashes need libgcrypt: install the package libgcrypt20, or on "
            "Windows add the folder of libgcrypt-20.dll to PATH; a 64-bit Python needs a 64-bit one"
        ) from None
    for name, (result, *arguments) in _PROTOTYPES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    if not loaded.gcry_check_version(b"1.9.0"):  # which also initialises it
        raise MissingComponentError("GOST signatures need the package libgcrypt20, 1.9 or later")
    return loaded


def digest(data: bytes) -> bytes:
    """Return the 256-bit GOST R 34.11-2012 hash of the data."""
    return _hash(_STREEBOG_256, data)


def attachment_hash(data: bytes) -> str:
    """Return the hash that GIS wants of a file: GOST R 34.11-94, CryptoPro's parameters, in hex."""
    return _hash(_GOST_94_CRYPTOPRO, data).hex()


def sign(key: PublicKey, secret: int, data: bytes) -> bytes:
    """Sign the data, and return the signature as XML carries it: s, then r, big-endian."""
    private = f"(private-key (ecc {_point(key)} (d #00{secret:064x}#)))"
    signature = c_void_p()
    with _expression(private) as parsed, _expression(_hashed(data)) as hashed:
        if library().gcry_pk_sign(byref(signature), hashed, parsed):
            raise SigningError(f"libgcrypt cannot sign on the curve {key.curve}")
    try:
        return b"".join(_number(signature, name) for name in (b"s", b"r"))
    finally:
        library().gcry_sexp_release(signature)


def verify(key: PublicKey, data: bytes, signature: bytes) -> bool:
    """Return whether the key's owner signed the data."""
    if len(signature) != 2 * NUMBER_BYTES:
        return False
    s, r = signature[:NUMBER_BYTES].hex(), signature[NUMBER_BYTES:].hex()
    with (
        _expression(f"(sig-val (gost (r #00{r}#) (s #00{s}#)))") as value,
        _expression(_hashed(data)) as hashed,
        _expression(f"(public-key (ecc {_point(key)}))") as public,
    ):
        return not library().gcry_pk_verify(value, hashed, public)


def _hash(algorithm: int, data: bytes) -> bytes:
    found = ctypes.create_string_buffer(NUMBER_BYTES)
    library().gcry_md_hash_buffer(algorithm, found, data, len(data))
    return found.raw


def _point(key: PublicKey) -> str:
    return f'(curve "{CURVES[key.curve]}") (q #04{key.x:064x}{key.y:064x}#)'


def _hashed(data: bytes) -> str:
    # The standard reads the digest as a little-endian number.
    return f"(data (flags gost) (value #00{digest(data)[::-1].hex()}#))"


@contextmanager
def _expression(text: str) -> Iterator[c_void_p]:
    parsed = c_void_p()
    if library().gcry_sexp_new(byref(parsed), text.encode(), len(text), 1):
        raise SigningError("libgcrypt cannot read the key")
    try:
        yield parsed
    finally:
        library().gcry_sexp_release(parsed)


def _number(signature: c_void_p, name: bytes) -> bytes:
    token, length = library().gcry_sexp_find_token(signature, name, len(name)), c_size_t()
    try:
        start = library().gcry_sexp_nth_data(token, 1, byref(length))
        return int.from_bytes(ctypes.string_at(start, length.value)).to_bytes(NUMBER_BYTES)
    finally:
        library().gcry_sexp_release(token)
