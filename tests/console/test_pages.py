import re
from typing import get_args

import pytest

from gisrelay.application.attention import AttentionCause
from gisrelay.application.operator.previewed_actions import ACTIONS
from gisrelay.application.ports.work import JobSuspension
from gisrelay.application.queries.advice import ADVICE
from gisrelay.application.typed_vault import TypedVault
from gisrelay.audit.auditor import verify_bundle
from gisrelay.console.words import words_in
from gisrelay.domain.message import events as message_events
from gisrelay.domain.message.state import State
from gisrelay.domain.organisation import Cause
from gisrelay.domain.record import events as record_events
from gisrelay.domain.record.actions import ANSWERS
from gisrelay.domain.upload import events as upload_events
from gisrelay.domain.values import GisError
from gisrelay.simulations.month import Month
from tests.console.support import (
    HUNG,
    client_of,
    crawl,
    form,
    hang,
    page,
    park,
    stream,
    text,
    troubled_day,
)
from tests.sheets.support import READINGS, text_file
from tests.support import (
    DAY,
    HOUSE,
    ORG,
    OTHER_ORG,
    account,
    accounts,
    beat,
    deliver,
    made_up,
    submit,
)

HOSTILE = "<script>alert(1)</script>\"'><img src=x>{0}{{7*7}}"


def keys_listed(shown):
    return shown.xpath("//li/div[1]/div[last()]/span/text()")


def test_every_link_leads_to_a_page(make_box, database, monkeypatch):
    box = make_box(database=database)
    troubled_day(box)
    park(box, monkeypatch, 20)
    box.relay.operator("boris", "a holiday").pause(org=OTHER_ORG)

    found = crawl(client_of(box.relay))

    assert {response.status_code for response in found.values()} == {200}
    assert len(found) > 40
    assert "Accepted3" in text(found["/"])
    assert "Records that need attention: 7" in text(found["/"])
    assert "Paused: stopped by an operator" in text(found["/"])
    sizes = page(found["/attention"]).xpath("//*[@class='size']//text()")
    assert sizes == ["3", "2", "1", "1"]


def test_an_empty_database_says_so(box):
    beat(box)
    client = client_of(box.relay)

    assert "Nothing has been submitted yet" in text(client.get("/"))
    assert "Nothing needs your attention" in text(client.get("/attention"))
    assert "Nothing was found" in text(client.get("/search?q=1"))


def test_a_whole_month_can_be_read_in_russian(box):
    month = Month(ORG, HOUSE)
    for operation, record in [
        month.building(),
        *month.household("1"),
        month.flat("2", EntranceNum="7"),
    ]:
        box.relay.submit_many(operation, [record])
    box.relay.run_until_idle()
    client = client_of(box.relay)
    client.get("/?lang=ru")

    for outcome in list(box.relay.results()):
        shown = page(client.get(f"/record/{outcome.id.partition(':')[0]}"))
        told = " ".join(shown.xpath("//ol//text() | //section//text()"))
        assert "поставлена в очередь" in told
        assert re.findall(r"\b[a-z]{3,} [a-z]{2,}\b", told) == []


def test_every_value_has_words():
    words = words_in("ru")
    events = {
        kind.__name__
        for module in (record_events, message_events, upload_events)
        for kind in get_args(module.Event)
    }

    kinds = {cause.partition(":")[0] for cause in ADVICE}
    assert set(words["causes"]) == kinds == {*AttentionCause, *JobSuspension}
    assert set(words["causes"]["question"]) == set(ANSWERS)
    assert set(words["pauses"]) == set(Cause)
    assert set(words["actions"]) == set(ACTIONS)
    assert set(words["message"]["states"]) == set(State)
    assert events <= {*words["events"], *words.audit["event"]}


@pytest.mark.parametrize(("wish", "language"), [("en-GB,en;q=0.9", "en"), ("de", "ru"), ("", "ru")])
def test_the_language_is_the_browsers_until_it_is_switched(box, wish, language):
    client = client_of(box.relay)
    client.environ_base["HTTP_ACCEPT_LANGUAGE"] = wish
    first = page(client.get("/"))
    client.get("/" + first.find_class("language")[0].get("href"))

    assert first.get("lang") == language
    assert page(client.get("/attention")).get("lang") != language


def test_hostile_text_stays_text(box, monkeypatch):
    put = TypedVault.put_errors
    monkeypatch.setattr(
        TypedVault,
        "put_errors",
        lambda self, at, errors: put(self, at, [GisError(HOSTILE, HOSTILE) for _ in errors]),
    )
    box.fault("reject-item")
    deliver(
        box.relay,
        account(1, key=HOSTILE, PayerInfo={"Ind": {"Surname": HOSTILE, "FirstName": "И"}}),
    )
    box.relay.operator(HOSTILE, HOSTILE).pause()
    client = client_of(box.relay)

    found = crawl(client) | {"search": client.get("/search", query_string={"q": HOSTILE + "?"})}

    drawn = [each for each in found.values() if each.mimetype == "text/html"]
    assert sum(HOSTILE in text(each) for each in drawn) >= 6
    assert any("&lt;script&gt;" in "".join(page(each).xpath("//pre/text()")) for each in drawn)
    assert not any(page(each).xpath("//script | //img | //*[@style]") for each in drawn)
    for response in found.values():
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert response.headers["Cache-Control"] == "no-store"


def test_search_takes_a_key_its_beginning_or_any_guid(day, client):
    (accepted,) = day.relay.results("1")
    batched = next(each for each in day.relay.history("1") if each.name == "Batched")
    record, message = f"/record/{stream(day.relay, '1')}", batched.details["message"]

    for query in (" 1 ", f"{{{accepted.gis_id.upper()}}}", batched.details["transport_guid"]):
        assert client.get("/search", query_string={"q": query}).location == record
    assert client.get(f"/search?q={message}").location == f"/message/{message}"
    assert client.get(f"/search?q={ORG}").location == f"/?org={ORG}"
    assert keys_listed(page(client.get("/search?q=700"))) == ["7001", "7002", "7003"]


def test_a_mistyped_meter_number_is_found_and_explained_in_russian(box, tmp_path):
    rows = [["Номер ПУ в ГИС ЖКХ", "Ресурс", "Показание", "Дата"], ["999", "Газ", "7", "20.12.26"]]
    box.relay.submit_file(READINGS, text_file(tmp_path, rows), org=ORG, house=HOUSE)
    box.relay.run_until_idle()
    client = client_of(box.relay)

    (link,) = page(client.get("/search?q=999")).xpath("//li//a/@href")

    assert (
        "нет прибора учёта с номером 999"
        in client.get(link, headers={"Accept-Language": "ru"}).text
    )


def test_search_by_a_house_pages_through_its_records(make_box, database, monkeypatch):
    monkeypatch.setattr("gisrelay.console.search._MOST_FOUND", 2)
    box = make_box(database=database)
    submit(box.relay, account(9, house=made_up(9)), *accounts(3))
    client = client_of(box.relay)

    first = page(client.get(f"/search?q={HOUSE.upper()}"))
    second = page(client.get(*first.xpath("//a[@rel='next']/@href")))

    assert [keys_listed(each) for each in (first, second)] == [["1", "2"], ["3"]]
    assert not second.xpath("//a[@rel='next']")


def test_a_record_is_shown_as_it_was_at_any_moment(day, client):
    address = f"/record/{stream(day.relay, '7001')}"
    first = page(client.get(address)).xpath("//ol//a[@class='time']/@href")[0]

    assert "7001Unknown" in text(client.get(address))
    assert "7001On its way" in text(client.get(address + first))
    assert "had not been submitted yet" in text(client.get(address + "?at=2001-01-01T00:00"))


def test_a_long_group_is_paged_across_organisations(make_box, database, monkeypatch):
    monkeypatch.setattr("gisrelay.console.lists._LINES_PER_PAGE", 2)
    box = make_box(database=database)
    hang(box, *accounts(4, org=OTHER_ORG))
    hang(box, *accounts(3, first=5))
    client, keys, following = client_of(box.relay), [], [f"/records?{HUNG}"]

    while following:
        shown = page(client.get(following[0]))
        keys += shown.xpath("//tbody//a/text()")
        following = shown.xpath("//a[@rel='next']/@href")

    assert sorted(map(int, keys)) == list(range(1, 8))


def test_a_mangled_address_is_no_crash(make_box, database):
    box = make_box(database=database)
    submit(box.relay, account(1))
    client, record = client_of(box.relay), stream(box.relay, "1")
    expected = {
        "/search?q=%00%01%ff": 200,
        "/?org=x": 404,
        f"/records?{HUNG}%00&after={10**30}&after_org=%00": 200,
        "/records?cause=x": 404,
        "/records?status=x": 404,
        "/records?status=late&operation=%00&after=1&after_at=x&start=nan": 200,
        "/records?start=nan": 400,
        "/records?start=0&end=1e30": 400,
        f"/pauses?after={10**30}": 200,
        f"/done/{made_up(1)}": 404,
        f"/record/{made_up(1)}": 404,
        f"/message/{record}": 404,
        f"/record/{record}?at=9999-12-31T23:59:59-12:00": 400,
        f"/record/{record}?at=0001-01-01": 200,
        f"/record/{record}?at=9999-12-31T23:59": 200,
        f"/act/resend?record={record}": 409,
        f"/act/unknown?{HUNG}": 409,
    }

    assert {address: client.get(address).status_code for address in expected} == expected


def test_the_evidence_verifies_even_after_an_erasure(day, client, tmp_path):
    address = f"/record/{stream(day.relay, '4')}"
    day.relay.operator("boris").erase("4")

    bundle = client.post(f"{address}/evidence", data=form(client, address))

    (tmp_path / "evidence.html").write_bytes(bundle.data)
    assert verify_bundle(tmp_path / "evidence.html").ok
    assert "The content was erased" in text(client.get(address))


def test_a_hosts_failing_handler_is_shown_to_be_passed_on(box):
    box.relay.on_outcome("save-ids")(lambda outcome: 1 / 0)
    submit(box.relay, account(1))
    box.run_for(DAY, until=lambda: box.relay.summary().parked)
    client = client_of(box.relay)

    assert "Failures in your own accounting program" in text(client.get("/"))
    assert "1 — the handler “save-ids” could not take the outcome" in text(client.get("/attention"))
