"""Who may call what, and the errors that any request can meet."""

import re

import pytest
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.test import Client

from gisrelay import SettingsError, StorageError
from gisrelay.http_api import Token, create_app
from gisrelay.http_api.app import ENDPOINTS
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.service.support import LIMITED, READER, RECORDS, TOKEN, bearing, causes
from tests.support import (
    HOUSE,
    ORG,
    OTHER_HOUSE,
    OTHER_ORG,
    account,
    beat,
    blocks,
    deliver,
    made_up,
)

OPEN = {"/health", "/api/v1/openapi.json"}


def call(client, endpoint, headers, **query):
    names = {each.name for each in endpoint.parameters}
    return client.open(
        endpoint.path.format(operation=IMPORT),
        method=endpoint.method,
        headers=headers,
        query_string={name: value for name, value in query.items() if name in names},
    )


@pytest.mark.parametrize(
    "given",
    [None, "Bearer", f"Basic {TOKEN}", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", "Bearer \xff"],
)
def test_no_data_is_given_without_a_token(app, given):
    headers = {"Authorization": given} if given else {}

    for endpoint in (each for each in ENDPOINTS if each.path not in OPEN):
        answer = call(app.test_client(), endpoint, headers)

        assert causes(answer, 401) in (["http.no_token"], ["http.wrong_token"])
        assert answer.headers["WWW-Authenticate"].startswith("Bearer")
        assert TOKEN[:-1] not in answer.text


def test_a_read_only_token_cannot_submit(api):
    for endpoint in (each for each in ENDPOINTS if each.method == "POST"):
        assert causes(call(api, endpoint, bearing(READER)), 403) == ["http.read_only"]
    assert (
        api.get("/api/v1/summary", headers={"Authorization": f"bearer  {READER}"}).status_code
        == 200
    )


def test_a_limited_token_learns_nothing_of_another_organisation(api, box):
    deliver(box.relay, account(1), account(7777, OTHER_ORG, OTHER_HOUSE))
    limited = bearing(LIMITED)

    for endpoint in ENDPOINTS:
        plain = call(api, endpoint, limited, key="7777")
        assert not re.search(f"{OTHER_ORG}|{OTHER_HOUSE}|7777", plain.text), endpoint.name
        if "org" in (each.name for each in endpoint.parameters):
            known, unknown = (
                call(api, endpoint, limited, key="7777", org=org) for org in (OTHER_ORG, made_up(9))
            )
            assert causes(known, 403) == ["api.not_your_org"], endpoint.name
            assert known.text == unknown.text.replace(made_up(9), OTHER_ORG)

    sheet = f"Организация;Номер ЛС;Тип лицевого счета\n{OTHER_ORG};3;ЛС УО"
    for done in (
        api.post(RECORDS, json=[account(2, OTHER_ORG)], headers=limited),
        api.post(f"/api/v1/files?name=a.csv&house={HOUSE}", data=sheet, headers=limited),
    ):
        assert "is not one of your organisations" in done.json["refused"][0]["detail"]
    assert len(list(box.relay.results())) == 2


def test_a_token_of_two_organisations_names_one_for_a_summary(box):
    api = create_app(box.relay, tokens=[Token(TOKEN, orgs=[ORG, OTHER_ORG])]).test_client()

    assert causes(api.get("/api/v1/summary", headers=bearing()), 400) == ["api.name_your_org"]
    assert api.get(f"/api/v1/summary?org={ORG}", headers=bearing()).json["counts"] == []


def test_health_tells_its_causes_only_to_a_token_of_all_organisations(app, box):
    client = app.test_client()

    for headers, problems in (
        ({}, []),
        (bearing(LIMITED), []),
        (bearing(READER), ["no worker is alive"]),
    ):
        answer = client.get("/health", headers=headers)
        assert causes(answer, 503) == ["http.not_delivering"]
        assert (answer.json["ok"], answer.json["problems"]) == (False, problems)
    beat(box)
    assert client.get("/health").json["ok"]


@pytest.mark.parametrize(
    "secret", ["", "fifteen-letters", "пароль-пароль-пароль", "with a space in it", None]
)
def test_a_token_that_is_short_or_fits_no_header_is_refused(secret):
    with pytest.raises(SettingsError, match="needs 16 characters or more"):
        Token(secret)
    assert TOKEN not in repr(Token(TOKEN))


def test_an_unknown_address_or_method_is_a_problem_in_the_caller_s_language(api):
    missing = api.get(f"/api/v1/{TOKEN}", headers={"Accept-Language": "de, RU;q=0.5, en;q=0.1"})
    other = api.delete(RECORDS, headers={"Accept-Language": "ru;q=0"})

    assert causes(missing, 404) == ["http.no_such_address"]
    assert (missing.json["title"], TOKEN in missing.text) == ("Не найдено", False)
    assert causes(other, 405) == ["http.other_method"]
    assert (other.json["title"], other.headers["Allow"]) == (
        "Method Not Allowed",
        "GET, HEAD, POST",
    )


def test_a_failure_is_logged_without_personal_data_and_never_passes_for_success(
    api, box, monkeypatch, caplog
):
    def failing_with(error):
        def fail(*_):
            raise error

        monkeypatch.setattr("gisrelay.application.intake.storing.store", fail)
        return api.post(RECORDS, json=[account(1)])

    full, bug = (
        failing_with(StorageError("/srv/relay.db is full")),
        failing_with(KeyError("Образцов")),
    )

    assert (causes(full, 503), full.headers["Retry-After"]) == (["http.unavailable"], "5")
    assert causes(bug, 500) == ["http.our_fault"]
    assert ("/srv" in full.text, "/srv" in caplog.text) == (False, True)
    assert "KeyError" in caplog.text
    assert "Образцов" not in bug.text + caplog.text


def test_a_host_mounts_it_as_the_manual_shows(box, monkeypatch):
    monkeypatch.setenv("BILLING_TOKEN", TOKEN)
    names = {"relay": box.relay, "site": DispatcherMiddleware(None), "ORG": ORG}
    exec(blocks("docs/reference/http-api.md", "python")[0], names)
    client = Client(names["application"])

    assert client.post(f"/gis{RECORDS}", json=[account(1)], headers=bearing()).json["items"]
    assert client.get("/gis/api/v1/openapi.json").json["servers"] == [{"url": "/gis"}]
