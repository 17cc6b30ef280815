import sqlite3
from contextlib import closing

import pytest

from gisrelay import ActionError, NotFoundError, StorageError
from gisrelay.adapters.store import sqlite
from gisrelay.simulations.fake_gis import wire
from gisrelay.simulations.fake_gis.faults import EXPORT
from tests.audit.support import OTHER_PAYER, PAYER, files_with
from tests.support import (
    DAY,
    HOUR,
    HOUSE,
    ORG,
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
def box(make_box, tmp_path, plain_rows):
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


def test_no_stretch_of_a_packed_row_is_left_even_of_one_that_spanned_pages(make_box, tmp_path):
    box = make_box(database=tmp_path / "relay.db")

    def stretches():
        stored = """SELECT secret, content FROM vault UNION ALL SELECT state, x'' FROM stored_events
                    UNION ALL SELECT settled, x'' FROM settlements"""
        with box.store.read() as tx:
            rows = [b"".join(row) for row in tx.sql.execute(stored)]
        return rows, b"".join(file.read_bytes() for file in tmp_path.iterdir())

    deliver(box.relay, *accounts(400), account(KEY, PayerInfo=PAYER))
    deliver(box.relay, account(KEY, PayerInfo=PAYER, TotalSquare="1"))  # its snapshot lists all
    before, files = stretches()

    box.relay.operator("anna").erase(KEY)

    kept, left = stretches()
    gone, in_use = set(before) - set(kept), b"".join(kept)
    parts = {row[at : at + 16] for row in gone for at in range(0, len(row) - 16, 64)}
    parts = {each for each in parts if each in files and each not in in_use}
    assert max(map(len, gone)) > 4096
    assert len(parts) > 100
    assert not [each for each in parts if each in left]


def test_a_reply_that_is_too_damaged_to_search_is_deleted_too(make_box):
    box = make_box()
    deliver(box.relay, account(KEY, PayerInfo=PAYER))
    deliver(box.relay, account(1))  # its snapshot lists the person
    sql(
        box.relay,
        "UPDATE vault SET content = substr(content, 1, length(content) - 9) WHERE kind = 'reply'",
    )

    box.relay.operator("anna").erase(KEY)

    assert sql(box.relay, "SELECT ref FROM vault WHERE kind = 'reply'") == []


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


def cancelled(box, record):
    submit(box.relay, record)
    box.relay.operator("anna").cancel(record["key"])


def raw_exports_kept(box, key):
    events = box.relay.history(key, raw=True)
    return [each.received is not None for each in events if "rows" in each.details]


def test_a_record_that_never_learnt_its_row_does_not_come_back_with_a_neighbour(
    box, erase, tmp_path
):
    box.type_in(account(KEY, PayerInfo=PAYER))
    cancelled(box, account(KEY, PayerInfo=PAYER))
    erase(KEY)

    for area in ("1", "2"):
        deliver(box.relay, account(1, TotalSquare=area))
        box.relay.audit.rebuild()

    assert (statuses(box.relay), traces(tmp_path)) == ({"accepted": 1}, {})
    assert box.relay.audit.verify().ok


def test_what_such_a_record_leaves_behind_does_not_depend_on_its_number(make_box):
    left = []
    for number in (9002, 7315):
        box = make_box(seed=1)
        cancelled(box, account(number))
        box.relay.operator("anna").erase(str(number))
        left.append(sql(box.relay, "SELECT * FROM claims"))

    assert left[0] == left[1] != []


def test_exports_made_before_such_an_erasure_go_too(box, erase, tmp_path):
    box.type_in(account(KEY, PayerInfo=PAYER))
    list(box.relay.org(ORG).export(EXPORT, {"FIASHouseGuid": HOUSE}))
    cancelled(box, account(KEY))

    erase(KEY)

    assert traces(tmp_path) == {}
    assert box.relay.audit.verify().ok


def test_a_hung_import_that_lands_after_the_erasure_does_not_bring_the_name_back(
    box, erase, tmp_path
):
    box.fault("hang-running")
    deliver(box.relay, account(KEY, PayerInfo=PAYER))
    box.relay.operator("anna").resolve_rejected(KEY)
    erase(KEY)
    box.gis.release()
    box.run_for(DAY)

    deliver(box.relay, account(1))

    assert (len(box.gis.accounts()), traces(tmp_path)) == (2, {})


def test_exports_are_kept_where_the_erased_record_can_have_no_row(box, erase):
    box.fault("reject-item", account="3")
    deliver(box.relay, account(1), account(2, org=OTHER_ORG, house=OTHER_HOUSE), account(3))
    cancelled(box, account(KEY, house=OTHER_HOUSE))
    erase("3")
    erase(KEY)

    deliver(box.relay, account(4), account(5, org=OTHER_ORG, house=OTHER_HOUSE))

    assert raw_exports_kept(box, "4") == raw_exports_kept(box, "5") == [True]


def test_erasure_reaches_the_payer_that_a_snapshot_kept_from_gis(box, erase, tmp_path):
    box.type_in(account(KEY, PayerInfo=PAYER))
    deliver(box.relay, account(KEY, TotalSquare="70"))
    kept = sql(box.relay, "SELECT content FROM vault WHERE kind = 'content'")
    assert any("Канарейкина".encode() in content for (content,) in kept)

    erase(KEY)

    assert traces(tmp_path) == {}
    assert box.relay.audit.verify().ok


def test_erasure_reaches_the_lookalike_that_a_record_asked_about(box, erase, tmp_path):
    box.type_in(account(KEY, PayerInfo=PAYER))
    (item,) = deliver(box.relay, account(KEY.lower().replace("-7", "-007"), key="ours"))
    assert "Questioned" in names(item.history())
    box.relay.operator("anna").cancel("ours")

    erase("ours")
    assert traces(tmp_path) == {}

    deliver(box.relay, account(1))
    assert traces(tmp_path) == {}
    assert box.relay.audit.verify().ok


def pieces_with(box, text):
    pieces = sql(box.relay, "SELECT kind, content FROM vault")
    return [kind for kind, content in pieces if text.encode() in content]


def test_an_export_that_asked_for_the_row_by_its_id_loses_its_request(box, erase):
    (item,) = deliver(box.relay, account(KEY))
    gis_id = item.outcome().gis_id
    deliver(box.relay, account(KEY, house=OTHER_HOUSE))
    list(box.relay.org(ORG).export(EXPORT, {"AccountGUID": [gis_id]}))
    assert sum(gis_id.encode() in each.raw for each in box.gis.sends(EXPORT)) == 2

    erase(KEY)

    assert pieces_with(box, gis_id) == []
    assert box.relay.audit.verify().ok


def test_such_an_export_that_was_never_acknowledged_is_made_anew_for_the_others(box, erase):
    ids = [each.outcome().gis_id for each in deliver(box.relay, account(KEY), account(1))]
    box.advance(HOUR)
    _, other = submit(box.relay, account(KEY, house=OTHER_HOUSE), account(1, house=OTHER_HOUSE))
    assert box.run_for(HOUR, until=lambda: "Acked" in names(other.history()))
    box.fault("lost-ack", on=EXPORT, times=None)
    assert box.run_for(HOUR, until=lambda: ids[0].encode() in box.gis.sends(EXPORT)[-1].raw)
    box.relay.operator("anna").cancel(KEY)

    erase(KEY)
    box.heal()
    box.run_for(DAY)

    assert (other.outcome().status, box.relay.summary().parked) == ("accepted", [])
    assert pieces_with(box, ids[0]) == []
    assert box.relay.audit.verify().ok
