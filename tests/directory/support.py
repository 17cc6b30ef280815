"""A management company with two houses, as the fake GIS knows it."""

from tests.support import HOUSE, ORG, OTHER_HOUSE, sql

NAME = "ООО «Зелёный двор»"
ADDRESS, OTHER_ADDRESS = "г. Тверь, ул. Мира, д. 9", "г. Тверь, ул. Мира, д. 10"
PAST, FUTURE = "2020-01-01", "2040-01-01"


def company(box):
    known = box.gis.organisations
    known.register(ORG, NAME, full_name="Общество с ограниченной ответственностью «Зелёный двор»")
    known.delegate(ORG)
    known.addresses |= {HOUSE: ADDRESS, OTHER_HOUSE: OTHER_ADDRESS}
    return known.manage(ORG, [OTHER_HOUSE, HOUSE])


def learnt(box):
    company(box)
    assert box.relay.orgs().complete
    assert box.relay.houses(ORG).complete
    return box.relay


def guids(listing):
    return {each.guid for each in listing}


def unread(listing):
    return {each.operation: each.essential for each in listing.unread}


def is_at_rest(relay):
    return sql(relay, "SELECT subject FROM work") == [] and not relay.summary().paused
