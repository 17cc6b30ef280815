"""Three organisations in one database. Anna works for two of them, and not for the third."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from gisrelay.api.limited import limited
from gisrelay.console import User
from gisrelay.domain.org_limit import OrgLimit
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.console.support import hang, orphan, stream
from tests.support import HOUSE, ORG, OTHER_HOUSE, OTHER_ORG, account, deliver, made_up, sql

SECOND_ORG, SECOND_HOUSE = made_up(0xB1), made_up(0xB2)
LIMITED = User("anna", may_act=True, orgs=[ORG, SECOND_ORG])

# Whatever is the third organisation's has this in it, or is one of `foreign_ids`.
MARK = "чуж"
NAMES = {
    "orgs": {"УК Берёзка": ORG, "ТСЖ Ясень": SECOND_ORG, "УК Чужая": OTHER_ORG},
    "houses": {"ул. Мира, 1": HOUSE, "ул. Мира, 2": SECOND_HOUSE, "ул. Чужая, 3": OTHER_HOUSE},
}


class Things(NamedTuple):
    """What an address or a form can name, of one organisation."""

    org: str
    name: str
    house: str
    address: str
    key: str
    surname: str
    record: str  # it hangs
    message: str
    transport_guid: str
    gis_id: str
    receipt: str = made_up(0xE1)
    groups_receipt: str = made_up(0xE2)
    draft: str = made_up(0xE3)
    file: str = made_up(0xE4)
    comparison: str = made_up(0xE5)
    debt_request: str = made_up(0xE6)
    pause: str = made_up(0xE7)
    pauses_receipt: str = made_up(0xE8)
    outcome: int = 999  # the cursor of one that a handler has failed on
    forms: Mapping[str, dict] = MappingProxyType({})  # filled in, by where they post, less any id

    @property
    def texts(self):
        return [each for each in self if isinstance(each, str)]


UNKNOWN = Things(
    made_up(0xF1),
    "УК Небывалая",
    made_up(0xF2),
    "ул. Небывалая, 4",
    "небывалый-1",
    "Небывалов",
    *map(made_up, range(0xF3, 0xF7)),
)


def payer(surname):
    return {"Ind": {"Surname": surname, "FirstName": "Ян"}}


def own_day(box):
    """Anna's first organisation has 1 accepted, 2 rejected and 9 waiting. Her second has 21."""
    box.fault("reject-item", account="2")
    deliver(box.relay, account(1, key="свой-1", PayerInfo=payer("Иванов")), account(2), orphan(9))
    deliver(box.relay, account(21, SECOND_ORG, SECOND_HOUSE, PayerInfo=payer("Иванов")))


def foreign_day(box):
    """The third has every kind of trouble, and namesakes of Anna's records in her own house."""

    def theirs(number, house=OTHER_HOUSE, **fields):
        fields = {"PayerInfo": payer("Чужаков")} | fields
        return account(number, OTHER_ORG, house, f"чужой-{number}", **fields)

    box.fault("reject-item", account="3")
    waiting = theirs(4, Accommodation=[{"PremisesGUID": {"ref": "чужая квартира"}}])
    deliver(box.relay, theirs(1), theirs(3), waiting | {"due": "2020-01-10"})
    deliver(box.relay, theirs(5, HOUSE, PayerInfo=payer("Иванов")) | {"key": "свой-1-чужой"})
    hang(box, theirs(7001))
    pause_theirs(box)
    return things(box, OTHER_ORG, "чужой-1", "Чужаков", "чужой-7001")


def pause_theirs(box):
    boris = box.relay.operator("boris", "чужие дела")
    boris.pause(org=OTHER_ORG)
    boris.pause(house=OTHER_HOUSE)


def things(box, org, key, surname, hung_key):
    relay, record = box.relay, stream(box.relay, hung_key)
    message = next(n.details["message"] for n in relay.history(record) if n.name == "Batched")
    (sent,) = (n.raw.decode() for n in box.gis.sends(IMPORT) if n.message_guid == message)
    transport_guid = sent.partition("TransportGUID")[2].partition(">")[2][:36]
    (accepted,) = relay.results(key)
    ((house,),) = sql(
        relay, "SELECT meaning FROM records JOIN labels ON label = house WHERE key = :key", key=key
    )
    known = relay.queries.directory()
    named = (org, known.orgs.of(org), house, known.houses.of(house))
    return Things(*named, key, surname, record, message, transport_guid, accepted.gis_id)


def foreign_ids(relay):
    found = {OTHER_ORG, OTHER_HOUSE}
    for outcome in list(relay.results(org=OTHER_ORG)):
        record = outcome.id.partition(":")[0]
        found |= {record, outcome.gis_id, *(each.message for each in relay.history(record))}
    return found - {None}


def leaks(shown, ids):
    return [each for each in (MARK, *ids) if each in shown.lower()]


def annas(relay, *orgs):
    return limited(relay, OrgLimit.of(orgs or LIMITED.orgs))
