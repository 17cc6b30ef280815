"""What `pull` writes, and how it stops and carries on."""

import csv
import io
import json
import os
from contextlib import nullcontext
from dataclasses import replace

import pytest
from click.testing import CliRunner
from openpyxl import load_workbook

from gisrelay import SheetError
from gisrelay.cli import main
from gisrelay.domain.recipes.housing.accounts import Accounts
from gisrelay.recipes import Recipe
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.month import ACCOUNTS, BILLS, HOUSES, METERS, PAYMENTS, READINGS, Month
from tests.comparing.pulling import (
    another_program,
    imports,
    part,
    pull,
    pulled,
    read,
    take,
    take_file,
)
from tests.comparing.support import edit, settle
from tests.comparing.test_diff import vault_holds
from tests.directory.support import OTHER_ADDRESS, company
from tests.month.support import M, given, parents
from tests.support import (
    CLOSED,
    HOUSE,
    IMPORT,
    ORG,
    OTHER_HOUSE,
    account,
    deliver,
    exports,
    made_up,
    submit,
)

PAYER = {"Ind": {"Surname": "Образцова", "FirstName": "Анна"}}


class StopError(Exception):
    pass


@pytest.fixture
def houses(box):
    company(box)
    return [HOUSE, OTHER_HOUSE]


def keys(records):
    return [each["key"] for each in records]


def test_keys_and_references_are_readable(box, tmp_path):
    with another_program(box):
        given(box, M.building(), *M.household("12"))
    found = {
        each: pulled(box, tmp_path, each) for each in (HOUSES, ACCOUNTS, METERS, READINGS, BILLS)
    }
    (held,), (meter,), (reading,), (bill,) = list(found.values())[1:]
    number = box.gis.held("meter")[0].serial

    assert keys(found[HOUSES]) == ["house 000000a3", "flat 12 of 000000a3"]
    assert keys([held, meter, bill]) == ["12", "meter M-12 of 000000a3", "12/2026-12/B-12"]
    assert reading["key"] == f"№{number:010}/1/2026-12"
    assert held["data"]["Accommodation"] == [{"PremisesGUID": {"flat": "12"}}]
    assert bill["data"]["AccountGuid"] == {"account": "12"}
    assert reading["data"]["MeteringDeviceRootGUID"] == {"serial": "M-12"}
    assert pulled(box, tmp_path, PAYMENTS)[0]["key"].startswith("12/2026-12-25/100.00/")
    assert pulled(box, tmp_path, BILLS) == [bill]
    assert pulled(box, tmp_path, BILLS, period="2026-11") == []


def test_a_number_that_two_rows_have_is_no_reference(box, tmp_path):
    with another_program(box):
        shop = part("shop", "NonResidentialPremiseToCreate", {"PremisesNum": "1", "TotalArea": 8})
        given(box, *parents("1", up_to="meter"), shop)
    (place,) = pulled(box, tmp_path)[0]["data"]["Accommodation"]
    assert place == box.gis.accounts()[0].data["Accommodation"]


def test_a_private_house_with_a_block_and_its_room_is_taken_over(make_box, newest, tmp_path):
    box = make_box(schemas=newest)
    basics = {"BasicCharacteristicts": M.building().record["data"]["BasicCharacteristicts"]}
    within = {"BlockGUID": {"ref": "block"}, "BlockNum": "1"}
    with another_program(box):
        given(
            box,
            part("house", "LivingHouseToCreate", basics | {"HasBlocks": True}),
            part("block", "BlockToCreate", {"BlockNum": "1"}),
            part("room", "LivingRoomToCreate", {"RoomNumber": "1"}, BlockToUpdate=within),
        )
    records, sent = pulled(box, tmp_path, HOUSES), imports(box)

    items = take(box, records, HOUSES)

    assert "room 1 in block 1 of 000000a3" in keys(records)
    assert ([item.outcome().basis for item in items], imports(box)) == (["adoption"] * 3, sent)


def test_rows_that_share_a_number_get_keys_of_their_own(box, tmp_path, houses):
    other_kind = account(1, isUOAccount=None, isCRAccount=True)
    both = account(2, Accommodation=[{"FIASHouseGuid": each} for each in houses])
    for record in (account(1), other_kind, account(1, house=OTHER_HOUSE), both):
        box.type_in(record)
    box.type_in(account(3, Closed=CLOSED))

    records = pulled(box, tmp_path, house=None)
    items = take(box, records)

    assert keys(records) == ["1", "1 UO", "2", "1 UO of 000000a4"]
    assert len({item.outcome().gis_id for item in items}) == 4
    assert pulled(box, tmp_path, house=None) == records
    assert imports(box) == 0


def test_flats_of_two_houses_get_two_keys(box, tmp_path, houses):
    for month in (Month(ORG, house) for house in houses):
        with another_program(box):
            given(box, month.building(), month.flat("1"))
    assert len(set(keys(pulled(box, tmp_path, HOUSES, house=None)))) == 4


def test_our_keys_stay_with_their_rows(box, tmp_path):
    deliver(box.relay, account(1, key="2"))
    box.type_in(account(2))
    box.type_in(account(3))
    box.relay.operator("anna").pause(org=ORG, operation=IMPORT)
    submit(box.relay, account(3, key="on its way"))
    assert keys(pulled(box, tmp_path)) == ["2", "2 UO", "on its way"]


def test_a_house_that_cannot_be_read_is_named_and_the_rest_go_on(box, tmp_path, houses):
    for house in houses:
        box.type_in(account(house[7], house=house))
    box.gis.deny(ORG, OTHER_HOUSE)

    done = pull(box, tmp_path / "a.jsonl", house=None)

    (gap,), (record,) = done.gaps, read(done.path)
    assert (gap.house, record["context"]["FIASHouseGuid"]) == (OTHER_HOUSE, HOUSE)
    assert not done.is_whole


def test_an_export_that_lacks_a_known_row_is_named(box, tmp_path):
    given(box, M.building(), *M.household("1"))
    settle(box)
    box.gis.variants.add(Variant.HIDES_OWN_PAYMENTS)

    done = pull(box, tmp_path / "a.jsonl", PAYMENTS)

    assert "lacks 1 of the rows" in str(done.gaps[0].reason)
    assert (done.path, list(tmp_path.iterdir())) == (None, [])


def test_an_account_that_staff_moved_away_is_not_missed(box, tmp_path):
    deliver(box.relay, account(1), account(2))
    settle(box)
    edit(box, 1, Accommodation=[{"FIASHouseGuid": OTHER_HOUSE}])
    assert keys(pulled(box, tmp_path)) == ["2"]


def test_a_draft_is_named(box, tmp_path):
    box.gis.variants.add(Variant.BILLS_STAY_DRAFTS)
    with another_program(box):
        given(box, *parents("1", up_to="meter"))
        box.fault("crash", on=BILLS, stored=1)
        box.relay.submit_many(BILLS, [M.bill("1").record])
        box.run_for(600, until=lambda: box.gis.held("bill"))
    (gap,) = pull(box, tmp_path / "a.jsonl", BILLS).gaps
    assert "B-1" in str(gap.reason)
    assert "is a draft" in str(gap.reason)


def test_a_value_that_no_import_takes_is_left_out_and_named(make_box, tmp_path):
    class Odd(Accounts):
        def theirs(self, data, asked):
            return super().theirs(data | {"LivingPersonsNumber": "many"}, asked)

    box = make_box(recipes=[Odd])
    box.type_in(account(1))

    done = pull(box, tmp_path / "a.jsonl")

    assert "data.LivingPersonsNumber" in str(done.notes[0].reason)
    assert take_file(box, done.path)[0].outcome().basis == "adoption"


def test_a_hosts_recipe_needs_no_hook(make_box, tmp_path):
    class Plain(Accounts):
        as_record = Recipe.as_record

        def theirs(self, data, asked):
            return (replace(row, data={}) for row in super().theirs(data, asked))

    box = make_box(recipes=[Plain])
    box.type_in(account(1))

    (record,) = pulled(box, tmp_path)

    assert (record["key"], record["data"]["TotalSquare"]) == ("1", "45.5")
    assert "ServiceID" not in record["data"]
    assert take(box, [record])[0].outcome().basis == "adoption"


def test_a_stopped_pull_leaves_no_file_and_carries_on(box, tmp_path):
    houses = company(box).houses = [made_up(number) for number in range(1, 5)]
    for number, house in enumerate(houses):
        box.type_in(account(number, house=house, PayerInfo=PAYER))

    def stop(progress):
        if progress.done == 2:
            raise StopError

    with pytest.raises(StopError):
        pull(box, tmp_path / "a.jsonl", house=None, on_progress=stop)
    assert list(tmp_path.iterdir()) == []

    assert keys(pulled(box, tmp_path, house=None)) == ["0", "1", "2", "3"]
    assert len({each.message_guid for each in exports(box.gis)}) == 4
    assert not vault_holds(box, "Образцова")


def test_an_erased_record_does_not_come_back_into_the_database(box, tmp_path):
    deliver(box.relay, account(1, PayerInfo=PAYER))
    box.relay.operator("anna").erase("1")
    assert len(pulled(box, tmp_path)) == 1
    assert not vault_holds(box, "Образцова")
    assert box.relay.audit.verify().ok


def test_the_file_is_private_and_replaces_none(box, tmp_path):
    path = pull(box, tmp_path / "a.xlsx").path
    calls = box.gis.calls
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o600
    for name, cause in (("a.xlsx", "exists"), ("a.pdf", "must end in"), ("no/a.csv", "No such")):
        with pytest.raises(SheetError, match=cause):
            pull(box, tmp_path / name)
    assert (box.gis.calls, list(tmp_path.iterdir())) == (calls, [path])


def test_a_workbook_has_the_accounts_own_columns_and_survives_being_saved(box, tmp_path):
    with another_program(box):
        reasons = {"TKOContract": [{"ContractGUID": made_up(9)}]}
        flats = [M.building(), M.flat("007"), M.flat("008")]
        given(
            box, *flats, M.account("007", PayerInfo=PAYER), M.account("008", AccountReasons=reasons)
        )
    path, sent = pull(box, tmp_path / "a.xlsx", language="en").path, imports(box)
    book = load_workbook(path)
    header, *rows = book.active.values
    first, second = (dict(zip(header, row, strict=True)) for row in rows)
    book.save(path)

    items = take_file(box, path)

    assert (first["Flat number"], first["Surname"], first["JSON"]) == ("007", "Образцова", None)
    assert json.loads(second["JSON"])["data"]["AccountReasons"] == reasons
    assert ([item.outcome().basis for item in items], imports(box)) == (["adoption"] * 2, sent)


def test_a_csv_keeps_its_zeros_where_numbers_are_saved_as_numbers(box, tmp_path):
    box.type_in(account("007"))
    path, saved = pull(box, tmp_path / "a.csv").path, io.StringIO()
    rows = csv.reader(path.read_text("utf-8-sig").splitlines(), delimiter=";")
    as_numbers = ([int(cell) if cell.isdigit() else cell for cell in row] for row in rows)
    csv.writer(saved, delimiter=";").writerows(as_numbers)
    path.write_bytes(saved.getvalue().encode("cp1251"))

    (item,) = take_file(box, path)

    assert (item.key, item.outcome().basis) == ("007", "adoption")


def test_the_command_says_what_it_wrote_and_exits_1_for_a_gap(box, tmp_path, monkeypatch, houses):
    monkeypatch.setattr("gisrelay.cli.pull.open_relay", lambda: nullcontext(box.relay))
    for house in houses:
        box.type_in(account(house[7], house=house))

    def run(name, *more):
        return CliRunner().invoke(main, ["pull", IMPORT, str(tmp_path / name), "--org", ORG, *more])

    whole = run("a.csv")
    box.gis.deny(ORG, OTHER_HOUSE)
    partial = run("b.jsonl", "--json")

    assert (whole.exit_code, partial.exit_code) == (0, 1)
    assert whole.stdout.startswith("Records written to")
    assert whole.stdout.endswith(": 2\n")
    (gap,) = json.loads(partial.stdout)["gaps"]
    assert gap["house"] == OTHER_HOUSE
    assert f"Not pulled: house {OTHER_ADDRESS}" in partial.stderr
