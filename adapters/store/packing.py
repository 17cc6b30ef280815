"""Compresses what the log and the vault store, with Zstandard and one fixed dictionary.

Hashes and references are of the plain bytes, so packing a row changes neither. A row may also be
plain: format 1 wrote all of its rows so, and a very short one gains nothing.
"""

from functools import cache
from importlib.resources import files

import zstandard

DICTIONARY_ID = 2
"""The dictionary is part of the stored format, and this is the format that brought it."""

MAX_UNPACKED_BYTES = 2**29
"""More than any row holds. An altered row may claim any size."""

_LEVEL = 3
# How our frames of up to 64 KiB begin: one segment, a size of one or two bytes, and the id.
_SHORT_FRAMES = tuple(zstandard.FRAME_HEADER + bytes([n, DICTIONARY_ID]) for n in (0x21, 0x61))


@cache
def dictionary() -> zstandard.ZstdCompressionDict:
    """Return the dictionary, which `tests/formats/make_dictionary.py` made from made-up data."""
    stored = files(__package__).joinpath(f"dictionary-{DICTIONARY_ID}.zstd").read_bytes()
    loaded = zstandard.ZstdCompressionDict(stored)
    loaded.precompute_compress(level=_LEVEL)
    return loaded


def is_packed(stored: object) -> bool:
    """Return whether a column's value begins as one of our frames. SQLite's may be of any type."""
    if not (isinstance(stored, bytes) and stored.startswith(zstandard.FRAME_HEADER)):
        return False
    if stored.startswith(_SHORT_FRAMES):
        return True
    try:
        frame = zstandard.get_frame_parameters(stored)
    except zstandard.ZstdError:
        return False
    return frame.dict_id == DICTIONARY_ID and frame.content_size <= MAX_UNPACKED_BYTES


class Packer:
    """Packs and unpacks rows, for one thread at a time."""

    def __init__(self) -> None:
        self._compress = zstandard.ZstdCompressor(_LEVEL, dictionary()).compress
        self._decompress = zstandard.ZstdDecompressor(dictionary()).decompress

    def pack(self, plain: bytes) -> bytes:
        """Return the bytes to store: a frame, or the plain ones if those are no longer."""
        packed = self._compress(plain)
        return packed if len(packed) < len(plain) or is_packed(plain) else plain

    def unpack(self, stored: bytes) -> bytes:
        """Return the plain bytes. A damaged frame comes back as it is, and so fails its hash."""
        try:
            return self._decompress(stored, allow_extra_data=False) if is_packed(stored) else stored
        except zstandard.ZstdError:
            return stored
