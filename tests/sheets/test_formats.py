"""Every format gives the same cells, or says what is wrong with the file.

LibreOffice 7.4 saved each `formats/cells*` from one workbook, and `password.xls`. msoffcrypto-tool
made `password.xlsx`, and xlwt made `uncomputed.xls`.
"""

import errno
import os
import random
import re
import struct

import pytest

from gisrelay import SheetError
from gisrelay.adapters.sheets import files
from gisrelay.adapters.sheets.delimited import decoded
from gisrelay.adapters.sheets.grid import UNCOMPUTED, Number, Prefixed, Share
from gisrelay.sheets import cells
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

CELLS = {
    "текст": "Ёлкин  Ян ",
    "строки": "Тверь\nМира, 1",
    "шрифты": "ЛС УО",
    "нули в тексте": "007",
    "нули": Number("000123"),
    "нули и раздел": Number("0077"),
    "нули и цвет": Number("005"),
    "СНИЛС": Number("01234567890"),
    "приставка": Prefixed("ЛС012"),
    "окончание": Prefixed("0012/1"),
    "единица": Number("45"),
    "дробное": Number("1234,5678"),
    "минус": Number("-3,5"),
    "рубли": Number("10,5"),
    "малое": Number("0,0000001"),
    "большое": Number("1,23456789012346E+19"),
    "ноль": Number("0"),
    "процент": Number("50,5%"),
    "дробь": Share("25%"),
    "дата": "31.12.2026",
    "месяц": "01.12.2026",
    "момент": "31.12.2026 10:15:07",
    "время": "10:15:00",
    "да": "да",
    "нет": "нет",
    "формула": Number("0045"),
    "формула с нулём": Number("0"),
    "формула с текстом": "аб",
    "пустая формула": "",
    "ошибка": "#DIV/0!",
    "нет данных": "#N/A",
    "примечание": Number("1"),
}
ROWS = {
    1: ["дом", "", "7", "007", "7"],
    2: ["дом", "", "7", "007", "7"],
    3: ["дом", "", "8"],
    **{number: ["1", "1"] for number in (6, 7, 8)},
    60_000: [*[""] * 7, "конец"],
}
WORKBOOKS = ["cells.xlsx", "cells.xlsm", "cells.xls", "cells.ods"]


def assert_is_the_sample(sheets):
    cells = {row[0]: row[1] if row[1:] else "" for row in sheets[0].rows.values()}

    assert cells == CELLS
    assert list(map(type, cells.values())) == list(map(type, CELLS.values()))
    assert [cells[name].bare for name in ("приставка", "дробь")] == ["012", "0,25"]
    assert sheets[1].rows == ROWS
    assert [(each.name, each.is_hidden) for each in sheets] == [
        ("Ячейки", False),
        ("Строки", False),
        ("Скрытый", True),
    ]


def rows_of(content, name="a.xls"):
    return grids(content, name)[0].rows


def refusal(content, name="a.xls"):
    with pytest.raises(SheetError) as caught:
        grids(content, name)
    assert re.search("[а-я]{4}", caught.value.text.render("ru"))
    return str(caught.value)


@pytest.mark.parametrize("name", [*WORKBOOKS, "cells-1904.xlsx", "cells-1904.xls"])
def test_every_format_gives_the_same_cells(name):
    assert files.is_spreadsheet(name.upper())
    assert_is_the_sample(grids(sample(name), name))


@pytest.mark.parametrize("name", WORKBOOKS)
@pytest.mark.parametrize("wrong_name", ["a.xls", "a.xlsx", "a.csv"])
def test_the_content_decides_and_not_the_name(name, wrong_name):
    assert_is_the_sample(grids(sample(name), wrong_name))


def renamed(change):
    return lambda parts: {change(name): xml for name, xml in parts.items()}


def without(*names):
    return lambda parts: {name: xml for name, xml in parts.items() if name not in names}


def replaced(*pairs):
    def alter(parts):
        for pattern, new in pairs:
            assert any(re.search(pattern, xml) for xml in parts.values())
            parts = {name: re.sub(pattern, new, xml) for name, xml in parts.items()}
        return parts

    return alter


USUAL, STRICT = rb"schemas.openxmlformats.org/", b"purl.oclc.org/ooxml/"
HABITS = {
    "names in another case": renamed(lambda name: name.replace("shared", "Shared")),
    "backslashes": renamed(lambda name: name.replace("/", "\\")),
    "no content types": without("[Content_Types].xml", "_rels/.rels"),
    "unlisted texts": replaced((rb"<Relationship [^>]*(sharedStrings|styles)[^>]*>", b"")),
    "absolute links": replaced((rb'Target="worksheets', b'Target="/xl/worksheets')),
    "empty fills": replaced((rb"<fill>.*?</fill>", b"<fill/>")),
    "odd styles": replaced(
        (rb'horizontal="\w+"', b'horizontal="?" x="1"'), (rb"<fonts.*fonts>", b"")
    ),
    "a wrong size": replaced((rb'<dimension ref="[^"]*"', b'<dimension ref="A1"')),
    "rows with no numbers": replaced((rb'<row r="\d+"', b"<row")),
    "prefixes": replaced(
        (rb"<(/?)(row|c|v|si|t)\b", rb"<\1x:\2"), (rb' xmlns="(.*?)"', rb'\g<0> xmlns:x="\1"')
    ),
    "indentation": replaced((rb"<(row|c|v|si|t|r)\b", rb"\n  <\1")),
    "phonetic hints": replaced((rb"</si>", b"<rPh><t>hint</t></rPh></si>")),
    "strict": replaced(
        (USUAL + rb"(spreadsheetml|officeDocument)/2006/", STRICT + rb"\1/"),
        (rb't="n"><v>46387</v>', b't="d"><v>2026-12-31</v>'),
        (rb't="n"><v>46387\.\d+</v>', b't="d"><v>2026-12-31T10:15:07.000</v>'),
    ),
}


@pytest.mark.parametrize("habit", HABITS)
def test_the_habits_of_other_writers_change_nothing(habit):
    assert_is_the_sample(grids(zipped(HABITS[habit](parts_of("cells.xlsx")))))


def test_with_no_styles_a_number_is_plain():
    rows = rows_of(zipped(without(STYLES)(parts_of("cells.xlsx"))))

    assert (rows[1], rows[5]) == (["текст", CELLS["текст"]], ["нули", "123"])


@pytest.mark.parametrize("part", [SHEET, TEXTS])
def test_a_missing_part_with_values_is_not_passed_over(part):
    assert "is damaged" in refusal(zipped(without(part)(parts_of("cells.xlsx"))))


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (b"<c><f>1+1</f></c>", UNCOMPUTED),
        (b'<c t="str"><f>A2</f></c>', UNCOMPUTED),
        (
            b'<c t="inlineStr"><is><r><t>a_x000D_</t></r><r><t>_x005F_x0041_</t></r></is></c>',
            "a\r_x0041_",
        ),
        (b"<c><v>7</v><is><t>007</t></is></c>", "007"),
        (b'<c s="999"><v>1.5</v></c>', "1,5"),
        (b"<c><v>1,5</v></c>", "1,5"),
        (b"<c><v>NaN</v></c>", "#NUM!"),
        (b'<c t="e"><v>#GETTING_DATA</v></c>', "#VALUE!"),
        (b'<c t="d"><v>1899-12-30T00:00:00</v></c>', "00.01.1900"),
        (b'<c t="d"><v>2026-13-45</v></c>', "#VALUE!"),
    ],
)
def test_an_odd_cell_of_an_xlsx(cell, text):
    assert rows_of(xlsx(b"<row>%b</row>" % cell)) == {1: [text]}


def test_rows_out_of_order_or_in_parts_lose_nothing():
    row = b'<row r="%d"><c r="%b"><v>%d</v></c></row>'
    rows = [row % (2, b"B2", 3), row % (1, b"A1", 1), row % (2, b"A2", 2)]

    assert list(rows_of(xlsx(*rows)).items()) == [(1, ["1"]), (2, ["2", "3"])]
    assert "is damaged" in refusal(xlsx(*rows, row % (2, b"A2", 9)))


def test_an_xls_formula_that_nothing_has_computed_is_not_a_blank():
    assert rows_of(sample("uncomputed.xls")) == {1: [UNCOMPUTED, "0", "005"]}


def test_an_old_xls_that_names_no_code_page_is_russian():
    (sheet,) = grids(xls(xls_text(1, 1, "Ёлкин")))

    assert (sheet.name, sheet.rows) == ("Лист", {2: ["", "Ёлкин"]})


def test_so_is_one_of_excel_2_as_foxpro_writes():
    text = record(0x4, struct.pack("<HH3xB", 0, 0, 2) + "Ян".encode("cp1251"))
    number = record(0x2, struct.pack("<HH3xH", 0, 1, 12))

    assert rows_of(record(0x9, b"\2\0\x10\0") + text + number + record(0xA)) == {1: ["Ян", "12"]}


def test_an_ods_may_repeat_a_blank_row_a_million_times_on_each_sheet():
    blanks = ods_row(ods_cell(copies=16_384), 1_048_000)
    sheet = [ods_row(ods_cell(b"a", 2), 2), blanks, ods_row(ods_cell(copies=2) + ods_cell(b"b"))]

    sheets = grids(ods(*sheet, b"</table:table><table:table>", *sheet))

    expected = {1: ["a", "a"], 2: ["a", "a"], 1_048_003: ["", "", "b"]}
    assert [each.rows for each in sheets] == [expected, expected]


@pytest.mark.parametrize(
    ("attributes", "inside", "text"),
    [
        ('table:formula="=1"', "", UNCOMPUTED),
        ('table:formula="=1" office:value-type="float"', "", UNCOMPUTED),
        (
            'table:formula="=X" office:value-type="float" office:value="0"',
            "<text:p>Err:502</text:p>",
            "#VALUE!",
        ),
        ('office:value-type="percentage" office:value="0.5"', "", "50%"),
        ('office:value-type="boolean" office:boolean-value="true"', "", "да"),
        ("", "<draw:rect><text:p>a</text:p></draw:rect><text:p>b<text:tab/>c</text:p>", "b\tc"),
    ],
)
def test_an_odd_cell_of_an_ods(attributes, inside, text):
    row = ods_row(f"<table:table-cell {attributes}>{inside}</table:table-cell>".encode())

    assert rows_of(ods(row)) == rows_of(ODS_START + row + ODS_END, "a.fods") == {1: [text]}


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "windows-1251"])
def test_the_xml_of_excel_2003_is_read(encoding):
    xml = sample("excel-2003.xml").decode().replace("UTF-8", encoding)

    shown, hidden = grids(xml.encode(encoding))

    assert shown.rows == {
        1: ["дом", "", "000123", "50,5%", "1234,5"],
        2: ["дом", "", "007", "000007"],
        5: ["31.12.2026", "да", "#DIV/0!", "45", UNCOMPUTED],
    }
    assert (shown.name, shown.is_hidden, hidden.is_hidden) == ("Счета", False, True)


def test_text_under_the_name_of_xls_is_read():
    assert rows_of("ЛС\tИмя\r\n007\tЯн\r\n".encode("cp1251")) == {
        1: ["ЛС", "Имя"],
        2: ["007", "Ян"],
    }


BINARY_LINK = b'<a><Relationship Id="1" Type="a/officeDocument" Target="xl/workbook.bin"/></a>'
UNREADABLE = {
    "html": (b"\xef\xbb\xbf<html><table><tr><td>007", "is a web page.*leading zeros"),
    "html in UTF-16": ("<TABLE><TR><TD>007".encode("utf-16"), "is a web page"),
    "xls password": (sample("password.xls"), "password"),
    "xlsx password": (sample("password.xlsx"), "password"),
    "ods password": (zipped({"META-INF/manifest.xml": b"<a><encryption-data/></a>"}), "password"),
    "xlsb": (zipped({"_rels/.rels": BINARY_LINK, "xl/workbook.bin": b""}), "save it as .xlsx"),
    "zip": (zipped({"a.csv": b"a;b"}), "not a workbook"),
    "odt": (zipped({"content.xml": b"<document/>"}), "not a workbook"),
}


@pytest.mark.parametrize("kind", UNREADABLE)
def test_a_file_that_cannot_be_read_is_told_what_it_is(kind):
    content, cause = UNREADABLE[kind]

    assert re.search(cause, refusal(content))


@pytest.mark.parametrize("name", [*WORKBOOKS, "excel-2003.xml"])
def test_a_file_that_is_cut_short_is_refused_or_has_lost_nothing(name):
    content = sample(name)
    whole, refused = grids(content), 0
    for length in range(8, len(content), len(content) // 25):
        try:
            assert grids(content[:length], "a.xlsx") == whole
        except SheetError as error:
            refused += "is damaged" in str(error)

    assert refused >= 24


@pytest.mark.parametrize("name", ["cells.xlsx", "cells.ods", "uncomputed.xls", "excel-2003.xml"])
def test_spoilt_bytes_raise_nothing_but_a_sheet_error_and_print_nothing(name, capfd):
    chance, refused = random.Random(1), 0
    for _ in range(40):
        content = bytearray(sample(name))
        for _ in range(8):
            content[chance.randrange(len(content))] = chance.randrange(256)
        try:
            grids(bytes(content), "a.xlsx")
        except SheetError:
            refused += 1

    assert refused
    assert capfd.readouterr() == ("", "")


NAMES = re.findall(
    r"\w+",
    "Иванов Ёлкин Ли Ян Ия Цой Ким Пак Юн Ус Оз Петрова Щукин Яшин Эрдниев Хачатурян Туров Рыс "
    "Сыч Чуб Юсуф Гаджиев Бабаева Абаев Жук Кац Шульц Туз Пётр Семён Нгуен ЛС УО РСО Газ Да Нет ",
)
LAYOUTS = [
    "{}",
    "Account number;Surname\r\n4001;{}\r\n",
    "25-12-2026;10-15-07;8600;900000000001;004001;{};;1126;1500,50\r\n=1;1500,50",
    "4001;12,5\r\n" * 30_000 + "4002;{}",
]


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-16"])
def test_one_name_is_enough_to_tell_the_encoding(encoding):
    texts = [form.format(name) for form in LAYOUTS[:3] for name in (*NAMES, *map(str.upper, NAMES))]

    for text in (*texts, LAYOUTS[3].format("Ян")):
        assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text", ["1;да", "1;нет", "1;00АА12", "1;12А", "1;12а", "1;1\u00a0234,5", "1;№ 5", "1;да…"]
)
def test_so_is_next_to_nothing_in_windows_1251(text):
    assert decoded(text.encode("cp1251")) == text


@pytest.mark.parametrize("header", ["ЛС;Дата;Сумма", "ПУ;Ресурс;Показание", "НОМЕР ЛС;ТИП ЛС;ФИО"])
def test_a_russian_header_tells_cp866(header):
    text = f"{header}\r\n1;20.12.2026;5"

    assert decoded(text.encode("cp866")) == text


def test_a_lone_name_in_cp866_is_read_rightly_or_refused():
    for name in (*NAMES, *map(str.upper, NAMES)):
        cell = decoded(LAYOUTS[1].format(name).encode("cp866")).split(";")[-1].strip()
        if cell != name:
            with pytest.raises(ValueError, match="wrong encoding"):
                cells.name(cell)


def test_the_mark_that_ends_a_dos_file_is_no_row():
    assert rows_of("1;Иванов\r\n\x1a".encode("cp866"), "a.txt") == {1: ["1", "Иванов"]}


@pytest.mark.parametrize("content", [b"\xef\xbb\xbf1;\xd0", b"\xff\xfe1\0;", b"%PDF\0"])
def test_what_is_not_text_is_refused(content):
    assert "is not text" in refusal(content, "a.csv")


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("name", ['ООО "ЛУЧ"', '"ЛУЧ" ООО', '"ЛУЧ', '"ЛУЧ"', "ЛИ, ЯН", "Д'АРК", ""])
def test_a_bank_s_registry_is_plain_rows(name, count):
    row = ["25-12-2026", "8600", "004001", name, 'ТВЕРЬ, ЖК "МИР", 1, 12', "1126", "1500,50"]
    rows = [*[row] * count, [f"={count}", "1500,50", "1485,49", "15,01"]]
    content = "".join(";".join(each) + "\r\n" for each in rows).encode("cp1251")

    assert list(rows_of(content, "a.txt").values()) == rows


@pytest.mark.parametrize(("name", "cause"), [("absent", "такого файла нет"), ("", "это папка")])
def test_the_system_s_errors_are_in_russian_too(tmp_path, name, cause):
    with pytest.raises(SheetError) as caught:
        files.opened(tmp_path / name)

    assert caught.value.text.render("ru").startswith(f"{tmp_path / name}: {cause}")


@pytest.mark.parametrize(
    ("code", "cause"), [(errno.EACCES, "нет доступа"), (errno.EIO, "ошибка при работе с файлом")]
)
def test_so_are_those_that_are_hard_to_bring_about(code, cause):
    text = files.system_error(OSError(code, os.strerror(code)))

    assert os.strerror(code) in str(text)
    assert text.render("ru").startswith(cause)
