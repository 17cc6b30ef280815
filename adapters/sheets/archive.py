"""Gives the parts of a zipped workbook, once a count of their tags has found them within limits.

A zip of a few kilobytes can hold millions of elements, and parsing one takes many times as long as
counting it. The counts are of bytes, so they may be a little high.
"""

import io
from collections.abc import Iterable, Iterator
from functools import partial
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from gisrelay.adapters.sheets.grid import (
    MAX_ROWS,
    MAX_UNPACKED_BYTES,
    CellCounter,
    check_limit,
    check_size,
)
from gisrelay.adapters.sheets.xml_reader import CHUNK_BYTES, MAX_VALUE_BYTES
from gisrelay.domain.catalogue import LimitPhrase, WorkbookPhrase
from gisrelay.domain.errors import SheetError

MAX_SETTINGS_ELEMENTS = 500_000
"""Enough for the 65,490 styles that Excel allows."""

MAX_TEXT_ELEMENTS = 10_000_000
MAX_SHEET_ELEMENTS = 150_000_000

_ENCRYPTED = 0x1


class Archive:
    """A workbook's zip. Names match in any case and with either slash, as they do in Excel."""

    def __init__(self, content: bytes) -> None:
        self._zip = ZipFile(io.BytesIO(content))
        self._parts = {_folded(part.filename): part for part in self._zip.infolist()}
        self._unpacked_bytes = 0

    def __contains__(self, name: str) -> bool:
        return _folded(name) in self._parts

    def settings(self, name: str) -> Iterator[bytes]:
        """Return the chunks of a part that holds no cells, such as the styles."""
        return self._within(name, MAX_SETTINGS_ELEMENTS, LimitPhrase.SETTINGS_ELEMENTS)

    def texts(self, name: str) -> Iterator[bytes]:
        """Return the chunks of the part that holds the texts which cells share."""
        return self._within(name, MAX_TEXT_ELEMENTS, LimitPhrase.TEXT_ELEMENTS)

    def sheets(self, names: list[str], row_tag: bytes, cell_tag: bytes) -> list[Iterator[bytes]]:
        """Return the chunks of each sheet. Their limits are shared, and blank cells count."""
        self._admit(names)
        rows, elements, cells = 0, 0, CellCounter()
        for name in names:
            for chunk in self._chunks(name):
                rows += _count_tags(chunk, row_tag)
                elements += _count_elements(chunk)
                check_limit(rows, MAX_ROWS, LimitPhrase.ROWS)
                check_limit(elements, MAX_SHEET_ELEMENTS, LimitPhrase.SHEET_ELEMENTS)
                cells.add(_count_tags(chunk, cell_tag))
        return [self._chunks(name) for name in names]

    def _within(self, name: str, most_elements: int, limit: LimitPhrase) -> Iterator[bytes]:
        self._admit([name])
        elements = 0
        for chunk in self._chunks(name):
            elements += _count_elements(chunk)
            check_limit(elements, most_elements, limit)
        return self._chunks(name)

    def _admit(self, names: Iterable[str]) -> None:
        """Check what the zip says of these parts. It gives no more bytes than it says."""
        for part in (self._parts[_folded(name)] for name in names):
            if part.flag_bits & _ENCRYPTED:
                raise SheetError(WorkbookPhrase.PASSWORD())
            if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # others unpack all at once
                raise BadZipFile("no spreadsheet program packs a part so")
            self._unpacked_bytes += part.file_size
        check_size(self._unpacked_bytes, MAX_UNPACKED_BYTES, LimitPhrase.UNPACKED_BYTES)

    def _chunks(self, name: str) -> Iterator[bytes]:
        with self._zip.open(self._parts[_folded(name)]) as stream:
            for chunk in iter(partial(stream.read, CHUNK_BYTES), b""):
                if b"<" not in chunk:
                    check_limit(len(chunk), MAX_VALUE_BYTES, LimitPhrase.VALUE_BYTES)
                yield chunk


def _folded(name: str) -> str:
    return name.replace("\\", "/").lstrip("/").lower()


def _count_elements(xml: bytes) -> int:
    return xml.count(b"<") - xml.count(b"</")


def _count_tags(xml: bytes, name: bytes) -> int:
    """Count the elements of that name. Some programs write it with a namespace's prefix."""
    spellings = (b"<%b ", b"<%b>", b"<%b/", b":%b ", b":%b/") if name in xml else ()
    return sum(xml.count(spelling % name) for spelling in spellings)
