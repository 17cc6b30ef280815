"""Rules 14, 15 and 16: keep others' fields, ask about lookalikes, and let exports earn trust."""

from dataclasses import replace

import pytest
from msgspec import structs

from gisrelay.domain.content import Content
from gisrelay.domain.matching import keeping, lookalikes, trust
from gisrelay.domain.matching.facts import Claims, Twin
from gisrelay.domain.matching.keeping import Write
from gisrelay.domain.matching.trust import HouseCount, KnownRow, Trust
from gisrelay.domain.record.events import (
    Basis,
    Deferred,
    Finding,
    Questioned,
    ReadExtended,
    ReadFailed,
)
from gisrelay.domain.record.state import Answers, Phase, ReadProgress
from tests.domain.facts import (
    EXPORT,
    JUST_NOW,
    LAGS_TO,
    Toy,
    accepted,
    export,
    item,
    record,
    row,
    subject,
)

MISSED = ReadFailed(1, EXPORT, missed=True)
FULL = row("a", number="7", area="1", phone="2")


@pytest.mark.parametrize(
    ("history", "cleared"),
    [
        pytest.param([], (), id="never sent"),
        pytest.param([(accepted(), "area")], ("area",), id="sent last time"),
        pytest.param([(accepted(basis=Basis.ADOPTION), "area")], (), id="only adopted"),
        pytest.param([(accepted(), "area"), (accepted(2), "phone")], ("phone",), id="given up"),
        pytest.param(
            [(accepted(), "area"), (accepted(2, at=JUST_NOW), "phone")],
            ("area", "phone"),
            id="given up too lately to show",
        ),
        pytest.param(
            [(accepted(), "area"), (accepted(2, amends=True), "phone")],
            ("area", "phone"),
            id="amended",
        ),
        pytest.param([(accepted(), "area"), (accepted(2, ends=True), "phone")], (), id="ended"),
    ],
)
def test_an_update_clears_only_the_fields_that_we_sent(history, cleared):
    sent = {each.number: Content({field: "1"}, {}) for each, field in history}
    about = subject(*(each for each, _ in history), item(len(history) + 1))

    writes = [Write(each, sent[each.number]) for each in keeping.earlier_writes(about, FULL)]
    ours = keeping.our_fields(about, writes, FULL, LAGS_TO)

    assert keeping.clearing(about, ours).cleared == cleared


@pytest.mark.parametrize(
    ("ours", "lost"),
    [(set(), ("payer",)), ({"payer.name"}, ("payer",)), ({"payer.name", "payer.id"}, ())],
)
def test_a_dropped_field_is_a_loss_unless_all_of_it_was_ours(ours, lost):
    theirs = row("a", payer={"name": "N", "id": "1"})

    assert keeping.lost_by_others(["payer"], ours, theirs) == lost


@pytest.mark.parametrize(
    ("state", "facts", "event"),
    [
        ({}, {}, None),
        ({}, {"lost": ["area"]}, Questioned(1, EXPORT, Finding.WITHHELD, fields=("area",))),
        ({"answers": Answers(given_up={"area"})}, {"lost": ["area"]}, None),
        ({}, {"repeated": ["a"], "parents": [record(accepted())]}, None),
        ({}, {"repeated": ["a"], "parents": [record(accepted(at=JUST_NOW))]}, Deferred(1, EXPORT)),
        ({}, {"repeated": ["unseen"]}, MISSED),
        (
            {"reads": ReadProgress(misses=2)},
            {"repeated": ["unseen"]},
            Questioned(1, EXPORT, Finding.WITHHELD),
        ),
        ({"answers": Answers(waived={Finding.WITHHELD})}, {"repeated": ["unseen"]}, None),
    ],
)
def test_an_item_that_could_take_something_from_gis_is_held_back(state, facts, event):
    assert keeping.hold_back(item(**state), export(FULL), **{"lost": ()} | facts) == event


@pytest.mark.parametrize(
    ("phase", "waits"),
    [(Phase.READING, False), (Phase.ASKING, False), (Phase.READY, True), (Phase.DOUBTED, True)],
)
def test_a_request_that_repeats_a_row_waits_for_a_change_past_its_snapshot(phase, waits):
    other = record(item(phase=phase))

    assert (keeping.first_in_the_way(record(item()), [other]) is other) is waits


PADDED, PAID = row("b", number="007"), row("p", amount="5")
PAYMENT = subject(data=PAID.data)


@pytest.mark.parametrize(
    ("about", "theirs", "claims", "is_asked"),
    [
        pytest.param(subject(), PADDED, Claims(), True, id="nearly the key"),
        pytest.param(subject(), row("b", number="8"), Claims(), False, id="another key"),
        pytest.param(subject(), replace(PADDED, closed=True), Claims(), False, id="closed"),
        pytest.param(subject(), PADDED, Claims({"b": "x"}), False, id="another's row"),
        pytest.param(subject(), PADDED, Claims(keys={"007"}), False, id="another's key"),
        pytest.param(
            subject(item(answers=Answers(distinct={"b"}))), PADDED, Claims(), False, id="answered"
        ),
        pytest.param(PAYMENT, PAID, Claims(), True, id="no key, equal content"),
        pytest.param(PAYMENT, row("p", amount="6"), Claims(), False, id="no key, other content"),
    ],
)
def test_a_lookalike_is_an_unclaimed_row_that_may_be_the_same(about, theirs, claims, is_asked):
    near = export(theirs).rows.near(about.ours)

    assert lookalikes.among(about, near, claims) == [theirs] * is_asked


@pytest.mark.parametrize(
    ("twins", "asked"),
    [
        ([], ["p", "q"]),
        ([Twin(PAID.view)], ["p", "q"]),
        ([Twin(PAID.view), Twin(PAID.view)], []),
        ([Twin(PAID.view), Twin("another amount")], ["p", "q"]),
        ([Twin(PAID.view, saw=("p",))], ["p"]),
    ],
)
def test_each_equal_record_on_its_way_explains_one_new_row(twins, asked):
    left = lookalikes.not_made_by(twins, PAYMENT.ours, [PAID, replace(PAID, gis_id="q")])

    assert [each.gis_id for each in left] == asked


HELD = record(accepted())


@pytest.mark.parametrize(
    ("known", "rows", "is_missing"),
    [
        pytest.param(KnownRow(HELD), [], True, id="held long since"),
        pytest.param(KnownRow(record(accepted(), item(2))), [], True, id="with an unsent change"),
        pytest.param(KnownRow(HELD), [FULL], False, id="shown"),
        pytest.param(KnownRow(HELD, is_closed=True), [], False, id="closed"),
        pytest.param(KnownRow(record(accepted(ends=True))), [], False, id="ended"),
        pytest.param(KnownRow(record(accepted(at=JUST_NOW))), [], False, id="too new"),
        pytest.param(KnownRow(record(accepted(basis=Basis.OPERATOR))), [], False, id="hearsay"),
        pytest.param(KnownRow(structs.replace(HELD, unconfirmed=True)), [], False, id="restored"),
        pytest.param(KnownRow(structs.replace(HELD, erased=True)), [], False, id="erased"),
        pytest.param(
            KnownRow(record(accepted(), item(2, phase=Phase.IN_FLIGHT))), [], False, id="changing"
        ),
    ],
)
def test_an_export_is_blamed_only_for_a_row_that_gis_surely_holds(known, rows, is_missing):
    assert trust.is_missing(known, export(*rows)) is is_missing


@pytest.mark.parametrize(
    ("shown", "missing", "lacks_most"), [(0, 0, False), (0, 1, True), (3, 2, False), (2, 2, True)]
)
def test_a_snapshot_may_lack_fewer_than_half_of_a_house(shown, missing, lacks_most):
    assert HouseCount(shown, missing).lacks_most is lacks_most


@pytest.mark.parametrize(
    ("may_hide", "rows", "house", "neighbours", "deserved"),
    [
        (False, [], HouseCount(), [], Trust.EARNED),
        (False, [], HouseCount(99, 1), [], Trust.LOST),
        (False, [], HouseCount(), [KnownRow(HELD)], Trust.LOST),
        (True, [PAID], HouseCount(), [], Trust.UNTESTED),
        (True, [replace(PAID, reported_by_us=True)], HouseCount(), [], Trust.EARNED),
    ],
)
def test_a_read_back_may_lack_no_known_row(may_hide, rows, house, neighbours, deserved):
    recipe = Toy(export_may_hide_ours=may_hide)

    assert trust.deserved(recipe, export(*rows), house, neighbours) is deserved


@pytest.mark.parametrize(
    ("deserved", "witness", "misses", "outcome"),
    [
        (Trust.EARNED, None, 0, Finding.NOTHING),
        (Trust.UNTESTED, HELD, 0, ReadExtended(1, EXPORT, HELD.id)),
        (Trust.UNTESTED, None, 0, MISSED),
        (Trust.LOST, HELD, 2, MISSED),
        (Trust.LOST, None, 3, Finding.NOT_COVERED),
    ],
)
def test_an_absence_counts_only_once_trust_is_earned(deserved, witness, misses, outcome):
    doubted = item(reads=ReadProgress(misses=misses))

    assert trust.on_absence(doubted, export(), deserved, witness) == outcome


@pytest.mark.parametrize(
    ("rows", "witness", "for_snapshot", "for_read_back"),
    [
        ([FULL], HELD, ReadExtended(1, EXPORT, vouched=True), Finding.NOTHING),
        ([], record(accepted(at=JUST_NOW)), ReadFailed(1, EXPORT), ReadFailed(1, EXPORT)),
        ([], HELD, MISSED, MISSED),
    ],
)
def test_an_export_that_shows_the_witness_vouches(rows, witness, for_snapshot, for_read_back):
    assert trust.after_witness_for_snapshot(item(), export(*rows), witness) == for_snapshot
    assert trust.after_witness_for_read_back(item(), export(*rows), witness) == for_read_back
