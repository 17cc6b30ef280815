"""Gives Anna's organisation and another one something to show on every page."""

from gisrelay.console import User
from gisrelay.simulations.fake_gis.faults import IMPORT
from gisrelay.simulations.month import Month
from tests.comparing.support import retype, settle
from tests.console.support import HUNG, client_of, form, hang, post
from tests.input_files import support as files
from tests.limits.support import LIMITED, foreign_day, pause_theirs, things
from tests.month.support import altered, put
from tests.support import HOUR, ORG, account
from tests.timeliness.support import houseless

MONTH = "2026-01"  # that of virtual time
BEFORE_NARROWING = User("anna", may_act=True)


def scene(box):
    """Returns her things and theirs. She got her forms for theirs before she was limited."""
    relay = box.relay
    relay.on_outcome("save-ids")(lambda outcome: {}[outcome.key])
    hang(box, account(7))
    theirs, ours = foreign_day(box), things(box, ORG, "свой-1", "Иванов", "7")
    relay.operator("boris").resume()
    settle(box)

    both = [_begin_work(box, each) for each in (ours, theirs)]
    box.run_for(HOUR)
    pause_theirs(box)
    for it in both:
        month = Month(it.org, it.house, 2026, 1)
        bill, payment = month.bill("1"), houseless(month.payment("no such flat"))
        put(box, *(altered(each, key=f"{it.key} {MONTH}") for each in (bill, payment)))
    clients = (client_of(relay, user) for user in (LIMITED, BEFORE_NARROWING))
    found = [_with_files(n, _with_forms(n, relay, it)) for n, it in zip(clients, both, strict=True)]
    relay.audit.seal()
    return found


def _begin_work(box, it):
    retype(next(n for n in box.gis.held("account") if n.guid == it.gis_id), "TotalSquare", "99")
    return it._replace(
        comparison=box.relay.org(it.org).order_diff(IMPORT, house=it.house).id,
        debt_request=box.gis.portal.raise_debt_request(it.org, it.house).guid,
    )


def _with_forms(client, relay, it):
    """Adds the receipts of some actions, and the forms that the user still holds."""
    checks = (f"/act/check?record={it.record}", f"/act/check?{HUNG}&org={it.org}")
    done = (client.post("/act", data=form(client, each)).location for each in checks)
    receipt, groups_receipt = (each.rpartition("/")[2] for each in done)
    paused = post(client, f"/pause?org={it.org}", org=it.org, house=it.house)
    (pause,) = (n.id for n in relay.summary().paused if (n.org, n.house) == (it.org, it.house))
    (failed,) = relay.queries.failed_outcomes(it.org, ("", 0), 1)
    forms = {
        **dict.fromkeys(("/form", "/act"), form(client, checks[0])),
        "/debt-request": form(client, f"/debt-request/{it.org}/{it.debt_request}"),
        "/pauses": form(client, f"/pauses/{pause}/resume"),
        "/handlers/retry": form(client, f"/handlers/retry?org={it.org}&handler=save-ids"),
    }
    return it._replace(
        receipt=receipt,
        groups_receipt=groups_receipt,
        pause=pause,
        pauses_receipt=paused.request.args["done"],
        outcome=failed.cursor,
        forms=forms,
    )


def _with_files(client, it):
    """Adds a draft and a confirmed file, each with a bad row, and their forms."""
    rows = (f"{n};ЛС УО;{it.house};{area};{it.surname};Ян" for n, area in ((60, 1), (61, "?")))
    content = files.lines(files.HEADER, *rows)
    draft, file = (files.upload(client, content, f"{it.key}.csv", it.org) for _ in range(2))
    pages = {
        "/files/read": client.get(f"{files.address(draft)}/reading"),
        "/files/confirm": file,
        "/files/discard": draft,
    }
    forms = {action: files.filled(page, action)[1] for action, page in pages.items()}
    files.confirm(client, file)
    draft, file = (files.address(each).rpartition("/")[2] for each in (draft, file))
    return it._replace(draft=draft, file=file, forms=it.forms | forms)
