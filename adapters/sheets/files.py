"""Opens a spreadsheet, and picks its reader."""

import errno
import io
import os
from pathlib import Path, PurePath
from typing import BinaryIO

from gisrelay.adapters.sheets.grid import MAX_FILE_BYTES, Grid, check_size
from gisrelay.adapters.sheets.signatures import format_of
from gisrelay.adapters.sheets.writing import Kind
from gisrelay.domain.catalogue import CommonPhrase, LimitPhrase, Text, WorkbookPhrase
from gisrelay.domain.errors import SheetError

# Programs write delimited text under the name of .xls, and Excel opens it.
_MAY_BE_TEXT = (".csv", ".tsv", ".txt", ".xls")
_WORKBOOKS = (".xlsx", ".xlsm", ".xltx", ".xltm", ".xlt", ".ods", ".ots", ".fods")
_UNREAD = (".xlsb", ".numbers", ".dbf", ".mxl")

_PIECE_BYTES = 2**20

_SYSTEM_ERRORS: dict[int | None, WorkbookPhrase] = {
    errno.ENOENT: WorkbookPhrase.NO_SUCH_FILE,
    errno.ENOTDIR: WorkbookPhrase.NO_SUCH_FILE,
    errno.EEXIST: WorkbookPhrase.EXISTS,
    errno.EISDIR: WorkbookPhrase.IS_A_FOLDER,
    errno.EACCES: WorkbookPhrase.NO_PERMISSION,
    errno.EPERM: WorkbookPhrase.NO_PERMISSION,
    errno.ENAMETOOLONG: WorkbookPhrase.NAME_TOO_LONG,
}


def is_spreadsheet(name: str) -> bool:
    """Return whether the name is a spreadsheet's, even of a kind that cannot be read."""
    return _extension(name) in (*_MAY_BE_TEXT, *_WORKBOOKS, *_UNREAD)


def kind_to_write(name: str) -> Kind:
    """Return the format that a file's name asks for. Raises `SheetError`."""
    if _extension(name) not in (".xlsx", ".csv"):
        raise SheetError(WorkbookPhrase.NAME_TO_WRITE(name=name))
    return "xlsx" if _extension(name) == ".xlsx" else "csv"


def opened(path: str | os.PathLike[str]) -> io.BufferedReader:
    """Open a file of records. Raises `SheetError`, which names the file and the cause."""
    name = os.fspath(path)
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise SheetError(CommonPhrase.AT_FIELD(field=name, cause=system_error(error))) from None
    except ValueError:
        raise SheetError(WorkbookPhrase.IMPOSSIBLE_NAME(name=name)) from None


def system_error(error: OSError) -> Text:
    """Say why the system would not open, read or create a file."""
    if phrase := _SYSTEM_ERRORS.get(error.errno):
        return phrase()
    return WorkbookPhrase.SYSTEM_ERROR(cause=error.strerror or str(error))


def read(file: BinaryIO, name: str) -> list[Grid]:
    """Return all the sheets of a file. Raises `SheetError`, whose text lacks the file's name."""
    if _extension(name) not in (*_MAY_BE_TEXT, *_WORKBOOKS):
        raise SheetError(WorkbookPhrase.OTHER_FORMAT())
    content = _content(file)
    if format_of(content) or _extension(name) in _WORKBOOKS:
        from gisrelay.adapters.sheets import workbook

        return workbook.read(content)
    from gisrelay.adapters.sheets import delimited

    return delimited.read(content)


def _content(file: BinaryIO) -> bytes:
    content = io.BytesIO()
    try:
        if file.seekable():
            check_size(file.seek(0, os.SEEK_END), MAX_FILE_BYTES, LimitPhrase.FILE_BYTES)
            file.seek(0)
        # In pieces, since Python reserves as much as it is asked for.
        while piece := file.read(_PIECE_BYTES):
            check_size(content.tell() + len(piece), MAX_FILE_BYTES, LimitPhrase.FILE_BYTES)
            content.write(piece)
    except OSError as error:
        raise SheetError(system_error(error)) from None
    return content.getvalue()


def _extension(name: str) -> str:
    return PurePath(name).suffix.lower()
