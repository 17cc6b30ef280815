"""An accepted record that comes again is known by a digest of its input, and is not validated."""

from contextlib import suppress
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gisrelay import ActionError, NotFoundError
from gisrelay.api import digests
from gisrelay.api.limited import limited
from gisrelay.application.intake import unchanged, validation
from gisrelay.application.operator import operator_commands
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import write_unit
from gisrelay.domain.intake.duplicate_lines import ITEMS_COMPARED
from gisrelay.domain.org_limit import OrgLimit
from gisrelay.domain.recipes.housing.accounts import Accounts
from gisrelay.simulations.fake_gis.faults import IMPORT
from gisrelay.simulations.sandbox import Sandbox
from tests.month.support import M, altered, parents, send
from tests.support import ORG, OTHER_ORG, account, accounts, areas_held, deliver, sql, submit


@pytest.fixture
def validated(monkeypatch):
    """The keys of the records that have been validated."""
    keys, check = [], validation.check

    def noting(ports, layout, record, *rest, **options):
        keys.append(record["key"])
        return check(ports, layout, record, *rest, **options)

    monkeypatch.setattr(validation, "check", noting)
    return keys


def area(value, **top):
    return account(1, TotalSquare=value) | top


def receipts(items):
    return [(item.key, item.number, item.new) for item in items]


def test_only_what_has_changed_is_validated(make_box, database, validated):
    box = make_box(database=database)
    deliver(box.relay, *accounts(3))
    validated.clear()
    reordered = dict(reversed(account(3).items()))

    items = submit(box.relay, account(1), account(2, TotalSquare="7"), reordered, account(4))

    assert receipts(items) == [("1", 1, False), ("2", 2, True), ("3", 1, False), ("4", 1, True)]
    assert validated == ["2", "4"]
    assert items[0].outcome().status == "accepted"


def test_a_spreadsheet_s_rows_are_not_validated_again(box, tmp_path, validated):
    file = tmp_path / "accounts.csv"
    file.write_text(f"AccountNumber,FIASHouseGuid,Тип лицевого счета\n1,{M.house},УО\n", "utf-8")
    box.relay.submit_file(IMPORT, file, org=ORG)
    box.relay.run_until_idle()
    validated.clear()

    done = box.relay.submit_file(IMPORT, file, org=ORG)

    assert ([item.new for item in done.items], validated) == ([False], [])


def test_a_rebuild_keeps_the_digest_and_verify_checks_it(box, validated):
    deliver(box.relay, account(1))
    sql(box.relay, "UPDATE records SET input_digest = 'other'")
    assert not box.relay.audit.verify().ok

    box.relay.audit.rebuild()
    submit(box.relay, account(1))

    assert (box.relay.audit.verify().ok, validated) == (True, ["1"])


def test_forcing_mends_damaged_content_and_keeps_the_shortcut(box, validated):
    deliver(box.relay, account(1), account(2))
    damage = """UPDATE vault SET content = :junk WHERE kind = 'content'
                AND stream = (SELECT record FROM records WHERE key = '1')"""
    sql(box.relay, damage, junk=b"{}")

    forced = box.relay.submit_many(IMPORT, accounts(2), force=True).items
    box.relay.run_until_idle()
    validated.clear()

    assert [item.outcome().status for item in forced] == ["accepted"] * 2
    assert receipts(submit(box.relay, *accounts(2))) == [("1", 2, False), ("2", 2, False)]
    assert (validated, len(box.gis.accounts())) == ([], 2)


@pytest.mark.parametrize("value", [Decimal("2026"), date(2026, 1, 1)])
def test_a_value_of_another_type_is_not_taken_for_its_text(box, value):
    deliver(box.relay, account(1, AccountNumber=str(value)))

    (refusal,) = box.relay.submit_many(IMPORT, [account(1, AccountNumber=value)]).refused

    assert "data.AccountNumber" in str(refusal.error)


def test_a_host_may_fill_one_mapping_again_and_again(box):
    def reused(record):
        for number in "123":
            record["key"] = record["data"]["AccountNumber"] = record["data"]["TotalSquare"] = number
            yield record

    box.relay.submit_many(IMPORT, reused(account(0)))
    box.relay.run_until_idle()

    assert sorted(each.number for each in box.gis.accounts()) == ["1", "2", "3"]


def test_a_limited_user_learns_nothing_of_another_organisation_s_record(box):
    deliver(box.relay, account(1))

    done = limited(box.relay, OrgLimit.of([OTHER_ORG])).submit_many(IMPORT, [account(1)])

    assert (done.items, [each.error.problems[0].field for each in done.refused]) == ([], ["org"])


class HostAccounts(Accounts):
    pass


@pytest.mark.parametrize("change", ["versions", "release", "recipe"])
def test_other_rules_validate_the_record_again(make_box, tmp_path, monkeypatch, validated, change):
    same = {"database": tmp_path / "relay.db"}
    same |= {"recipes": [HostAccounts()]} if change == "recipe" else {}  # its code may have changed
    deliver(make_box(**same).relay, account(1))
    if change == "release":
        monkeypatch.setattr(digests, "_own_version", lambda: "99")
    versions = {"exportHouseData": "99.0.0.0"} if change == "versions" else {}

    items = submit(make_box(**same, gis={"versions": versions}).relay, account(1))

    assert (receipts(items), validated) == ([("1", 1, False)], ["1", "1"])


def test_a_later_line_follows_another_writer_that_came_after_the_look_up(box, monkeypatch):
    deliver(box.relay, area(1))
    find = unchanged.find

    def then_another_writer(ports, lines):
        monkeypatch.undo()
        found = find(ports, lines)
        deliver(box.relay, area(2))
        return found

    monkeypatch.setattr(unchanged, "find", then_another_writer)
    items = deliver(box.relay, area(1), area(1))

    assert receipts(items) == [("1", 1, False), ("1", 3, True)]
    assert areas_held(box.gis) == ["1"]


# Each step of a history is a list of lines for one input, or an action on every record.
A, B = M.account("1", TotalSquare=1), M.account("1", TotalSquare=2)
DUE, RIVAL = altered(A, due="2027-01-01"), altered(A, key="rival")
METER, ENDING, SUCCESSOR = M.meter("1"), M.archiving("1"), M.meter("1", MeteringDeviceNumber="N")
# The job ends as it began, further back than a record with no ending is compared.
EDITS = [M.meter("1", MeteringDeviceModel=str(n)) for n in range(ITEMS_COMPARED)]
LONG_JOB = [ENDING, *EDITS, altered(METER, due="2027-01-01")]
ACTIONS = ("deliver", "reject", "force", "retry", "cancel", "repair", "erase", "back up", "restore")
STEPS = st.one_of(
    st.lists(st.sampled_from([A, A, B, DUE, RIVAL]), min_size=1, max_size=3),
    st.lists(st.sampled_from([METER, ENDING, SUCCESSOR]), min_size=1, max_size=3),
    st.just("deliver"),
    st.sampled_from(ACTIONS),
)


def repair(box, entry):
    """Send the accepted version again, as an operator does with one that has drifted."""
    with suppress(ActionError), write_unit(box.relay.ports) as uow:
        if stream := uow.tx.records.find(ORG, entry.operation, entry.record["key"]):
            operator_commands.repair(uow, uow.record(stream), Note("anna"), is_forced=True)


def play(box, steps):
    """Return the results of a history's inputs, and then the log."""
    send(box, *parents("1", up_to="account"), A, METER)
    results, backup = [], box.back_up()
    for step in [*steps, [A], [METER]]:
        if step in ("deliver", "reject"):
            if step == "reject":
                box.fault("reject-item", times=None)
            box.relay.run_until_idle()
            box.heal()
        elif step == "back up":
            backup = box.back_up()
        elif step == "restore":
            box.restore(backup)
            box.relay.run_until_idle()
            box.relay.operator("anna").resume()
            box.relay.run_until_idle()
        elif step == "force":
            box.relay.submit_many(A.operation, [A.record], force=True)
        elif step == "repair":
            repair(box, A)
        elif isinstance(step, str):
            for entry in (A, METER):
                with suppress(ActionError, NotFoundError):
                    getattr(box.relay.operator("anna"), step)(entry.record["key"])
        else:
            done = box.relay.submit_many(step[0].operation, [each.record for each in step])
            results += receipts(done.items), [(n.index, str(n.error)) for n in done.refused]
    return results, sql(box.relay, "SELECT * FROM stored_events")


@settings(max_examples=15)
@given(st.lists(STEPS, max_size=7))
@example([[B, A], "deliver", [A, B, A]])  # a repeat of several lines begins with the last item
@example([[B], [A], "deliver", [DUE], [B], [DUE], [B]])  # a new deadline for an unsettled item
@example([[ENDING], "deliver", [METER], "deliver", [METER, ENDING, METER]])
@example([LONG_JOB, "deliver", [LONG_JOB[-1], *LONG_JOB]])
@example([[B], "deliver", "restore"])  # GIS holds a later item than the log
@example([[B], "reject", "repair", "deliver", [A, B, A]])  # an operator brought it back
@example([[B], "cancel", [B], "reject", [B], "force", "deliver", [A, B, A]])
def test_the_shortcut_gives_the_same_receipts_and_the_same_log(steps):
    with Sandbox() as box:
        with_shortcut = play(box, steps)
    with Sandbox() as box, pytest.MonkeyPatch.context() as patch:
        patch.setattr(unchanged, "find", lambda *_: {})
        assert play(box, steps) == with_shortcut
