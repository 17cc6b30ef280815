"""Opens a spreadsheet, and picks its reader by the file's extension."""

import io
import os
from pathlib import Path, PurePath
from typing import BinaryIO

from gisrelay.adapters.sheets.grid import MAX_FILE_BYTES, Grid, check_limit
from gisrelay.adapters.sheets.writing import Kind
from gisrelay.domain.errors import SheetError

_DELIMITED = (".csv", ".tsv", ".txt")
_UNREAD = (".xls", ".xlsb", ".xlsm", ".xlt", ".xltx", ".ods", ".fods", ".numbers", ".dbf", ".mxl")


def is_spreadsheet(name: str) -> bool:
    """Return whether the name is a spreadsheet's, even of a kind that cannot be read."""
    return _extension(name) in (".xlsx", *_DELIMITED, *_UNREAD)


def kind_to_write(name: str) -> Kind:
    """Return the format that a file's name asks for. Raises `SheetError`."""
    if _extension(name) not in (".xlsx", ".csv"):
        raise SheetError(f"{name}: the name must end in .xlsx or .csv")
    return "xlsx" if _extension(name) == ".xlsx" else "csv"


def opened(path: str | os.PathLike[str]) -> io.BufferedReader:
    """Open a file of records. Raises `SheetError`, which names the file and the cause."""
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise SheetError(f"{os.fspath(path)}: {error.strerror}") from None
    except ValueError:
        raise SheetError(f"{os.fspath(path)!r} is not a possible name for a file") from None


def read(file: BinaryIO, name: str) -> list[Grid]:
    """Return all the sheets of a file. Raises `SheetError`, whose text lacks the file's name."""
    if _extension(name) not in (".xlsx", *_DELIMITED):
        raise SheetError("this kind of file cannot be read; open it and save it as .xlsx")
    try:
        if file.seekable():
            check_limit(file.seek(0, os.SEEK_END), MAX_FILE_BYTES, "bytes")
            file.seek(0)
        content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SheetError(f"cannot be read: {error.strerror}") from None
    check_limit(len(content), MAX_FILE_BYTES, "bytes")
    if _extension(name) == ".xlsx":
        from gisrelay.adapters.sheets import workbook

        return workbook.read(content)
    from gisrelay.adapters.sheets import delimited

    return delimited.read(content)


def _extension(name: str) -> str:
    return PurePath(name).suffix.lower()
