"""Debt requests in the console, and the form that answers one."""

from io import BytesIO

import pytest
from werkzeug.datastructures import Headers

from gisrelay.console import User, debt_requests, incoming
from gisrelay.console.standalone import body_limit, token_app
from tests.attachments.support import ANSWERS, contents
from tests.console.support import TOKEN, client_of, form, link, page, post, rows, text
from tests.console.test_incoming import days_ago
from tests.month.earlier_program import EarlierProgram
from tests.month.support import M, put, texts
from tests.support import HOUR, HOUSE, ORG, OTHER_ORG, made_up

CLERK = made_up(0xC1)
NO_DEBT = {"has_debt": "no", "executor": CLERK}
DEBT = NO_DEBT | {
    "has_debt": "yes",
    "last_name": ["Иванов", "", "Петрова"],
    "first_name": ["Иван", "", "Анна"],
    "middle_name": ["Ильич", "", ""],
    "snils": ["112-233-445 95", "", ""],
}


def ask(box, *days_to_answer):
    """Fetches a request for each deadline, and returns the addresses of their pages."""
    asked = [
        box.gis.portal.raise_debt_request(
            ORG, HOUSE, sent=days_ago(box, 30 - n), respond_by=days_ago(box, -days)
        )
        for n, days in enumerate(days_to_answer)
    ]
    box.relay.run_until_idle()
    return [f"/debt-request/{ORG}/{each.guid}" for each in asked]


def listed(client, address="/incoming/debt_requests"):
    shown = client.get(address)
    following = link(shown, "Next")
    return page(shown).xpath("//tbody//th/a/@href") + (
        listed(client, following) if following else []
    )


@pytest.fixture
def box(make_box):
    return make_box(incoming={"debt_requests": [ORG]})


def test_open_ones_come_first_and_an_answer_goes_once(make_box, database, monkeypatch):
    monkeypatch.setattr(incoming, "_LINES_PER_PAGE", 2)
    box = make_box(database=database, incoming={"debt_requests": [ORG]})
    old, later, late, soon, newest = ask(box, -20, 5, -1, 2, 3)
    anna, boris = client_of(box.relay), client_of(box.relay, User("boris", may_act=True))
    assert listed(anna) == [late, soon, newest, later, old]
    assert late in page(anna.get("/records?status=late")).xpath("//a/@href")
    filled, rival = form(anna, soon, **NO_DEBT), form(boris, soon, **DEBT)

    answers = [anna.post(soon, data=filled, follow_redirects=True) for _ in range(2)]
    refused = [boris.post(soon, data=rival), anna.post(soon, data=filled | DEBT)]
    box.relay.run_until_idle()

    assert ["Answer on its way" in text(each) for each in answers] == [True, True]
    assert ["answered already" in text(each) for each in refused] == [True, True]
    (sent,) = box.gis.sends(ANSWERS)
    assert texts(sent, "hasDebt") == ["false"]
    shown = anna.get(soon)
    assert "GIS has the answer There is no debt Answered by anna" in text(shown)
    assert not page(shown).xpath("//main//form")
    assert listed(anna) == [late, newest, later, soon, old]
    assert page(anna.get(later)).xpath("//input[@name='executor']/@value") == [CLERK]
    assert anna.get("/incoming/debt_requests.csv").text.count("GIS has the answer") == 1


def answer_with_a_debt(box):
    (address,) = ask(box, 5)
    paper = (BytesIO(b"%PDF court order"), "../scans/приказ.pdf")

    post(client_of(box.relay), address, **DEBT, files=[paper])
    box.relay.run_until_idle()

    (sent,) = box.gis.sends(ANSWERS)
    assert [texts(sent, name) for name in ("lastName", "snils", "Name")] == [
        ["Иванов", "Петрова"],
        ["11223344595"],
        ["приказ.pdf"],
    ]
    assert contents(box.gis) == [b"%PDF court order"]
    assert "GIS has the answer There is a debt Иванов Иван Ильич" in text(
        client_of(box.relay).get(address)
    )


def test_a_debt_goes_with_its_debtors_and_papers(box):
    answer_with_a_debt(box)


def test_and_fits_both_official_schemas(make_box, official):
    answer_with_a_debt(make_box(schemas=official, incoming={"debt_requests": [ORG]}))


def test_a_bad_answer_is_refused_with_its_cause_and_keeps_what_was_typed(box, monkeypatch):
    monkeypatch.setattr(debt_requests, "MAX_FILES_MEBIBYTES", 0.00001)
    (address,) = ask(box, 5)
    client = client_of(box.relay)
    causes = {
        "нужно указать должника": NO_DEBT | {"has_debt": "yes"},
        "только с ответом": DEBT | {"has_debt": "no"},
        "№ 2 нужны фамилия и имя": DEBT | {"first_name": ["Иван"]},
        "11 цифр": DEBT | {"snils": "1"},
        "GUID из 36": NO_DEBT | {"executor": "Анна"},
        "есть ли задолженность": {"executor": CLERK},
        "Задолженность [1] / Должник / Фамилия": DEBT | {"last_name": ["я" * 256, "", "я"]},
        "файл a.pdf пуст": DEBT | {"files": (BytesIO(), "a.pdf")},
        "файлы вместе больше": DEBT | {"files": (BytesIO(b"x" * 20), "a.pdf")},
    }

    for cause, typed in causes.items():
        refused = post(client, f"{address}?lang=ru", **typed, description="по решению суда")
        assert cause in page(refused).xpath("string(//*[@role='alert'])")
        assert page(refused).xpath("//input[@name='description']/@value") == ["по решению суда"]
    again = client.post(f"{address}?again=1&more=1&lang=en", data=form(client, address, **DEBT))

    assert page(again).xpath("//input[@name='last_name']/@value") == ["Иванов", "", "Петрова", ""]
    assert list(box.relay.results()) == []


def test_a_body_past_the_limit_is_refused_from_its_length_and_other_forms_stay_small(box):
    (address,) = ask(box, 5)
    client, most = client_of(box.relay), debt_requests.MAX_BODY_BYTES
    app = token_app(box.relay, TOKEN)
    signed_in = app.test_client().get(f"/?token={TOKEN}").headers["Set-Cookie"].partition(";")[0]

    too_long = {"CONTENT_LENGTH": str(most + 1)}
    refused = client.post(address, data=form(client, address), environ_overrides=too_long)

    assert (refused.status_code, "more than 20 MB" in text(refused)) == (413, True)
    asked = ((address, signed_in), (address, ""), ("/pause", signed_in), ("/nowhere", signed_in))
    limits = [body_limit(app, path, Headers({"Cookie": cookie})) for path, cookie in asked]
    assert limits == [most, *[64 * 1024] * 3]


def test_a_rejected_answer_can_be_given_again_and_a_host_s_own_counts(box):
    ours, theirs = ask(box, 5, 5)
    client = client_of(box.relay)
    filled = form(client, theirs, **NO_DEBT)
    box.fault("reject-item", on=ANSWERS)
    post(client, ours, **NO_DEBT)
    box.relay.run_until_idle()
    assert rows(client.get("/incoming/debt_requests"))[0].endswith("Answer rejected")

    post(client, ours, **NO_DEBT)
    put(box, M.debt_answer(theirs.rpartition("/")[2]))
    assert client.post(theirs, data=filled).status_code == 400
    box.relay.run_until_idle()

    assert [each.status for each in box.relay.results()] == ["accepted"] * 2


def test_an_answer_from_the_portal_is_noticed_and_never_replaced(make_box, database, newest):
    box = make_box(database=database, schemas=newest, incoming={"debt_requests": [ORG]})
    seen, raced = addresses = ask(box, 1, 2)
    client, staff = client_of(box.relay), EarlierProgram(box, newest)
    debt = {"hasDebt": True, "debtInfo": {"person": {"firstName": "Ян", "lastName": "Тайный"}}}

    def in_the_portal(address, action, **fields):
        request = {"subrequestGUID": address.rpartition("/")[2], "actionType": action}
        staff.line(ANSWERS, {"action": request | fields})

    for each in addresses:
        in_the_portal(each, "Send", responseData=debt | {"executorGUID": CLERK})
    post(client, raced, **NO_DEBT)
    box.run_for(2 * HOUR)

    assert [len(each.writes) for each in box.gis.held("debt-request")] == [2, 2]
    assert "GIS has another answer to this request" in text(client.get(raced))
    for shown in map(client.get, addresses):
        assert "Answered outside gisrelay" in text(shown)
        assert not page(shown).xpath("//main//form")
    assert "debt_requests" not in [each.work for each in box.relay.summary().deadlines]
    assert box.relay.audit.verify().flaws == []

    in_the_portal(seen, "Revoke")
    box.run_for(2 * HOUR)
    post(client, seen, **NO_DEBT)
    box.relay.run_until_idle()
    assert "GIS has the answer" in text(client.get(seen))
    assert len(list(box.relay.incoming())) == 2


def test_an_erased_answer_does_not_make_its_request_due_again(box):
    (address,) = ask(box, 1)
    post(client_of(box.relay), address, **DEBT)
    box.relay.run_until_idle()

    box.relay.operator("anna").erase(next(box.relay.results()).key)

    assert box.relay.summary().deadlines == []


def test_only_the_organisation_s_own_operators_answer(box):
    first, second = ask(box, 5, 5)
    stranger = client_of(box.relay, User("boris", may_act=True, orgs=[OTHER_ORG]))
    viewer, client = client_of(box.relay, User("vera")), client_of(box.relay)
    strangers = form(stranger, "/pause", **NO_DEBT)

    for address in (first, first.replace(ORG, OTHER_ORG)):
        assert stranger.get(address).status_code == 404
        assert stranger.post(address, data=strangers).status_code == 404
    assert not page(viewer.get(first)).xpath("//main//form")
    assert client.post(second, data=form(client, first, **NO_DEBT)).status_code == 403
    assert list(box.relay.results()) == []
