"""A short month with a bit of everything, which reaches the store's every query."""

from datetime import date

from gisrelay.domain.days import day_of
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.attachments.support import SMALL, answer
from tests.month.support import M, altered, put, send
from tests.support import DAY, HOUR, HOUSE, ORG, OTHER_ORG, account, deliver, made_up, submit

SETTINGS = {
    "incoming": {"readings": [ORG], "debt_requests": [ORG], "every": 6 * HOUR},
    "audit": {"keep_exports": DAY},
}


def play(box, folder):
    """Returns what the relay told its user on the way."""
    relay, gis, anna, told = box.relay, box.gis, box.relay.operator("anna", "why not"), []
    mended = []

    @relay.on_outcome("save")
    def save(outcome):
        if outcome.key == "7" and not mended:
            raise ValueError(outcome.key)

    box.fault("lost-ack")
    box.fault("crash", on=IMPORT, stored=1)
    box.fault("reject-item", account="8")
    items = put(box, *reversed([M.building(), *M.household("1"), *M.household("2")]))
    box.run_for(1)
    told.append(relay.summary())
    deliver(relay, *(account(n, house=made_up(1)) for n in (7, 8, 9)))
    meter = next(item for item in items if item.key == "meter 1").outcome().gis_id
    gis.portal.enter_reading(meter, "14")
    request = gis.portal.raise_debt_request(
        ORG, HOUSE, respond_by=date.fromisoformat(day_of(box.now + 2 * DAY))
    )
    gis.deny(OTHER_ORG)
    submit(relay, account(10, org=OTHER_ORG))
    box.run_for(7 * HOUR)
    told += [relay.summary(), relay.health().problems, list(relay.incoming())]

    gis.allow(OTHER_ORG)
    anna.resume()
    anna.retry("8")
    (scan := folder / "act.pdf").write_bytes(SMALL)
    send(
        box,
        answer(gis, scan, request=request.guid),
        altered(M.account("1"), data={"TotalSquare": "50"}),
    )
    told.append(list(relay.org(ORG).export("exportAccountData", {"FIASHouseGuid": HOUSE})))
    anna.erase("9")
    anna.erase(meter)
    box.advance(2 * DAY)
    box.fault("hang-running", on=IMPORT)
    deliver(relay, account(11, house=made_up(2)))
    mended.append("7")
    anna.retry(relay.summary().parked[0].subject)
    deliver(relay, account(8, house=made_up(1), TotalSquare="1"))

    told += [relay.audit.seal(), relay.audit.export(org=ORG), list(relay.outcomes())]
    told += [relay.history(name) for name in ("7", gis.sends()[-1].message_guid, meter)]
    told += [relay.pause_history(), list(relay.results()), list(relay.org(ORG).results("7"))]
    return told


def events(relay):
    """Without their positions, in which PostgreSQL leaves gaps."""
    with relay.ports.store.read() as tx:
        return [each[1:] for each in tx.raw_rows.events(0, 10**6)]
