"""Looks inside packed rows. A search of the stored bytes alone would find nothing, and pass."""

import re
from contextlib import suppress

import zstandard

from gisrelay.adapters.store.packing import Packer, dictionary


def unpacked(rows):
    unpack = Packer().unpack
    return [tuple(map(unpack, row)) for row in rows]


def legible(file):
    """A file's bytes, and what every frame among them holds, whether or not a row still has it."""
    raw, decompressor = file.read_bytes(), zstandard.ZstdDecompressor(dictionary())
    found = [raw]
    for at in (each.start() for each in re.finditer(re.escape(zstandard.FRAME_HEADER), raw)):
        with suppress(zstandard.ZstdError):  # it goes on in another page
            found.append(decompressor.decompressobj().decompress(raw[at : at + 8192]))
    return b"\n".join(found)
