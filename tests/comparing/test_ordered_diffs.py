"""A diff that is ordered from a worker."""

import re
from io import BytesIO

import pytest
from openpyxl import load_workbook

from gisrelay import InvalidRecordError, NotFoundError
from gisrelay.application.comparing import comparison_steps
from gisrelay.domain.recipes.billing import bills, debts
from gisrelay.domain.recipes.housing import accounts as accounts_recipe
from gisrelay.domain.recipes.housing import houses
from gisrelay.domain.recipes.housing.accounts import Accounts
from gisrelay.domain.recipes.metering import meters, readings
from gisrelay.field_labels import field_label, field_value
from tests.comparing.support import edit, fields, retype, settle, states
from tests.month.support import M, given
from tests.support import (
    DAY,
    HOUR,
    HOUSE,
    IMPORT,
    ORG,
    OTHER_HOUSE,
    OTHER_ORG,
    account,
    accounts,
    deliver,
    sql,
    submit,
)


def order(box, operation=IMPORT, **options):
    return box.relay.org(ORG).order_diff(operation, **options)


def compared(box, operation=IMPORT, **options):
    ordered = order(box, operation, **options)
    box.relay.run_until_idle()
    return ordered.result()


def reasons(found):
    return {gap.house or gap.key: gap.reason.code for gap in found.gaps}


def stored(box):
    """All that comparisons keep of GIS's rows."""
    tables = (
        "line FROM comparison_lines",
        "part FROM comparison_parts",
        "content FROM vault WHERE kind = 'page'",
    )
    return b" ".join(row for each in tables for (row,) in sql(box.relay, f"SELECT {each}"))


@pytest.fixture
def box(box):
    deliver(box.relay, *accounts(3), account(7, house=OTHER_HOUSE))
    settle(box)
    return box


def test_in_many_steps_it_finds_what_diff_finds_and_sends_nothing(box, monkeypatch):
    monkeypatch.setattr(comparison_steps, "_RECORDS_PER_PLANNING_STEP", 2)
    monkeypatch.setattr(comparison_steps, "RECORDS_PER_PORTION", 2)
    edit(box, 2, TotalSquare=99)
    box.type_in(account(50))
    box.type_in(account("0060"))
    box.relay.operator("anna").pause(operation=IMPORT)
    submit(box.relay, account(60), account(70))
    imports = len(box.gis.sends(IMPORT))

    found = compared(box)

    assert states(found) == {
        **dict.fromkeys("137", "same"),
        "2": "differs",
        "50": "only-gis",
        "60": "probably-same",
        "70": "only-ours",
    }
    assert len(box.gis.sends(IMPORT)) == imports
    assert sql(box.relay, "SELECT 1 FROM exports WHERE purpose = 'survey' AND kept = 1") == []
    assert set(found.lines) == set(box.relay.org(ORG).diff(IMPORT).lines)
    assert box.relay.audit.verify().ok


def test_a_month_of_each_kind_is_compared_and_its_fields_have_russian_labels(make_box):
    box = make_box()
    entries = [M.building(), *M.household("1")]
    given(box, *entries)
    settle(box)
    retype(box.gis.held("bill")[0], "TotalPayable", "1.00")

    for operation in dict.fromkeys(each.operation for each in entries):
        by_month = box.relay.ports.recipes.get(operation).by_month
        asked = {"house": HOUSE, "period": f"{M.year}-{M.month}" if by_month else None}
        found = compared(box, operation, **asked)
        assert found.lines
        assert set(found.lines) == set(box.relay.org(ORG).diff(operation, **asked).lines)
        if not found.is_clean:
            found.write(file := BytesIO())

    (row,) = list(load_workbook(file)["Сверка"].values)[1:]
    assert row[5].endswith("К оплате")


@pytest.mark.parametrize(
    ("field", "label"),
    [
        ("PayerInfo.Ind.Surname", "Плательщик / Физическое лицо / Фамилия"),
        ("ChargeInfo[45.5].HousingService.Rate", "Начисление [45.5] / Тариф"),
        ("closed", "Закрыта, в архиве или отозвана"),
        ("OfAHost", "OfAHost"),
    ],
)
def test_a_field_s_label(field, label):
    assert field_label(field, "ru") == label
    assert field_value(field, "true", "ru") == "да"


@pytest.mark.parametrize("recipe", [houses, accounts_recipe, meters, readings, bills, debts])
def test_every_compared_field_has_a_label(recipe):
    def paths(shape, prefix=""):
        for name, inner in shape.items():
            yield from (
                paths(inner, f"{prefix}{name}.") if isinstance(inner, dict) else [prefix + name]
            )

    labels = {field_label(path, "ru") for path in paths(recipe.COMPARED)}

    assert [each for each in labels if re.search("[A-Za-z]", each)] == []


def test_a_record_is_compared_as_it_is_when_gis_answers(box):
    box.relay.operator("anna").pause(operation=Accounts.export)
    ordered = order(box, house=HOUSE)
    box.run_for(HOUR)
    assert ordered.result() is None

    box.relay.operator("anna").pause(operation=IMPORT)
    submit(box.relay, account(1, TotalSquare=77))
    box.relay.operator("anna").resume(operation=Accounts.export)
    box.run_for(HOUR)

    (line,) = (each for each in ordered.result().lines if each.fields)
    assert (line.key, fields(line.fields)["TotalSquare"][0]) == ("1", "77")


def test_a_house_that_gis_denies_is_a_gap_and_leaves_no_pause(box):
    box.gis.deny(ORG, OTHER_HOUSE)

    found = compared(box)

    assert states(found) == dict.fromkeys("123", "same")
    assert reasons(found) == {OTHER_HOUSE: "drift.export_denied"}
    box.run_for(HOUR)
    assert not box.relay.summary().paused


def test_one_that_is_stopped_names_what_it_lacks(box):
    box.relay.operator("anna").pause(house=HOUSE)
    ordered = order(box)
    box.relay.run_until_idle()

    ordered.stop()

    assert states(ordered.result()) == {"7": "same"}
    assert reasons(ordered.result()) == {HOUSE: "drift.stopped"}


def test_a_recipe_that_raises_makes_a_gap_and_stops_no_worker(box, monkeypatch):
    monkeypatch.setattr(Accounts, "survey", lambda *_: 1 / 0)

    found = compared(box, house=HOUSE)

    assert "ZeroDivisionError" in str(found.gaps[0].reason)


def test_an_order_is_taken_up_while_under_way_or_by_its_token(box):
    first = order(box, once="form 1")
    assert order(box).id == first.id != order(box, house=HOUSE).id
    box.relay.run_until_idle()

    assert order(box, once="form 1").id == first.id != order(box).id
    with pytest.raises(NotFoundError):
        box.relay.org(OTHER_ORG).ordered_diff(first.id)
    with pytest.raises(InvalidRecordError, match="does not go by months"):
        order(box, period="2026-12")


def test_erasure_clears_it_and_later_ones_keep_nothing_of_that_row(make_box, database):
    box = make_box(database=database)
    deliver(box.relay, account(770077), account(1), account(2, house=OTHER_HOUSE))
    settle(box)
    edit(box, 770077, TotalSquare="91.25")
    ended = order(box, house=HOUSE)
    box.relay.run_until_idle()
    assert states(ended.result())["770077"] == "differs"
    box.relay.operator("anna").pause(house=OTHER_HOUSE)
    under_way = order(box)
    box.relay.run_until_idle()
    assert stored(box).count(b"91.25") > 1

    box.relay.operator("anna").erase("770077")

    assert stored(box) == b""
    with pytest.raises(NotFoundError, match="erasure"):
        ended.result()
    box.relay.operator("anna").resume()
    box.run_for(HOUR)
    assert sorted(states(under_way.result()).values()) == ["only-gis", "same", "same"]
    assert b"770077" not in stored(box)


def test_it_expires_whether_or_not_it_has_ended(box):
    box.type_in(account(50))
    ended = order(box, house=HOUSE)
    box.relay.operator("anna").pause(house=OTHER_HOUSE)
    held = order(box)
    box.relay.run_until_idle()
    box.advance(6 * DAY)
    assert (states(ended.result())["50"], held.result()) == ("only-gis", None)

    box.advance(2 * DAY)
    box.relay.run_until_idle()

    for each in (ended, held):
        with pytest.raises(NotFoundError):
            each.result()
    assert (stored(box), sql(box.relay, "SELECT 1 FROM comparisons")) == (b"", [])
