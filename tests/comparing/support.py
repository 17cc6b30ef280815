"""Staff's edits, and short ways to say what a comparison found."""

from tests.support import HOUSE, IMPORT, MINUTE, ORG

PAST_GRACE = 6 * MINUTE


def settle(box):
    """Let exports catch up, and let the control checks pass."""
    box.run_for(2 * PAST_GRACE)


def edit(box, number, **fields):
    """Change an account as staff do. None takes a field away."""
    held = next(each for each in box.gis.accounts() if each.number == str(number))
    data = held.data | {"AccountGUID": held.guid} | fields
    data = {name: value for name, value in data.items() if value is not None}
    return box.type_in({"org": ORG, "data": data})


def retype(thing, field, value):
    """Change one value in the XML that the fake holds of a thing of any kind."""
    thing.element.find(f".//{{*}}{field}").text = value


def diff(box, records=None, operation=IMPORT, house=HOUSE, **options):
    return box.relay.org(ORG).diff(operation, records, house=house, **options)


def states(found):
    return {line.key or line.label: line.state.value for line in found.lines}


def fields(differences):
    return {each.field: (each.ours, each.gis) for each in differences}


def drifted(box):
    return {each.key: fields(each.drift) for each in box.relay.results() if each.drift}
