"""A small file that unpacks or repeats into a huge one is refused quickly, in little memory."""

import json
import struct
import subprocess
import sys
import zipfile

import pytest

from gisrelay import SheetError
from gisrelay.adapters.sheets import archive, builder, grid, xml_reader
from tests.sheets.samples import (
    ODS_END,
    ODS_START,
    SHEET,
    STYLES,
    TEXTS,
    grids,
    ods,
    ods_cell,
    ods_row,
    parts_of,
    record,
    sample,
    xls,
    xls_text,
    xlsx,
    zipped,
)

MEMORY_CAP_BYTES = 2**30
MOST_CPU_SECONDS = 20
READ_UNDER_A_CAP = f"""
import json, resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, ({MEMORY_CAP_BYTES},) * 2)
from gisrelay.adapters import jsonlines
from gisrelay.adapters.sheets import files
from gisrelay.domain.errors import SheetError

for name in sys.argv[1:]:
    started = time.process_time()
    with files.opened(name) as file:
        try:
            if files.is_spreadsheet(name):
                said = f"read {{len(files.read(file, name))}} sheets"
            else:
                said = [str(value) for _, value in jsonlines.read(file)][-1]
        except SheetError as error:
            said = str(error)
    print(json.dumps([said, time.process_time() - started]))
"""


def times(count, piece):
    return [piece * 1000] * (count // 1000)


def xlsx_bombs():
    def with_part(name, *pieces):
        return zipped(parts_of("cells.xlsx") | {name: [b"<a>", *pieces, b"</a>"]})

    yield "45,000,000 cells", xlsx(b"<row>", *times(50_000_000, b"<c/>"), b"</row>")
    yield "XML elements in one row", xlsx(b"<row>", *times(3_000_000, b"<a/>"), b"</row>")
    yield "1,500,000 rows", xlsx(*times(2_000_000, b"<row/>"))
    yield "bytes in one value", xlsx(b"<v>", *times(2_000_000, b"12345678"), b"</v>")
    yield "bytes in one value", xlsx(b"<!--", *times(2_000_000, b"<1234567"), b"-->")
    yield "levels of XML", xlsx(*times(200_000, b"<%b>" % (b"a" * 40)))
    yield "different names", xlsx(*(b"<a%d/>" % n for n in range(20_000)))
    yield "row 1 has more than 200 columns", xlsx(b'<row><c r="XFD1"><v>1</v></c></row>')
    yield "in its styles", with_part(STYLES, *times(20_000_000, b"<xf/>"))
    yield "in its styles", with_part("xl/workbook.xml", *times(600_000, b"<sheet/>"))
    yield "in its table of texts", with_part(TEXTS, *times(10_000_000, b"<si/>"))
    yield "declares XML entities", xlsx(**{SHEET: b'<!DOCTYPE a [<!ENTITY e "x">]><a/>'})
    yield "is damaged", zipped(parts_of("cells.xlsx"), zipfile.ZIP_BZIP2)
    last_row = b'<row r="1000000"><c><v>1</v></c></row>'
    yield "45,000,000 cells", xlsx(last_row, after=times(1000, b'<mergeCell ref="A1:A1000000"/>'))


def ods_bombs():
    spaces = b'<text:s text:c="%d"/>'
    yield "100,000 copies of a filled row", ods(ods_row(ods_cell(b"a"), 1_000_000))
    yield "100,000 copies of a filled row", ODS_START + ods_row(ods_cell(b"a"), 10**18) + ODS_END
    yield "200 columns", ods(ods_row(ods_cell(b"a", 10**18)))
    yield "200 columns", ods(ods_row(ods_cell(copies=10**18) + ods_cell(b"a")))
    yield "characters in a cell", ods(ods_row(ods_cell(spaces % 10**12)))
    yield "characters in all", ods(*times(20_000, ods_row(ods_cell(b"a" + spaces % 30_000, 200))))
    yield "1,500,000 rows", ods(*times(1_600_000, b"<table:table-row/>"))
    yield "1,000 sheets", ods(*times(100_000, b"</table:table><table:table>"))
    yield "read 1 sheets", ods(ods_row(ods_cell(copies=10**18), 10**18))
    yield "is damaged", ods(ods_row(ods_cell(b"a"), -1))


def xls_bombs():
    def patched(name, offset, *numbers):
        content = bytearray(sample(name))
        struct.pack_into(f"<{len(numbers)}I", content, offset, *numbers)
        return bytes(content)

    def table_at(name, pointer):
        return 512 * (1 + struct.unpack_from("<I", sample(name), pointer)[0])

    huge = record(0x200, struct.pack("<5H", 0, 65_535, 0, 65_535, 0))
    yield "read 1 sheets", xls(huge, xls_text(0, 0, "a"))
    yield "1,500,000 rows", xls(xls_text(16_383, 0, "a"), sheets=1000)
    yield "1,000 sheets", xls(sheets=50_000)
    yield "200 columns", xls(xls_text(0, 255, "a"))
    # A sector is made to follow itself: in the workbook, then in one small enough for mini sectors.
    yield "is damaged", patched("cells.xls", table_at("cells.xls", 76) + 4 * 4, 4)
    yield "is damaged", patched("password.xls", table_at("password.xls", 60), 0)
    # The table of sectors claims to fill 8 GiB, and its own chain loops.
    endless = bytearray(patched("cells.xls", 44, 109 + 127 * 2**17))
    struct.pack_into("<2I", endless, 68, 0, 2**17)
    endless[512:1024] = bytes(512)
    yield "is damaged", bytes(endless)


def json_bombs():
    yield "nested too deeply", b'[{"a":' * 1_000_000
    yield "longer than 1000000 characters", b'[{"a":"' + b"a" * 20_000_000
    yield "longer than 1000000 characters", b'[{"a":[' + b"[]," * 5_000_000
    yield "no closing bracket", b"[{}" + b"\n" * 20_000_000


@pytest.mark.parametrize("bombs", [xlsx_bombs, ods_bombs, xls_bombs, json_bombs])
def test_a_bomb_is_refused_by_its_limit_under_a_cap_on_memory(tmp_path, bombs):
    causes = {}
    for number, (cause, content) in enumerate(bombs()):
        path = tmp_path / f"{number}.{bombs.__name__.removesuffix('_bombs')}"
        path.write_bytes(content)
        causes[path] = cause

    lines = subprocess.check_output([sys.executable, "-c", READ_UNDER_A_CAP, *causes]).splitlines()

    for (path, cause), (said, seconds) in zip(causes.items(), map(json.loads, lines), strict=True):
        assert cause in said, path.name
        assert seconds < MOST_CPU_SECONDS, path.name


@pytest.mark.parametrize("name", ["cells.xlsx", "cells.xls", "cells.ods", "excel-2003.xml"])
@pytest.mark.parametrize(
    ("module", "limit", "what"),
    [
        (builder, "MAX_ROWS", "rows"),
        (builder, "MAX_SHEETS", "sheets"),
        (builder, "MAX_MERGED_RANGES", "merged ranges"),
        (grid, "MAX_CELLS", "cells"),
        (grid, "MAX_CHARACTERS", "characters in all"),
    ],
)
def test_every_format_has_the_same_limits(monkeypatch, name, module, limit, what):
    monkeypatch.setattr(module, limit, 0)

    with pytest.raises(SheetError, match=f"more than 0 {what}"):
        grids(sample(name))


def test_the_elements_of_all_sheets_count_together(monkeypatch):
    monkeypatch.setattr(archive, "MAX_SHEET_ELEMENTS", 100)

    with pytest.raises(SheetError, match="100 XML elements in its sheets"):
        grids(sample("cells.xlsx"))


def test_rows_that_have_been_read_do_not_count_towards_one_row(monkeypatch):
    monkeypatch.setattr(xml_reader, "MAX_ROW_ELEMENTS", 1000)

    assert len(grids(xlsx(*times(2000, b"<row><c><v>1</v></c><c/></row>")))[0].rows) == 2000


def test_the_blank_cells_of_a_text_file_count_too(monkeypatch):
    monkeypatch.setattr(grid, "MAX_CELLS", 100)

    with pytest.raises(SheetError, match="more than 100 cells"):
        grids(b"a;b;c\n" + b";;\n" * 50, "a.csv")
