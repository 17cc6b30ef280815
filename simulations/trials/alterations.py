"""Simulates staff who change, in the portal, the very fields that accepted records give."""

from contextlib import suppress
from datetime import date, timedelta
from random import Random

from gisrelay.adapters.soap.xml import Element
from gisrelay.domain.values import Data, repeated
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.kinds.acknowledgments import in_force, is_matched
from gisrelay.simulations.fake_gis.kinds.meters import PASSPORT
from gisrelay.simulations.fake_gis.kinds.supply_contracts import TERMS
from gisrelay.simulations.fake_gis.register import Kind, Thing
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.matches import MATCHES
from gisrelay.simulations.sandbox import Sandbox
from gisrelay.simulations.trials import changes
from gisrelay.simulations.trials.conditions import HOUSES
from gisrelay.simulations.trials.content import is_draft
from gisrelay.simulations.trials.evidence import Evidence
from gisrelay.simulations.trials.ledger import Ledger, Name
from gisrelay.simulations.trials.matched import pair_of
from gisrelay.simulations.trials.staff import Staff, is_editable
from gisrelay.simulations.trials.steps import CANARY, CLOSING, Alter, Alteration, house_guid

_KINDS = (
    Kind.ACCOUNT,
    Kind.PREMISES,
    Kind.METER,
    Kind.BILL,
    Kind.READING,
    Kind.SERVICE,
    Kind.SUPPLY_CONTRACT,
    Kind.SUPPLY_ADDRESS,
)
_ROWS_OF_A_KIND = 3
_PARENT_HAS_CHANGED = (codes.SERVICE_DELETED, codes.STALE_VERSION, codes.READING_IS_LATE)


class Alterations:
    """Plays `Alter` steps, and remembers each edit so that staff can put the old values back."""

    def __init__(self, box: Sandbox, ledger: Ledger) -> None:
        self._box = box
        self._ledger = ledger
        self._undoing: dict[Element, Data] = {}  # by what the edit left in GIS

    def play(self, step: Alter) -> None:
        """Alter a few rows of each kind, among those that the step suits."""
        ledger, random = self._ledger, Random(step.pick)
        self._box.gis.catch_up()
        evidence = Evidence(self._box, ledger)
        accepted = changes.accepted_items(ledger)
        stories = {name: changes.RowStory(evidence, name, item) for name, item in accepted.items()}
        # By the row's id, since an operator can make two records share a row.
        rows = {
            story.thing.guid: (name, story.thing)
            for name, story in stories.items()
            if story.writes and self._suits(step.how, name, story.thing)
        }
        for kind in _KINDS:
            fitting = [(name, thing) for name, thing in rows.values() if thing.kind is kind]
            most = 1 if step.how in (Alteration.MOVE, Alteration.CLOSE) else _ROWS_OF_A_KIND
            for name, thing in random.sample(fitting, min(len(fitting), most)):
                self._alter(step.how, thing, ledger.items[name, accepted[name]].data, random)
        if step.how in (Alteration.RETYPE, Alteration.CLOSE):
            self._alter_a_match(step.how, accepted, random)

    def _alter_a_match(self, how: Alteration, accepted: dict[Name, int], random: Random) -> None:
        """Cancel a settled match of ours. To retype it is to match a smaller sum in its place."""
        ledger, gis = self._ledger, self._box.gis
        live = {(each.payment, each.bill) for each in in_force(gis.register)}
        outcomes = (
            ledger.heard[at] for at in accepted.items() if changes.is_settled(ledger, at[0])
        )
        ours = {pair_of(each) for each in outcomes if each.operation == MATCHES}
        if not (pairs := sorted(ours & live)):
            return
        payment, bill = random.choice(pairs)
        gis.portal.match_payment(bill, payment=payment, matched=False)
        if how is Alteration.RETYPE:
            amount = f"7.{len(gis.register.writes) % 100:02}"
            with suppress(RefusedError):  # GIS may have taken more than the payment elsewhere
                gis.portal.match_payment(bill, payment=payment, amount=amount)

    def _suits(self, how: Alteration, name: Name, thing: Thing) -> bool:
        """Return whether staff may alter the row so.

        A new value cannot be taken for ours. Any other edit could, so it waits until nothing of the
        record is under way: the relay assumes that nobody edits a record that is in doubt.
        """
        renews_ids = Variant.CORRECTION_CHANGES_ID in self._box.gis.variants
        withdraws = renews_ids and thing.kind is Kind.BILL  # the old id, as we might have done
        may_look_ours = how is not Alteration.RETYPE or withdraws
        if may_look_ours and not changes.is_settled(self._ledger, name):
            return False
        if how is Alteration.PUT_BACK:
            return thing.element in self._undoing and is_editable(self._box.gis, thing)
        is_live = is_editable(self._box.gis, thing) and not is_draft(thing.data)
        is_lone_account = name[1].startswith(CANARY)  # a month's accounts have children
        return is_live and (how is Alteration.RETYPE or is_lone_account)

    def _alter(self, how: Alteration, thing: Thing, given: Data, random: Random) -> None:
        gis = self._box.gis
        if how is Alteration.PUT_BACK:
            typed = self._undoing[thing.element]
        elif how is Alteration.CLOSE:
            typed = {"Closed": CLOSING}
        elif how is Alteration.MOVE:
            elsewhere = sorted(set(map(house_guid, range(HOUSES))) - thing.houses)
            typed = {"Accommodation": [{"FIASHouseGuid": random.choice(elsewhere)}]}
        else:
            typed = _retyped(thing, given, len(gis.register.writes), random)
        if thing.kind is Kind.BILL and is_matched(gis.register, thing):
            return  # GIS may have to withdraw a bill to correct it, which it refuses for this one
        held = thing.data[PASSPORT] if thing.kind is Kind.METER else thing.data
        held = held["Pair"] if thing.kind is Kind.SUPPLY_ADDRESS else held
        before = len(gis.register.writes)
        try:
            Staff(gis, self._box.relay.ports.codec, thing.org).edit(thing, typed)
        except RefusedError as refusal:
            if refusal.args[0] in _PARENT_HAS_CHANGED:
                return
            raise
        # A contract that was prolonged cannot be shortened again.
        if how is not Alteration.PUT_BACK and thing.kind is not Kind.SUPPLY_CONTRACT:
            *_, left = (each for each in gis.register.writes[before:] if each.kind is thing.kind)
            self._undoing[left.element] = {field: held.get(field) for field in typed}


def _retyped(thing: Thing, given: Data, serial: int, random: Random) -> Data:
    """Draw another value for a field that records give. `serial` makes the value unique."""
    number = f"7{serial}.5"
    match thing.kind:
        case Kind.PREMISES:
            return {"TotalArea": number}
        case Kind.METER:
            return {"MeteringDeviceModel": f"СВ-7{serial}"}
        case Kind.READING:
            return {"MeteringValue": number}
        case Kind.SERVICE:
            return {"SortOrder": str(500 + serial)}
        case Kind.SUPPLY_CONTRACT:
            ends = date.fromisoformat(thing.data[TERMS]["ComptetionDate"][:10])
            return {"ComptetionDate": str(ends + timedelta(days=serial))}
        case Kind.SUPPLY_ADDRESS:
            return {"StartSupplyDate": str(date(2026, 2, 1) + timedelta(days=serial))}
        case Kind.BILL:
            first, *others = repeated(thing.data["ChargeInfo"])
            line = first["HousingService"]
            change = {random.choice(["Rate", "TotalPayable"]): number}
            return {"ChargeInfo": [{"HousingService": line | change}, *others]}
    choices: list[Data] = [{"TotalSquare": number}]
    if "ResidentialSquare" in given:
        choices += [{"ResidentialSquare": number}, {"ResidentialSquare": None}]
    if "HeatedArea" in given:  # which records only ever clear
        choices.append({"HeatedArea": number})
    payer = thing.data["PayerInfo"] or {}
    if "Ind" in payer and given.get("PayerInfo"):
        choices.append(
            {"PayerInfo": {"Ind": {"Surname": f"{CANARY}{serial}", "FirstName": CANARY}}}
        )
    return random.choice(choices)
