import re

import openpyxl
import pytest

from gisrelay.operations import load_registry
from gisrelay.sheets.tables import tables_in
from gisrelay.simulations.fake_gis import DEMO_SCHEMAS, FakeGis, serve
from tests.cli.conftest import Office
from tests.sheets.support import ACCOUNTS, CLEAN, HEADER, ROWS, cells_of, text_file
from tests.support import HOUSE, ORG, made_up


def test_refused_and_rejected_rows_come_back_in_files(run, tmp_path):
    bad = ["7", "ЛС УО", HOUSE, "много", "", ""]
    path = text_file(tmp_path, [[*HEADER, "Тел"], *ROWS, [*bad, "112"]])
    gis = FakeGis(DEMO_SCHEMAS)
    gis.script("reject-item", account="0041")
    with serve(gis) as url:
        Office(tmp_path, None).configure(url)
        with (tmp_path / "gisrelay.toml").open("a", encoding="utf-8") as settings:
            settings.write('\n[sheets]\nignore = ["Тел"]')
        said = run("submit", ACCOUNTS, path, "--org", ORG, "--refused", "refused.xlsx", code=1)
        run("run", "--until-idle")

    problem = "Общая площадь: must be a number such as 45,5, not 'много'"
    assert f"in.csv, row 4: {problem}" in said
    in_russian = "Общая площадь: нужно число, например 45,5, а не 'много'"
    assert cells_of(tmp_path / "refused.xlsx")[1:] == [[*bad, "112", in_russian]]
    said = run("rejected", "rejected.csv")
    assert "1 rejected rows" in said
    assert "leading zeros" in said
    assert cells_of(tmp_path / "rejected.csv")[1][:6] == ROWS[0]
    assert "exists" in run("rejected", "rejected.csv", code=1)


def test_a_file_that_cannot_be_read_leaves_no_file_of_refusals(run, tmp_path):
    run("submit", ACCOUNTS, text_file(tmp_path, ROWS), "--refused", "refused.csv", code=1)

    assert not (tmp_path / "refused.csv").exists()


def test_nor_does_one_with_no_bad_row(run, tmp_path):
    run("submit", ACCOUNTS, text_file(tmp_path, CLEAN), "--org", ORG, "--refused", "refused.csv")

    assert not (tmp_path / "refused.csv").exists()


def test_a_file_with_no_organisation_is_told_so_once(run, tmp_path):
    (line,) = run("submit", ACCOUNTS, text_file(tmp_path, CLEAN), code=1).splitlines()

    assert "in.csv: names no organisation; give its orgPPAGUID as --org" in line


@pytest.mark.parametrize("kind", [each.name for each in tables_in(load_registry()).values()])
@pytest.mark.parametrize(("name", "language"), [("blank.xlsx", "ru"), ("blank.csv", "en")])
def test_a_template_s_sample_is_not_sent(run, tmp_path, kind, name, language):
    run("template", kind, name, "--language", language)

    read_as, sample, empty, counts = run("submit", name).splitlines()

    assert read_as.endswith(f"({kind})")
    assert "taken for the template's sample" in sample
    assert "no rows to send" in empty
    assert counts == "0 new, 0 unchanged, 0 refused"
    if name.endswith("xlsx"):
        assert openpyxl.load_workbook(name).active.column_dimensions["A"].number_format == "@"


METERS = [
    ["Ключ ПУ", "Номер ПУ в ГИС ЖКХ", "GUID ПУ", "Ресурс", "Показание", "Дата"],
    ["вода 1", "", "", "ХВС", "1,5", "20.12.2026"],
    ["", "00АВ7", "", "Электроэнергия", "2", "20.12.2026"],
    ["", "", made_up(7), "Газ", "3", "20.12.2026"],
]


@pytest.mark.parametrize("rows", [CLEAN, METERS])
def test_the_demo_takes_a_spreadsheet_of_either_kind(run, tmp_path, rows):
    said = run("demo", text_file(tmp_path, rows, encoding="cp1251"))

    assert f"{len(rows) - 1} reported truly" in said


def test_diff_and_a_mistyped_kind_speak_russian(run, tmp_path):
    path, in_russian = text_file(tmp_path, CLEAN), ("--org", ORG, "--language", "ru")
    with serve(FakeGis(DEMO_SCHEMAS)) as url:
        Office(tmp_path, None).configure(url)
        said = run("diff", "accounts", path, *in_russian, code=1)

    assert "только у нас: 2" in said
    assert not re.search("[a-zA-Z]", said.replace(HOUSE, ""))
    for command in ("submit", "diff"):
        assert "нет вида записей" in run(command, "acounts", path, *in_russian, code=1)


@pytest.mark.parametrize("kind", [each.name for each in tables_in(load_registry()).values()])
def test_nor_is_a_sample_sent_once_its_address_is_removed(run, tmp_path, kind):
    run("template", kind, "blank.csv")
    rows = cells_of(tmp_path / "blank.csv")
    at = rows[0].index("Адрес дома")
    path = text_file(tmp_path, [row[:at] + row[at + 1 :] for row in rows])

    assert run("submit", path, "--org", ORG, "--house", HOUSE).endswith(
        "0 new, 0 unchanged, 0 refused\n"
    )
