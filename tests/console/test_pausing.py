"""Pausing and resuming from the console, and retrying the host's handlers."""

from gisrelay.console import User, handlers
from tests.console.support import client_of, form, link, page, post, rows, text
from tests.support import (
    HOUR,
    HOUSE,
    IMPORT,
    ORG,
    OTHER_HOUSE,
    OTHER_ORG,
    account,
    accounts,
    deliver,
    statuses,
    submit,
)

BORIS = User("boris", may_act=True, orgs=[OTHER_ORG])


def paused(box):
    return {(each.org, each.house, each.operation) for each in box.relay.summary().paused}


def resumable(client):
    return page(client.get("/pauses")).xpath("//a[contains(@href, '/resume')]/@href")


def two_orgs(box):
    submit(box.relay, account(1), account(2, org=OTHER_ORG, house=OTHER_HOUSE))
    return box


def test_each_scope_is_paused_and_resumed_once_and_alone(make_box, database):
    box = two_orgs(make_box(database=database))
    client = client_of(box.relay)
    everything = form(client, "/pause", reason="moving office")
    for _ in range(2):
        assert "put in place" in text(client.post("/pause", data=everything, follow_redirects=True))
    for scope in ({"org": ORG}, {"house": HOUSE}, {"org": ORG, "operation": IMPORT}):
        post(client, "/pause", **scope)
    assert "paused already" in text(post(client, "/pause", org=ORG))
    assert "anna: moving office" in text(client.get("/pauses"))

    widest = resumable(client)[0]
    ending = form(client, widest)
    for _ in range(2):
        assert "was ended" in text(client.post(widest, data=ending, follow_redirects=True))
    client.post("/pause", data=everything)
    box.relay.run_until_idle()

    assert paused(box) == {(ORG, None, None), (None, HOUSE, None), (ORG, None, IMPORT)}
    assert statuses(box.relay) == {"accepted": 1, "pending": 1}
    assert [each.details["by"] for each in box.relay.pause_history()] == ["anna"] * 3
    assert client.get(widest).status_code == 409
    box.relay.operator("boris").pause()
    client.post(widest, data=ending)
    assert (None, None, None) in paused(box)


def test_a_pause_needs_a_name_and_a_reason_and_keeps_them_across_languages(box):
    client = client_of(two_orgs(box).relay, User("office", may_act=True, is_shared=True))
    filled = form(client, "/pause", house=HOUSE, reason="ремонт")

    refused, again = (
        client.post(f"/pause{each}", data=filled) for each in ("", "?again=1&lang=ru")
    )
    wrong = client.post("/pause", data=filled | {"by": "Анна", "org": OTHER_ORG})

    assert [each.status_code for each in (refused, again, wrong)] == [400, 200, 400]
    assert page(again).xpath("//*[@selected]/@value|//*[@name='reason']/@value")[-2:] == [
        HOUSE,
        "ремонт",
    ]
    assert paused(box) == set()


def test_a_limited_user_pauses_and_resumes_only_their_own(box):
    boris, anna = client_of(two_orgs(box).relay, BORIS), client_of(box.relay)
    box.relay.operator("anna").pause()
    box.relay.operator("anna").pause(org=ORG)
    everything, of_another = resumable(anna)

    scopes = ({}, {"house": OTHER_HOUSE}, {"org": OTHER_ORG, "house": HOUSE}, {"org": ORG})
    assert [post(boris, "/pause", **each).status_code for each in scopes] == [400, 400, 400, 404]
    assert [boris.get(each).status_code for each in (everything, of_another)] == [403, 409]
    post(boris, "/pause", org=OTHER_ORG, house=OTHER_HOUSE)
    (own,) = resumable(boris)
    filled = form(boris, own)
    assert [boris.post(n, data=filled).status_code for n in (everything, of_another)] == [403, 403]
    assert len(paused(box)) == 3
    boris.post(own, data=filled)

    assert paused(box) == {(None, None, None), (ORG, None, None)}
    viewer = client_of(box.relay, User("vera"))
    assert [viewer.get(each).status_code for each in ("/pause", everything)] == [403, 403]
    assert resumable(viewer) == []


def test_the_pause_after_a_restore_is_left_to_the_administrator(box):
    backup = box.back_up()
    deliver(box.relay, account(1))
    box.restore(backup)
    box.relay.run_until_idle()
    (pause,) = box.relay.summary().paused
    client = client_of(box.relay)

    refused = post(client, f"/pauses/{pause.id}/resume")

    assert (resumable(client), "follows a restore" in text(refused)) == ([], True)
    assert list(box.relay.summary().paused) == [pause]


def test_failed_outcomes_show_their_errors_and_are_retried_once(make_box, database, monkeypatch):
    monkeypatch.setattr(handlers, "_LINES_PER_PAGE", 2)
    box, taken, is_broken = make_box(database=database), [], True

    @box.relay.on_outcome("save-ids")
    def save(outcome):
        if is_broken:
            raise LookupError(f"no row <{outcome.key}>")
        taken.append(outcome.key)

    deliver(box.relay, *accounts(2), account(9, org=OTHER_ORG, house=OTHER_HOUSE))
    box.run_for(HOUR)
    anna, boris = client_of(box.relay), client_of(box.relay, BORIS)
    shown = anna.get(link(anna.get("/attention"), "See the errors"))
    errors = [*rows(shown), *rows(anna.get(link(shown, "Next")))]
    assert sorted(each.partition("LookupError: ")[2][:10] for each in errors) == [
        f"no row <{key}>" for key in "129"
    ]
    one = page(anna.get(f"/handlers?org={ORG}")).xpath("//td/a[.='Retry']/@href")[0]
    assert len(rows(boris.get("/handlers"))) == 1
    assert [boris.get(each).status_code for each in (one, one.replace(ORG, ""))] == [404, 409]

    filled = form(anna, one)
    anna.post("/handlers/retry", data=filled)
    box.run_for(HOUR)
    is_broken = False
    done = anna.post("/handlers/retry", data=filled, follow_redirects=True)
    assert "Queued again: 1" in text(done)
    assert anna.get(f"/done/{done.request.args['done']}").status_code == 404
    post(boris, "/handlers/retry?handler=save-ids")
    box.run_for(HOUR)
    assert taken == ["9"]

    assert "Queued again: 2" in text(post(anna, "/handlers/retry?handler=save-ids"))
    box.run_for(HOUR)
    assert (sorted(taken), rows(anna.get("/handlers"))) == (["1", "2", "9"], [])
