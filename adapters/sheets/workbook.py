"""Reads a workbook of any format, with the reader that its content asks for."""

from collections.abc import Iterator

from gisrelay.adapters.sheets import ods, xls, xlsx, xml_2003
from gisrelay.adapters.sheets.archive import Archive
from gisrelay.adapters.sheets.grid import Grid
from gisrelay.adapters.sheets.signatures import Format, format_of
from gisrelay.adapters.sheets.xml_reader import CHUNK_BYTES
from gisrelay.domain.catalogue import WorkbookPhrase
from gisrelay.domain.errors import SheetError


def read(content: bytes) -> list[Grid]:
    """Return every sheet of a workbook. Raises `SheetError`."""
    try:
        return _read(content)
    except (SheetError, MemoryError):
        raise
    except Exception as error:  # a damaged file raises whatever its parsers do
        raise SheetError(WorkbookPhrase.DAMAGED()) from error


def _read(content: bytes) -> list[Grid]:
    match format_of(content):
        case Format.ZIP:
            archive = Archive(content)
            is_ods = ods.CONTENT in archive or ods.MANIFEST in archive
            return ods.read(archive) if is_ods else xlsx.read(archive)
        case Format.XLS:
            return xls.read(content)
        case Format.XML_2003:
            return xml_2003.read(_chunks(content))
        case Format.FLAT_ODS:
            return ods.read_xml(_chunks(content))
        case Format.WEB_PAGE:
            raise SheetError(WorkbookPhrase.WEB_PAGE())
        case None:
            raise SheetError(WorkbookPhrase.DAMAGED())


def _chunks(xml: bytes) -> Iterator[bytes]:
    xml = xml.lstrip()  # templates leave a blank line before the declaration
    return (xml[start : start + CHUNK_BYTES] for start in range(0, len(xml), CHUNK_BYTES))
