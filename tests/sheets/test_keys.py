"""Two different things whose rows come to have one key do not replace each other."""

import pytest

from tests.month.support import given, parents
from tests.sheets.support import READINGS, news, submit, text_file
from tests.support import HOUSE, OTHER_HOUSE

HEADER = ["Номер ЛС", "Тип ЛС", "ФИАС дома", "Ключ"]
FIRST = ["1", "УО", HOUSE]
METERS = ["Ключ ПУ", "Показание", "Дата", "Ключ"]


@pytest.fixture
def send(box, tmp_path):
    return lambda *rows: submit(box, text_file(tmp_path, [HEADER, *rows]))


@pytest.mark.parametrize("is_delivered", [False, True])
@pytest.mark.parametrize(
    ("namesake", "cause"), [(["1", "КР", HOUSE], "типа"), (["1", "УО", OTHER_HOUSE], "в доме")]
)
def test_an_account_is_replaced_by_a_namesake_only_when_told(
    box, send, is_delivered, namesake, cause
):
    assert [each.number for each in send(FIRST, namesake).refused] == [3]
    if is_delivered:
        box.relay.run_until_idle()

    (refused,) = send(namesake).refused

    assert cause in refused.error.text.render("ru")
    assert news(send([*namesake, "1"])) == [True]


def test_a_key_of_its_own_keeps_both_types(box, send):
    send(FIRST, ["1", "КР", HOUSE, "1-КР"])
    box.relay.run_until_idle()

    assert len(box.gis.accounts()) == 2


def test_a_rejected_row_may_be_mended_to_another_house(box, send):
    box.fault("reject-item")
    send(FIRST)
    box.relay.run_until_idle()

    assert news(send(["1", "УО", OTHER_HOUSE])) == [True]


def test_an_older_reading_replaces_a_newer_only_when_told(box, tmp_path):
    given(box, *parents("1", up_to="reading"))
    older, newer = ["meter 1", "10", "01.10.2026"], ["meter 1", "15", "25.10.2026"]

    done = submit(box, text_file(tmp_path, [METERS, newer, older]), READINGS)

    (kept,), (refused,) = done.items, done.refused
    assert f"впишите {kept.key} в столбец" in refused.error.text.render("ru")
    assert news(submit(box, text_file(tmp_path, [METERS, [*older, kept.key]]), READINGS)) == [True]


def test_a_month_s_readings_in_order_can_be_submitted_again_and_the_last_mended(box, tmp_path):
    given(box, *parents("1", up_to="reading"))
    rows = [METERS, *(["meter 1", day, f"{day}.10.2026"] for day in range(1, 13))]
    mended = [*rows[:-1], ["meter 1", 99, "12.10.2026"]]

    counts = [
        sum(news(submit(box, text_file(tmp_path, r), READINGS))) for r in (rows, rows, mended)
    ]

    assert counts == [12, 0, 1]


def test_a_number_that_is_another_account_s_key_is_refused(send):
    send(["5550", "УО", HOUSE, "1"])

    (refused,) = send(FIRST).refused

    assert "ключом счёта 5550" in refused.error.text.render("ru")


def test_a_rejected_row_does_not_give_way_to_its_neighbour(box, send):
    box.fault("reject-item")
    rows = FIRST, ["1", "КР", HOUSE]
    send(*rows)
    box.relay.run_until_idle()

    assert [each.number for each in send(*rows).refused] == [3]


def test_a_namesake_is_not_taken_for_adopted(box, tmp_path):
    path = text_file(tmp_path, [HEADER, FIRST, ["1", "КР", HOUSE]])

    assert [each.number for each in submit(box, path, adopt=True).refused] == [3]
