"""An account's payer, whose fields describe one person and so are kept or replaced together."""

from collections.abc import Collection

from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.lookalikes import folded
from gisrelay.domain.recipes.spellings import CODED, Shape, caseless, day, reduced, text
from gisrelay.domain.values import Data

PERSON = "PayerInfo.Ind"
_DOCUMENT = f"{PERSON}.ID"
_NAME = frozenset({"Surname", "FirstName"})
_PROOFS = frozenset({"SNILS", "ID"})  # GIS holds one or the other
_IN_A_DOCUMENT = frozenset({"Type", "Number", "IssueDate"})
_OF_THE_PREMISES = "isAccountsDivided"

_WHO: dict[str, Shape] = {
    "Org": {"orgVersionGUID": caseless},
    "Ind": {
        **dict.fromkeys(("Surname", "FirstName", "Patronymic"), folded),
        **dict.fromkeys(("Sex", "SNILS"), text),
        "DateOfBirth": day,
        "ID": {"Type": CODED, "Series": folded, "Number": folded},
    },
}


def completed(given: Data, held: Data, cleared: Collection[str]) -> Data:
    """Return the PayerInfo to send. GIS's details stay only if the record names no other payer."""
    if merging.lies_in(f"{PERSON}.Surname", cleared):
        cleared = [*cleared, PERSON]
    kept: Data = merging.without({"PayerInfo": held}, cleared).get("PayerInfo", {})
    is_gone = held.keys() & _WHO.keys() and not kept.keys() & _WHO.keys()
    if is_gone or names_another(given, held):
        return {name: kept[name] for name in kept.keys() & {_OF_THE_PREMISES}} | given
    if _PROOFS & given.get("Ind", {}).keys():
        kept = merging.without(kept, [f"Ind.{name}" for name in _PROOFS - given["Ind"].keys()])
    return merging.overlaid(given, kept)


def withheld(given: Data, held: Data, cleared: Collection[str]) -> list[str]:
    """Return the parts of GIS's payer that would be lost, since the export has them in part."""
    if "Ind" not in held or names_another(given, held):
        return []
    person, gives_a_proof = held["Ind"], bool(_PROOFS & given.get("Ind", {}).keys())
    if not person.keys() >= _NAME:
        lost = PERSON
    elif "ID" in person and not person["ID"].keys() >= _IN_A_DOCUMENT:
        lost = _DOCUMENT
    else:
        return []
    return [] if gives_a_proof or merging.lies_in(lost, cleared) else [lost]


def names_another(given: Data, held: Data) -> bool:
    """Return whether both PayerInfos name a payer, and differ in a detail that both give."""
    ours, theirs = given.keys() & _WHO.keys(), held.keys() & _WHO.keys()
    if not (ours and theirs):
        return False
    return ours != theirs or not merging.agree(reduced(given, _WHO), reduced(held, _WHO))
