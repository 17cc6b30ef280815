from dataclasses import replace

import pytest

from gisrelay import InvalidRecordError, NotFoundError
from gisrelay.domain.recipes.housing.accounts import Accounts
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.support import (
    HOUSE,
    ORG,
    OTHER_ORG,
    PREMISES,
    account,
    accounts,
    count_events,
    deliver,
    numbers_held,
    sql,
    statuses,
    submit,
)


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ([], "must be an object"),
        ({**account(2), "contxt": {}}, "contxt: unknown field; did you mean context?"),
        ({**account(2), "org": None}, "org: is required"),
        ({**account(2), "org": "7701234567"}, "org: '7701234567' is not a GUID"),
        ({**account(2), "key": " "}, "key: is required"),
        ({**account(2), "key": 1.5}, "key: must be text or a whole number, not 1.5"),
        ({**account(2), "key": "a\nb"}, "key: has a control character"),
        ({**account(2), "key": "k" * 201}, "key: is longer than 200"),
        ({**account(2), "data": None}, "data: is required"),
        ({**account(2), "context": "house"}, "context: must be an object"),
        ({**account(2), "context": {"FiasHouseGUID": HOUSE}}, "context.FiasHouseGUID: unknown"),
        (
            {**account(2, Accommodation=[{"PremisesGUID": PREMISES}]), "context": None},
            "context.FIASHouseGuid: is required",
        ),
    ],
)
def test_a_bad_record_is_named_and_its_neighbours_are_stored(box, record, cause):
    done = box.relay.submit_many(IMPORT, [account(1), record, account(3)])

    (refusal,) = done.refused
    assert (refusal.index, [item.key for item in done.items]) == (1, ["1", "3"])
    assert str(refusal.error).startswith(cause)
    assert count_events(box.relay) == 2


def test_an_unknown_operation_is_told_what_there_is(box):
    with pytest.raises(NotFoundError, match="did you mean importAccountData"):
        box.relay.submit_many("ImportAccounts", [])


def test_the_house_may_be_left_to_the_data_and_the_key_may_be_a_number(box):
    submit(box.relay, account(1))

    assert not box.relay.org(ORG).submit(IMPORT, key=1, data=account(1)["data"]).new


def test_an_organisation_takes_no_record_of_another(box):
    done = box.relay.org(ORG).submit_many(IMPORT, [account(1), account(2, org=OTHER_ORG)])

    assert [str(each.error) for each in done.refused] == [f"org: is not {ORG}"]
    with pytest.raises(InvalidRecordError, match="not a GUID"):
        box.relay.org("")


def test_the_feed_has_every_item_once_and_resumes_from_a_cursor(box):
    deliver(box.relay, account(1, TotalSquare="1"), *accounts(600))

    first = list(box.relay.outcomes(limit=2))
    rest = list(box.relay.outcomes(after=first[-1].cursor))

    assert [(each.key, each.item, each.status) for each in first] == [
        ("1", 1, "superseded"),
        ("1", 2, "accepted"),
    ]
    assert sorted(int(each.key) for each in rest) == list(range(2, 601))


def test_a_damaged_record_is_parked_and_its_house_goes_on(box):
    submit(box.relay, *accounts(3))
    sql(box.relay, "UPDATE stored_events SET state = x'00' WHERE rowid = 2")

    box.relay.run_until_idle()

    assert numbers_held(box.gis) == [1, 3]
    assert statuses(box.relay) == {"accepted": 2, "pending": 1}
    assert next(box.relay.results("2")).reason == "parked"
    assert "is damaged" in str(box.relay.submit_many(IMPORT, accounts(3)).refused[0].error)


def test_a_natural_key_too_long_for_an_index_is_refused_alone(make_box):
    class Wordy(Accounts):
        def ours(self, content):
            row = super().ours(content)
            return replace(row, natural_key=row.natural_key * int(content.data["AccountNumber"]))

    done = make_box(recipes=[Wordy]).relay.submit_many(IMPORT, [account(1), account(200)])

    assert [item.key for item in done.items] == ["1"]
    assert "natural key of more than 2400 bytes" in str(done.refused[0].error)
