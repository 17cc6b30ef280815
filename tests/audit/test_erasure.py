import sqlite3
from contextlib import closing

import pytest

from gisrelay import ActionError, NotFoundError, StorageError
from gisrelay.adapters.store import sqlite
from gisrelay.simulations.fake_gis import wire
from tests.audit.support import OTHER_PAYER, PAYER, files_with
from tests.support import (
    DAY,
    HOUR,
    OTHER_HOUSE,
    OTHER_ORG,
    account,
    accounts,
    deliver,
    names,
    sql,
    standing,
    statuses,
    submit,
)

KEY = "ЛС-CANARY-7"
TRACES = (KEY, "Канарейкина", "01234567890")


@pytest.fixture
def box(make_box, tmp_path):
    return make_box(database=tmp_path / "relay.db")


@pytest.fixture
def erase(box):
    return box.relay.operator("anna", "request 17").erase


def traces(folder):
    return {text: found for text in TRACES if (found := files_with(folder, text))}


def test_nothing_of_the_person_is_left_in_any_file_and_the_neighbours_keep_all(
    box, erase, tmp_path
):
    box.type_in(account(KEY, PayerInfo=PAYER, TotalSquare="1"))
    deliver(box.relay, account(1, PayerInfo=OTHER_PAYER))  # its snapshot lists the person
    box.fault("crash", stored=40)
    box.fault("reject-item", account=KEY)
    deliver(box.relay, *accounts(150, first=2), account(KEY, PayerInfo=PAYER))
    deliver(box.relay, account(KEY, PayerInfo=PAYER, house=OTHER_HOUSE))
    deliver(box.relay, account(900, house=OTHER_HOUSE))
    anchor, before = box.relay.audit.seal(), box.relay.history("1")
    assert set(traces(tmp_path)) == set(TRACES)

    erase(KEY)

    assert traces(tmp_path) == {}
    assert box.relay.audit.verify(anchor).ok
    assert statuses(box.relay) == {"accepted": 152}
    after = box.relay.history("1", raw=True)
    assert [name for name in names(after) if name != "Purged"] == names(before)
    assert after[0].data["PayerInfo"] == OTHER_PAYER
    assert not submit(box.relay, account(1, PayerInfo=OTHER_PAYER))[0].new


def test_the_log_shows_who_erased_and_when_but_the_key_finds_nothing(box, erase):
    (item,) = deliver(box.relay, account(KEY))
    gis_id = item.outcome().gis_id

    erase(KEY)

    last = box.relay.history(gis_id, raw=True)[-1]
    assert (last.name, last.details, last.at.timestamp()) == (
        "Erased",
        {"by": "anna", "reason": "request 17"},
        pytest.approx(box.now),
    )
    for ask in (item.outcome, lambda: box.relay.history(KEY)):
        with pytest.raises(NotFoundError):
            ask()
    box.relay.audit.rebuild()
    assert (list(box.relay.results()), list(box.relay.outcomes())) == ([], [])


@pytest.mark.parametrize("fault", [None, "hang-running"])
def test_an_unsettled_record_is_refused(box, erase, fault):
    submit(box.relay, account(KEY))
    if fault:
        box.fault(fault)
        box.relay.run_until_idle()

    with pytest.raises(ActionError, match="only a settled record"):
        erase(KEY)
    assert "Erased" not in names(box.relay.history(KEY))


def test_a_later_export_that_lists_the_person_is_used_and_not_kept(box, erase, tmp_path):
    deliver(box.relay, account(KEY, PayerInfo=PAYER))
    erase(KEY)

    (neighbour,) = deliver(box.relay, account(1))

    assert standing(neighbour) == ("accepted", "result")
    assert traces(tmp_path) == {}
    assert box.relay.audit.verify().ok


def test_a_message_that_still_hangs_goes_on_for_the_others(box, erase, tmp_path):
    box.fault("hang-running")
    box.fault("reject-item", account=KEY)
    _, other = deliver(box.relay, account(KEY, PayerInfo=PAYER), account(1))
    box.relay.operator("anna").resolve_rejected(KEY)
    erase(KEY)

    box.gis.release()
    box.run_for(2 * DAY)

    assert other.outcome().status == "accepted"
    assert traces(tmp_path) == {}


def test_an_error_for_the_whole_batch_does_not_file_one_resident_under_another(
    box, erase, tmp_path, monkeypatch
):
    monkeypatch.setitem(wire._TEXTS, "SRV999999", f"Плательщик КАНАРЕЙКИНА, счёт {KEY}")  # noqa: SLF001
    box.fault("crash", codes=("SRV999999",))
    own, other = deliver(box.relay, account(KEY, PayerInfo=PAYER), account(1))

    assert own.outcome().errors[0].text == f"Плательщик КАНАРЕЙКИНА, счёт {KEY}"
    assert other.outcome().errors[0].text == "Плательщик …, счёт …"
    erase(KEY)
    assert traces(tmp_path) == {}


def test_another_organisation_s_account_with_that_number_keeps_its_raw_messages(box, erase):
    for area in ("1", "2"):
        kept, _ = deliver(box.relay, account(KEY, org=OTHER_ORG, TotalSquare=area), account(KEY))

    erase(KEY, org=account(1)["org"])

    assert "Purged" not in names(box.relay.history(kept.key))


def test_an_erased_account_that_is_submitted_again_adopts_its_row(box, erase):
    deliver(box.relay, account(KEY))
    erase(KEY)

    (item,) = deliver(box.relay, account(KEY))

    assert (standing(item), len(box.gis.accounts())) == (("accepted", "snapshot"), 1)
    assert "Purged" not in names(item.history())


def test_a_reader_that_holds_up_the_scrubbing_is_reported_and_a_repeat_finishes_it(
    box, erase, tmp_path, monkeypatch
):
    monkeypatch.setattr(sqlite, "LOCK_WAIT_SECONDS", 0.1)
    deliver(box.relay, account(KEY, PayerInfo=PAYER))
    with closing(sqlite3.connect(tmp_path / "relay.db", isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM records").fetchall()
        for _ in range(2):
            with pytest.raises(StorageError, match="repeat this"):
                erase(KEY)

    with pytest.raises(NotFoundError):
        erase(KEY)
    assert traces(tmp_path) == {}


def test_raw_xml_expires_by_kind_and_only_once_its_message_is_over(make_box):
    box = make_box(audit={"keep_exports": HOUR, "keep_imports": 10 * DAY})
    box.fault("hang-running", account="2")
    done, hung = deliver(box.relay, account(1), account(2, house=OTHER_HOUSE))

    def kept(item):
        sent = (
            event.sent for event in box.relay.history(item.key, raw=True) if event.name == "Sent"
        )
        return [body is not None for body in sent][:2]

    assert kept(done) == kept(hung) == [False, True]
    box.run_for(20 * DAY)
    assert (kept(done), kept(hung)) == ([False, False], [False, True])
    assert box.relay.history("1", raw=True)[0].data == account(1)["data"] | {"isUOAccount": "true"}
    assert box.relay.audit.verify().ok


def test_by_default_nothing_expires(box):
    deliver(box.relay, account(1))

    box.advance(4000 * DAY)
    box.relay.run_until_idle()

    assert "Purged" not in names(box.relay.history("1"))


def test_a_late_error_does_not_bring_an_erased_name_back_under_a_neighbour(
    box, erase, tmp_path, monkeypatch
):
    monkeypatch.setitem(wire._TEXTS, "INT002000", "Плательщик Канарейкина")  # noqa: SLF001
    box.fault("hang-running")
    box.fault("reject-item", times=2)
    _, other = deliver(box.relay, account(KEY, PayerInfo=PAYER), account(1))
    box.relay.operator("anna").resolve_rejected(KEY)
    erase(KEY)

    box.gis.release()
    box.run_for(2 * DAY)

    assert (other.outcome().errors[0].code, traces(tmp_path)) == ("INT002000", {})


def test_an_erased_payer_does_not_come_back_under_the_next_resident(box, erase, tmp_path):
    deliver(box.relay, account(1, key=KEY, PayerInfo=PAYER))
    erase(KEY)

    deliver(box.relay, account(1, PayerInfo=OTHER_PAYER))

    assert (statuses(box.relay), traces(tmp_path)) == ({"accepted": 1}, {})


def test_erased_content_that_is_put_back_is_noticed(box, erase):
    deliver(box.relay, account(KEY))
    pieces = sql(box.relay, "SELECT * FROM vault WHERE kind = 'key'")
    erase(KEY)

    sql(
        box.relay,
        "INSERT INTO vault VALUES (:a, :b, :c, :d, :e)",
        **dict(zip("abcde", pieces[0], strict=True)),
    )

    assert "is back in the vault" in box.relay.audit.verify().flaws[0].cause
