"""`demo --console` has every kind of trouble, and what its pages offer really works."""

import io
from collections import Counter
from datetime import datetime
from importlib import import_module

from click.testing import CliRunner

from gisrelay.cli import main
from gisrelay.console.standalone import token_app
from gisrelay.simulations.demo_office import open_office, sample_file
from gisrelay.simulations.demo_office.story import Story
from gisrelay.simulations.demo_office.town import HOUSES, SADOVAYA
from tests.console.support import TOKEN, act, client_of, form, link, page, post, rows, text
from tests.support import account, wait_for

# The shortest month has only just ended, which leaves the story the least room.
NOW = datetime.fromisoformat("2027-03-01T00:00:30+03:00").timestamp()
ACCOUNTS = "importAccountData"


def test_the_month_has_every_kind_of_trouble_and_an_operator_can_mend_it():
    with open_office(NOW) as box:
        client = client_of(box.relay)
        assert box.now == NOW
        check_troubles(box.relay)
        check_pages(client)

        upload_the_sample(client)
        mend_the_rest(client)
        box.run_for(60)
        compared = post(client, "/compare", org=SADOVAYA.org, operation=ACCOUNTS)
        box.run_for(60)

        left = {each.key for each in box.relay.results() if each.status == "pending"}
        assert left == {f"2200{n}/2027-02/2200{n}-02" for n in range(1, 7)}  # GIS still denies
        assert "Same: 37" in text(client.get(compared.request.path))
        assert [n.data["responseStatus"] for n in box.gis.held("debt-request")] == ["Sent"] * 2
        assert not box.relay.queries.attention(None).failed_outcomes


def check_troubles(relay):
    attention = relay.queries.attention(None)
    assert {each.group.cause for each in attention.groups} >= {
        "rejected:INT002000",
        "rejected:INT008165",
        "escalated:other content",
        "question:a row that may be the same thing",
        "drift",
        "record",
        "hung",
    }
    assert {each.cause for each in attention.obstacles.pauses} == {"operator", "access denied"}
    assert len(attention.failed_outcomes) == 1
    feeds = Counter(each.feed for each in relay.incoming())
    assert feeds == {"readings": 6, "payments": 5, "debt_requests": 2}
    assert len(list(relay.results(operation="importAcknowledgment", status="accepted"))) == 5

    reports = [relay.org(each.org).report(each.guid, "2027-02") for each in HOUSES]
    results = {line.timeliness for report in reports for line in report.lines}
    assert results >= {"on-time", "late", "overdue", "not-yet-due"}
    assert any(each.no_bill for each in reports)
    assert any(each.no_reading for each in reports)


def check_pages(client):
    board = client.get("/board")
    assert "February 2027" in text(board)
    assert len(rows(board)) == len(HOUSES)
    meter = client.get("/records?cause=record&operation=importMeteringDeviceData")
    assert "Account 12007" in text(client.get(link(meter, "Open")))
    assert "4 missing 3 past the deadline" in text(board)
    assert "GIS holds 24 of 28" in text(client.get(link(client.get("/files"), "Квитанции")))


def upload_the_sample(client):
    file = io.BytesIO(sample_file()), "accounts.csv"
    asked = post(client, "/files", file=file)
    (unknown,) = page(asked).xpath("//tr[@class='warn']//select")
    answers = page(asked).get_element_by_id("form").fields
    answers[unknown.name] = unknown.value_options[1]
    preview = client.post("/files/read", data=dict(answers), follow_redirects=True)
    assert "New1 Changed2 Values cleared0 Unchanged5 With errors1" in text(preview)
    (confirming,) = page(preview).xpath("//form[@action='/files/confirm']")
    client.post("/files/confirm", data=dict(confirming.fields))


def mend_the_rest(client):
    attention = client.get("/attention")
    for action in ("It is the same", "Send ours again"):
        act(client, form(client, link(attention, action)))
    post(client, link(attention, "Resume"))
    post(client, link(client.get("/handlers"), "Retry all"))
    request = link(client.get("/incoming/debt_requests"), "№")
    (executor,) = page(client.get(request)).xpath("//input[@name='executor']/@value")
    post(client, request, has_debt="no", executor=executor)


def test_the_command_says_that_it_is_made_up_and_keeps_delivering(monkeypatch):
    def visit(relay, _stops, more_pages):
        app = token_app(relay, TOKEN)
        app.register_blueprint(more_pages)
        client = app.test_client()
        overview = client.get(f"/?token={TOKEN}", follow_redirects=True)
        (banner,) = page(overview).find_class("banner")
        assert "сроки придуманы" in banner.text
        assert "Отправка работает" in text(overview)
        assert client.get(banner.find("a").get("href")).data == sample_file()

        (item,) = relay.submit_many(ACCOUNTS, [account(1)]).items
        wait_for(lambda: item.outcome().status == "accepted")

    monkeypatch.setattr(Story, "play", lambda _: None)
    monkeypatch.setattr(import_module("gisrelay.cli.demo"), "serve_until_stopped", visit)

    result = CliRunner().invoke(main, ["demo", "--console"], catch_exceptions=False)

    assert "A file to upload is linked at the top of every page" in result.output
