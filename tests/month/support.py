"""Short ways to submit a month's records and to see what GIS holds."""

from gisrelay.simulations.month import Entry, Month
from tests.support import HOUSE, ORG

M = Month(ORG, HOUSE)


def put(box, *entries):
    items = []
    for entry in entries:
        done = box.relay.submit_many(entry.operation, [entry.record])
        if done.refused:
            raise done.refused[0].error
        items += done.items
    return items


def send(box, *entries):
    items = put(box, *entries)
    box.relay.run_until_idle()
    return items


def given(box, *entries):
    """Deliver what a test builds on."""
    items = send(box, *entries)
    assert [item.outcome().status for item in items] == ["accepted"] * len(items), [
        item.outcome() for item in items
    ]
    return items


def parents(*numbers, up_to):
    """A house and, for each flat, the records that come before `up_to`."""
    order = ["flat", "account", "meter", "reading", "bill", "payment"]
    return [M.building(), *(each for n in numbers for each in M.household(n)[: order.index(up_to)])]


def on_flats_of_another_program(box, count):
    """Place a house of which the relay keeps no record, and return each flat's Accommodation."""
    backup = box.back_up()
    given(box, M.building(), *(M.flat(str(number)) for number in range(1, count + 1)))
    box.restore(backup, marks=False)
    return [[{"PremisesGUID": flat.guid}] for flat in box.gis.held("premises")]


def altered(entry, *, key=None, data=None, context=None, **top):
    record = entry.record
    changes = {
        "key": key or record["key"],
        "data": record["data"] | (data or {}),
        "context": record["context"] | (context or {}),
    }
    return Entry(entry.operation, record | changes | top)


def codes(item):
    return [error.code for error in item.outcome().errors]


def texts(request, name):
    return [each.text for each in request.body.iter(f"{{*}}{name}")]
