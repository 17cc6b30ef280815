"""The reason column is in its reader's language."""

import re

import pytest

from gisrelay.application.typed_vault import TypedVault
from gisrelay.domain.catalogue import CommonPhrase, LinkPhrase
from gisrelay.domain.values import GisError, own_error
from tests.sheets.support import ACCOUNTS, HEADER, READINGS, ROWS, cells_of, submit, text_file
from tests.support import HOUSE, PREMISES

ACCOUNT = dict(zip(HEADER, ROWS[0], strict=True))
READING = {"ПУ": "1", "ФИАС": HOUSE, "Ресурс": "ХВС", "Показание": "1", "Дата": "20.12.2026"}
MISTAKES = {
    ACCOUNTS: [
        ACCOUNT | mistake
        for mistake in (
            {"Имя": ""},
            {"Имя": "0"},
            {"Имя": "NULL"},
            {"Имя": "#ФОРМУЛА!"},
            {"ФИАС дома": ""},
            {"ФИАС дома": "1"},
            {"ФИАС дома": "{дом}"},
            {"Номер ЛС": "1" * 31},
            {"Общая площадь": "1,23456"},
            {"Общая площадь": "1" * 12},
            {"Общая площадь": "1.234"},
            {"Площадь": "7"},
            {"Доля, %": "150"},
            {"Проживающих": "2,5"},
            {"СНИЛС": "123"},
            {"Срок": "31.12.2026 25:00"},
            {"Операция": "Закрыть"},
            {"Ключ помещения": "1", "GUID помещения": PREMISES},
            {"": "лишнее"},
        )
    ],
    READINGS: [READING | {"Т2": "1"}, READING | {"Показание": "1,123456789"}],
}


@pytest.mark.parametrize("language", ["ru", "en"])
@pytest.mark.parametrize("operation", MISTAKES)
def test_each_common_mistake_is_told_in_that_language(box, tmp_path, operation, language):
    header = list(dict.fromkeys(heading for row in MISTAKES[operation] for heading in row))
    rows = [[row.get(heading, "") for heading in header] for row in MISTAKES[operation]]
    done = submit(box, text_file(tmp_path, [header, *rows]), operation)

    with (tmp_path / "out.csv").open("wb") as file:
        done.write_refused(file, kind="csv", language=language)

    reasons = [row[-1] for row in cells_of(tmp_path / "out.csv")[1:]]
    in_english = [each for each in reasons if re.search(r"\b[a-z]{2,} [a-zA-Z]+\b", each)]
    assert len(reasons) == len(rows)
    assert in_english == (reasons if language == "en" else [])


class Pieces(list):
    """A vault in memory."""

    def put(self, _stream, _kind, content):
        self.append(content)
        return str(len(self))

    def decoded(self, ref, decode):
        return decode(self[int(ref) - 1])


def test_so_is_a_stored_error_of_our_own():
    vault = TypedVault(Pieces())
    text = CommonPhrase.AT_FIELD(field="data.Code", cause=LinkPhrase.BOOK_NOT_GIVEN(book=2))

    (error,) = vault.errors(vault.put_errors("stream", [own_error(text)]))

    assert error == GisError("gisrelay", "data.Code: GIS does not give book 2")
    assert error.render("ru") == "data.Code: ГИС не отдаёт справочник 2"


def test_an_error_of_gis_s_is_stored_as_its_code_and_text_alone():
    TypedVault(pieces := Pieces()).put_errors("stream", [GisError("INT002000", "text")])

    assert pieces == [b'[{"code":"INT002000","text":"text"}]']


@pytest.mark.parametrize("more", [b"", b',"own_text":{"code":"link.renamed_since"}'])
def test_an_error_that_is_stored_without_a_known_code_stays_english(more):
    vault = TypedVault(Pieces([b'[{"code":"gisrelay","text":"it failed"%b}]' % more]))

    assert [each.render("ru") for each in vault.errors("1")] == ["it failed"]
