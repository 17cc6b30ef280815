"""Workbooks made byte by byte, for what no spreadsheet program can be asked to write."""

import io
import struct
import zipfile
from pathlib import Path

from gisrelay.adapters.sheets import files

FORMATS = Path(__file__).parent / "formats"
SHEET, STYLES, TEXTS = "xl/worksheets/sheet1.xml", "xl/styles.xml", "xl/sharedStrings.xml"

_ODF = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in [("office",) * 2, ("table",) * 2, ("text",) * 2, ("draw", "drawing")]
)
ODS_START = f'<office:document {_ODF}><office:spreadsheet><table:table table:name="Лист">'.encode()
ODS_END = b"</table:table></office:spreadsheet></office:document>"


def sample(name):
    return (FORMATS / name).read_bytes()


def grids(content, name="a.xls"):
    return files.read(io.BytesIO(content), name)


def parts_of(name):
    with zipfile.ZipFile(FORMATS / name) as archive:
        return {part: archive.read(part) for part in archive.namelist()}


def zipped(parts, compression=zipfile.ZIP_DEFLATED):
    """A zip of the parts. One that is huge may be a list of pieces."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression, compresslevel=1) as archive:
        for name, content in parts.items():
            with archive.open(name, "w") as stream:
                stream.writelines([content] if isinstance(content, bytes) else content)
    return file.getvalue()


def xlsx(*rows, after=(), **parts):
    """The sample workbook, with this XML for the rows of its first sheet."""
    sheet = [b"<worksheet><sheetData>", *rows, b"</sheetData>", *after, b"</worksheet>"]
    return zipped(parts_of("cells.xlsx") | {SHEET: sheet} | parts)


def ods(*rows):
    return zipped({"content.xml": [ODS_START, *rows, ODS_END]})


def ods_row(cells, copies=1):
    return b'<table:table-row table:number-rows-repeated="%d">%b</table:table-row>' % (
        copies,
        cells,
    )


def ods_cell(text=b"", copies=1):
    start = b'<table:table-cell table:number-columns-repeated="%d">' % copies
    return start + (b"<text:p>%b</text:p>" % text if text else b"") + b"</table:table-cell>"


def record(code, data=b""):
    return struct.pack("<HH", code, len(data)) + data


def xls(*cells, sheets=1):
    """A workbook of Excel 95 that names no code page. All its sheets are one and the same."""

    def start(kind):
        return record(0x809, struct.pack("<4H", 0x500, kind, 0x96C, 1995))

    def settings(offset):
        listed = record(0x85, struct.pack("<IHB", offset, 0, 4) + "Лист".encode("cp1251"))
        return start(0x5) + record(0xE0, bytes(16)) + listed * sheets + record(0xA)

    return settings(len(settings(0))) + start(0x10) + b"".join(cells) + record(0xA)


def xls_text(row, column, text):
    return record(0x204, struct.pack("<4H", row, column, 0, len(text)) + text.encode("cp1251"))
