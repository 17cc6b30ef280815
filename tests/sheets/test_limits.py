"""A small workbook that unpacks into a huge one is refused before it is parsed."""

import io
import zipfile

import pytest
from openpyxl.xml.constants import SHARED_STRINGS

from gisrelay import SheetError
from gisrelay.adapters.sheets import archive, delimited, grid
from gisrelay.adapters.sheets import workbook as workbooks
from tests.sheets.support import CLEAN, submit, workbook

SHEET, STYLES = "xl/worksheets/sheet1.xml", "xl/styles.xml"


def swollen(path, part, before, piece, count):
    """Rewrite the workbook with `count` pieces put in one part, a thousand at a time."""
    with (
        zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            head, found, tail = old.read(name).rpartition(before)
            assert found or name != part
            with new.open(name, "w") as stream:
                stream.write(head)
                stream.writelines([piece * 1000] * (count // 1000) if name == part else [])
                stream.write(found + tail)
    return path


@pytest.mark.parametrize(
    ("part", "before", "piece", "count", "cause"),
    [
        (SHEET, b"</row>", b"<c/>", 50_000_000, "30,000,000 cells"),
        (SHEET, b"</row>", b"<c/>", 3_000_000, "2,000,000 XML elements in one row, or outside"),
        (SHEET, b"</sheetData>", b"<row/>", 2_000_000, "1,100,000 rows"),
        (SHEET, b"</v>", b"12345678", 2_000_000, "bytes in one value"),
        (STYLES, b"</cellXfs>", b"<xf/>", 20_000_000, "500,000 XML elements in its styles"),
        ("xl/workbook.xml", b"</sheets>", b"<a/>", 600_000, "500,000 XML elements in its styles"),
    ],
    ids=["cells", "one row", "rows", "one value", "styles", "sheets"],
)
def test_a_swollen_workbook_is_refused_by_its_limit(
    box, tmp_path, part, before, piece, count, cause
):
    path = swollen(workbook(tmp_path, [*CLEAN, [1]]), part, before, piece, count)

    with pytest.raises(SheetError, match=rf"in\.xlsx: .*has more than .*{cause}"):
        submit(box, path)
    assert not list(box.relay.results())


def test_so_is_a_swollen_table_of_texts(box, tmp_path):
    listed = f'<Override PartName="/texts.xml" ContentType="{SHARED_STRINGS}"/>'.encode()
    path = swollen(workbook(tmp_path, CLEAN), "[Content_Types].xml", b"</Types>", listed, 1000)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as parts:
        parts.writestr("texts.xml", b"<sst>" + b"<si/>" * 10_000_000 + b"</sst>")

    with pytest.raises(SheetError, match="10,000,000 XML elements in its table of texts"):
        submit(box, path)


def test_entities_cannot_multiply_what_was_counted(box, tmp_path):
    entity = b'<!DOCTYPE a [<!ENTITY e "x">]>'
    path = swollen(workbook(tmp_path, CLEAN), SHEET, b"<worksheet", entity, 1000)

    with pytest.raises(SheetError, match="declares XML entities"):
        submit(box, path)


def test_rows_that_have_been_read_do_not_count_towards_one_row(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_HELD_ELEMENTS", 10_000)
    row = b"<row><c><v>1</v></c><c/></row>"
    path = swollen(workbook(tmp_path, CLEAN), SHEET, b"</sheetData>", row, 10_000)

    assert len(workbooks.read(path.read_bytes())[0].rows) == 10_003


def test_the_blank_cells_of_a_text_file_count_too(monkeypatch):
    monkeypatch.setattr(grid, "MAX_CELLS", 100)

    with pytest.raises(SheetError, match="more than 100 cells"):
        delimited.read(b"a;b;c\n" + b";;\n" * 50)
