"""What accounting programs write for "nothing" is no value, and a time in a date is its day."""

import json
from datetime import UTC, date, datetime

import pytest

from gisrelay.adapters.soap import normalising
from gisrelay.api.digests import Digests
from gisrelay.simulations.month import DEBT_ANSWERS
from tests.month.support import M, put
from tests.month.test_without_a_recipe import example
from tests.sheets.support import ACCOUNTS, news, submit, text_file
from tests.support import CLOSED, HOUSE, ORG, account, deliver

PERSON = {"Surname": "Образцов", "FirstName": "Глеб"}
EMPTY_DATES = [
    "0001-01-01",
    "0001-01-01T00:00:00",
    "0001-01-01T00:00:00Z",
    "0001-01-01T00:00:00+07:00",
    "0001-01-01+03:00",
    "01.01.0001 0:00:00",
    "00010101000000",
    "  .  .    ",
    "  .  .       :  :  ",
    "30.12.1899",
    "0100-01-01",
    "",
]
DAYS = [
    "1980-03-04T00:00:00",
    "1980-03-04 00:00:00.000",
    "1980-03-04T00:00:00+07:00",
    "1980-03-04T23:59:59",
    "1980-03-03T21:00:00Z",
    "1980-03-05T01:00:00+07:00",
]


def is_new(box, **fields):
    done = box.relay.submit_many(ACCOUNTS, [account(1, **fields)])
    return news(done) == [True]


def payer(**fields):
    return {"Ind": PERSON | fields}


@pytest.mark.parametrize(
    ("clean", "spellings"),
    [
        (None, [*EMPTY_DATES, date.min, datetime.min]),  # noqa: DTZ901
        ("1980-03-04", [*DAYS, date(1980, 3, 4), datetime(1980, 3, 3, 21, tzinfo=UTC)]),
        ("2012-07-01", ["2012-06-30T20:00:00Z"]),  # Moscow was four hours ahead then
    ],
)
def test_json_python_and_sheets_read_a_date_alike(box, tmp_path, clean, spellings):
    header = ["ЛС", "Тип ЛС", "ФИАС", "Фамилия", "Имя", "Дата рождения"]
    data = {"isUOAccount": True, "AccountNumber": "1"}
    house = {"FIASHouseGuid": HOUSE}

    def from_python(day):
        record = {
            "key": "1",
            "context": house,
            "data": data | {"PayerInfo": payer(DateOfBirth=day)},
        }
        return news(box.relay.submit_many(ACCOUNTS, [record], org=ORG))

    def from_a_sheet(day):
        row = ["1", "УО", HOUSE, *PERSON.values(), day]
        return news(submit(box, text_file(tmp_path, [header, row])))

    assert from_python(clean) == [True]
    for day in spellings:
        assert (from_python(day), from_a_sheet(day)) == ([False], [False]), day


def test_a_date_keeps_its_own_offset(box):
    is_new(box, PayerInfo=payer(DateOfBirth="1980-03-04+07:00"))
    box.relay.run_until_idle()

    assert "1980-03-04+07:00" in json.dumps(box.gis.accounts()[0].data)


@pytest.mark.parametrize("day", ["1980-03-04T25:00:00", "1980-02-30T00:00:00", "9999-12-31T23:00Z"])
def test_a_time_that_is_no_time_is_refused(box, day):
    record = account(1, PayerInfo=payer(DateOfBirth=day))

    (refusal,) = box.relay.submit_many(ACCOUNTS, [record]).refused

    assert "DateOfBirth: must be a date" in str(refusal.error)


@pytest.mark.parametrize(
    "fields",
    [
        {"isCRAccount": False, "isRSOAccount": "false", "isTKOAccount": 0},
        {"HeatedArea": "", "AccountGUID": " "},
        {"Closed": {"CloseDate": "0001-01-01T00:00:00", "Description": "", "CloseReason": None}},
        {"PayerInfo": payer(Patronymic="", SNILS="   ") | {"IsRenter": False}},
        {"Accommodation": [{"FIASHouseGuid": HOUSE, "PremisesGUID": "", "SharePercent": ""}]},
    ],
)
def test_a_field_with_no_value_is_left_out(box, fields):
    assert is_new(box, PayerInfo=payer())

    assert not is_new(box, **{"PayerInfo": payer()} | fields)


def test_a_payer_with_no_values_is_an_empty_one(box):
    assert is_new(box, PayerInfo={})

    assert not is_new(box, PayerInfo={"IsRenter": False, "Ind": {"Surname": "", "FirstName": ""}})


def test_a_snils_may_be_written_in_its_groups(box):
    assert is_new(box, PayerInfo=payer(SNILS="00000000100"))

    assert not is_new(box, PayerInfo=payer(SNILS="000-000-001 00"))


def test_false_is_a_value_where_the_schema_allows_it(box):
    normalised = box.relay.ports.codec.normalised
    path = ["MeteringDevice", "DeviceDataToCreate", "BasicChatacteristicts"]
    given = {"RemoteMeteringMode": False, "MeteringDeviceStamp": ""}

    assert normalised(M.meter("1").operation, path, given, "data") == {
        "RemoteMeteringMode": "false"
    }


def test_a_required_date_may_not_be_empty(box):
    record = account(1, Closed=CLOSED | {"CloseDate": "0001-01-01T00:00:00"})

    (refusal,) = box.relay.submit_many(ACCOUNTS, [record]).refused

    assert str(refusal.error) == "data.Closed.CloseDate: is required"


def test_an_empty_alternative_and_an_empty_time_are_left_out(make_box, newest):
    box = make_box(schemas=newest)
    both = payer() | {"Org": {"orgVersionGUID": ""}}
    assert is_new(box, PayerInfo=payer())

    assert not is_new(box, PayerInfo=both, CreationDate="0001-01-01T00:00:00")


def test_a_misspelt_field_is_named_although_it_is_empty(box):
    record = account(1, Closed={"ClosDate": "", "Description": ""})

    (refusal,) = box.relay.submit_many(ACCOUNTS, [record]).refused

    assert "did you mean CloseDate" in str(refusal.error)


@pytest.mark.parametrize("due", ["0001-01-01T00:00:00", ""])
def test_an_empty_due_date_is_none(box, due):
    (item,) = deliver(box.relay, account(1) | {"due": due})

    assert (item.outcome().status, item.outcome().due) == ("accepted", None)


@pytest.mark.parametrize("operation", [DEBT_ANSWERS, "importVotingProtocol"])
def test_blank_text_that_is_already_stored_is_no_change(make_box, newest, monkeypatch, operation):
    box = make_box(schemas=newest)
    if operation == "importVotingProtocol":  # it has no recipe, so a change would be sent as new
        entry = example(box, operation)
        entry.record["data"]["Protocol"]["ProtocolNum"] = ""
    else:
        entry = M.debt_answer(ORG, description="")
    with monkeypatch.context() as format_1:
        format_1.setattr(normalising, "is_blank", lambda *_: False)
        format_1.setattr(Digests, "of", lambda *_, **__: "")
        put(box, entry)

    assert [item.new for item in put(box, entry)] == [False]
