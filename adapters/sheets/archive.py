"""Keeps the parts of an XLSX workbook within limits, by counting their tags before parsing.

A zip of a few kilobytes can hold millions of elements, and parsing one takes a hundred times as
long as counting it. The counts are of bytes, so they may be a little high.
"""

import io
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO
from zipfile import ZipFile, ZipInfo

from gisrelay.adapters.sheets.grid import MAX_ROWS, MAX_UNPACKED_BYTES, CellCounter, check_limit
from gisrelay.domain.errors import SheetError

MAX_SETTINGS_ELEMENTS = 500_000
"""Enough for the 65,490 styles that Excel allows."""

MAX_SETTINGS_BYTES = 64 * 2**20
MAX_TEXT_ELEMENTS = 10_000_000
MAX_HELD_ELEMENTS = 2_000_000

_CHUNK_BYTES = 2**22


class Archive(ZipFile):
    """A workbook's zip, whose methods raise `SheetError` for a part that is past a limit."""

    def __init__(self, content: bytes) -> None:
        super().__init__(io.BytesIO(content))
        unpacked = sum(part.file_size for part in self.infolist())
        check_limit(unpacked, MAX_UNPACKED_BYTES, "bytes when unpacked")

    def read(self, name: str | ZipInfo, pwd: bytes | None = None) -> bytes:
        """Return a whole part. openpyxl reads styles and other settings so, into one tree."""
        with self.open(name, pwd=pwd) as stream:
            content = stream.read(MAX_SETTINGS_BYTES + 1)
        where = "in its styles or other settings"
        check_limit(_count_elements(content), MAX_SETTINGS_ELEMENTS, f"XML elements {where}")
        check_limit(len(content), MAX_SETTINGS_BYTES, f"bytes {where}")
        return _without_entities(content)

    def check_texts(self, name: str) -> None:
        """Check the part that holds the texts which cells share."""
        elements = 0
        for chunk in self._chunks(name):
            elements += _count_elements(chunk)
            check_limit(elements, MAX_TEXT_ELEMENTS, "XML elements in its table of texts")

    def check_sheets(self, names: Iterable[str]) -> None:
        """Check the rows and cells of those parts together. Blank ones count."""
        rows, cells = 0, CellCounter()
        for name in names:
            for chunk in self._chunks(name):
                rows += _count_tags(chunk, b"row")
                check_limit(rows, MAX_ROWS, "rows")
                cells.add(_count_tags(chunk, b"c"))

    def _chunks(self, name: str) -> Iterator[bytes]:
        with self.open(name) as stream:
            for chunk in iter(partial(stream.read, _CHUNK_BYTES), b""):
                if b"<" not in chunk:
                    check_limit(len(chunk), _CHUNK_BYTES - 1, "bytes in one value")
                yield _without_entities(chunk)


class SheetStream:
    """A sheet's XML for a parser that holds every element until its row has been `released`."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._held = 0

    def read(self, size: int) -> bytes:
        """Return the next bytes, unless the parser would then hold too many elements."""
        chunk = self._stream.read(size)
        self._held += _count_elements(chunk)
        check_limit(self._held, MAX_HELD_ELEMENTS, "XML elements in one row, or outside its rows")
        return chunk

    def released(self, elements: int) -> None:
        """Note that the parser has let go of that many elements."""
        self._held -= elements


def _count_elements(xml: bytes) -> int:
    return xml.count(b"<") - xml.count(b"</")


def _count_tags(xml: bytes, name: bytes) -> int:
    """Count the elements of that name. Some programs write it with a namespace's prefix."""
    spellings = (b"<%b ", b"<%b>", b"<%b/", b":%b ", b":%b/")
    return sum(xml.count(spelling % name) for spelling in spellings)


def _without_entities(xml: bytes) -> bytes:
    """Refuse entities, which would multiply what has been counted."""
    if b"<!ENTITY" in xml:
        raise SheetError("declares XML entities, as no spreadsheet program does")
    return xml
