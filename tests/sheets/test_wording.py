"""The reason column is in its reader's language."""

import re

import pytest

from gisrelay.domain.catalogue import DeliveryPhrase
from gisrelay.sheets.wording import worded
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


def test_so_is_a_rejection_of_our_own():
    causes = [each() for each in DeliveryPhrase][:5]

    assert [each for each in causes if worded(text := str(each), "ru") == text] == []


def test_a_record_s_field_before_the_cause_does_not_hide_it():
    assert worded("data.Meter: GIS does not give book 2", "ru") == "ГИС не отдаёт справочник 2"
