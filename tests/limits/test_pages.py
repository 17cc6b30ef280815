"""What a limited user's pages say of obstacles, and of the user's own organisations."""

import pytest

from gisrelay.console import User
from tests.comparing.support import settle
from tests.console.support import acted_on, client_of, crawl, form, page, stream, text
from tests.limits.support import (
    LIMITED,
    NAMES,
    SECOND_ORG,
    foreign_day,
    foreign_ids,
    leaks,
    payer,
)
from tests.support import (
    DAY,
    ORG,
    OTHER_HOUSE,
    OTHER_ORG,
    account,
    beat,
    blocks,
    deliver,
    submit,
)

ALL_CLEAR, RUNNING = "Nothing needs your attention", "Delivery is running"
SECOND = User("anna", may_act=True, orgs=[SECOND_ORG])


def test_no_page_changes_with_another_organisations_work(office):
    def shown():
        beat(office)
        found = crawl(client_of(office.relay, LIMITED)).items()
        return {at: text(each) for at, each in found if each.mimetype == "text/html"}

    settle(office)
    before = shown()
    foreign_day(office)

    assert shown() == before
    assert any("start=" in address for address in before), "it has a chart"
    assert f"/?org={ORG}" in before


def pause_all(box):
    box.relay.operator("boris", "из-за УК Чужая").pause()


def fail_anothers_control_check(box):
    record = account(1, OTHER_ORG, OTHER_HOUSE, "чужой-1", PayerInfo=payer("Чужаков"))
    (item,) = deliver(box.relay, record)
    edited = record["data"] | {"AccountGUID": item.outcome().gis_id, "PayerInfo": payer("Чужой")}
    box.type_in({"org": OTHER_ORG, "data": edited})
    settle(box)


def fail_to_write(box):
    return "duplicate key: чужой-1"


@pytest.mark.parametrize(
    ("trouble", "verdict"),
    [
        (pause_all, "Delivery is paused"),
        (fail_anothers_control_check, "Delivery is partly paused"),
        (fail_to_write, "Delivery has stopped"),
    ],
)
def test_an_obstacle_to_all_is_shown_without_its_detail(make_box, trouble, verdict):
    box = make_box(names=NAMES)
    beat(box, trouble(box))
    submit(box.relay, account(21, SECOND_ORG))
    client = client_of(box.relay, SECOND)

    found = crawl(client)

    assert verdict in text(found["/"])
    assert ALL_CLEAR not in text(client.get("/attention"))
    assert leaks(client_of(box.relay).get("/").text, []) != []
    shown = "".join(each.text for each in found.values() if each.mimetype == "text/html")
    assert leaks(shown, foreign_ids(box.relay)) == []


def test_the_all_clear_goes_by_all_of_ones_own_organisations_and_no_other(office):
    foreign_day(office)
    address = f"/attention?org={SECOND_ORG}"
    office.advance(120)
    assert "Delivery is not running" in text(client_of(office.relay, SECOND).get(address))
    beat(office)

    alone, of_two = (client_of(office.relay, each).get(address) for each in (SECOND, LIMITED))

    assert ALL_CLEAR in text(alone)
    assert RUNNING in text(client_of(office.relay, SECOND).get("/"))
    assert ALL_CLEAR not in text(of_two)
    assert page(of_two).xpath("//div[@class='notice warn elsewhere']//a/text()") == ["УК Берёзка"]


def test_a_handlers_failure_is_shown_to_the_records_organisation_alone(box):
    box.relay.on_outcome("save-ids")(lambda outcome: 1 / 0)
    submit(box.relay, account(1))
    box.run_for(DAY, until=lambda: box.relay.summary().parked)
    beat(box)

    def attention(user, org):
        return text(client_of(box.relay, user).get(f"/attention?org={org}"))

    assert "save-ids" in attention(LIMITED, ORG)
    assert "Your other organisations that need attention" in attention(LIMITED, SECOND_ORG)
    assert ALL_CLEAR in attention(SECOND, SECOND_ORG)


def test_a_form_is_void_once_the_users_organisations_change(office):
    address = f"/act/again?record={stream(office.relay, '2')}"
    forms = [
        form(client_of(office.relay, User("anna", True, orgs=n)), address) for n in (None, [ORG])
    ]
    narrowed = client_of(office.relay, SECOND)

    answers = [narrowed.post(to, data=each) for to in ("/act", "/form") for each in forms]

    assert {each.status_code for each in answers} == {403}
    assert "This form is out of date" in text(answers[0])
    assert acted_on(office.relay) == []


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (program,) = blocks("docs/how-to/limit-a-user.md", "python")

    exec(program, {})  # it has its own assertions


def test_a_user_with_no_organisation_is_told_so(office):
    client = client_of(office.relay, User("anna", orgs=[]))

    for address in ("/", "/search?q=2", f"/record/{stream(office.relay, '2')}", "/rejected.csv"):
        assert (answer := client.get(address)).status_code == 403
        assert text(answer).startswith("You have no organisations yet")
