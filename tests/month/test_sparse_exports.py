"""GIS's exports may leave out what the fake's have."""

import pytest

from gisrelay.domain.content import Content
from gisrelay.domain.matching.findings import compared
from gisrelay.domain.recipes.billing.debts import DebtAnswers
from gisrelay.domain.recipes.recipe import Asked
from gisrelay.domain.record.events import Finding
from gisrelay.simulations.fake_gis.kinds import reading_export
from gisrelay.simulations.month import READINGS
from tests.month.support import M, altered, given, parents
from tests.support import ORG, made_up, standing


@pytest.fixture
def box(make_box, newest, monkeypatch):
    pick = reading_export.pick
    monkeypatch.setattr(
        reading_export, "pick", lambda held, names: [] if names == "Period" else pick(held, names)
    )
    box = make_box(schemas=newest)
    given(box, *parents("1", up_to="reading"))
    return box


def late_reading(month):
    entry = altered(M.reading("1", 5), key=f"reading {month}")
    value = entry.record["data"]["OneRateDeviceValue"]["CurrentValue"][0]
    value.update(DateValue="2026-12-02", Period={"Year": 2026, "Month": month})
    return entry


def test_a_reading_that_is_dated_after_its_period_is_found_by_its_date(box):
    given(box, M.reading("1"))
    box.fault("crash", on=READINGS, stored=1, codes=("SRV999999",))

    (item,) = given(box, late_reading(11))

    assert standing(item) == ("accepted", "read-back")


def test_another_period_s_equal_reading_of_that_day_is_not_taken_for_it(box):
    given(box, late_reading(10))

    (item,) = given(box, late_reading(11))

    assert standing(item) == ("accepted", "result")


def test_an_answer_that_the_export_withholds_is_neither_unreadable_nor_proven():
    recipe, request = DebtAnswers(), {"subrequestGUID": made_up(1)}
    answer = {"actionType": "Send", "responseData": {"hasDebt": "true"}}
    ours = recipe.ours(Content(request | answer, {}))
    exported = [("subrequestData", request | {"responseStatus": "Sent"})]

    (row,) = recipe.holdings(exported, Asked(ORG, "", {})).matching(ours, ours.gis_id)

    assert compared(ours, row.seen_by(ours)) is Finding.OURS_IN_PART
