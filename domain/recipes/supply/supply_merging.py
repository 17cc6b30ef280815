"""Lays a supply contract's terms over what GIS holds, with every address that GIS has.

Nobody knows whether an update drops the addresses that it leaves out, so it leaves none out.
"""

from collections.abc import Collection, Iterator, Sequence

from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.spellings import Shape, caseless, day, flag, number, reduced, text
from gisrelay.domain.recipes.supply import supply_fields as fields
from gisrelay.domain.recipes.supply.supply_fields import PAIR, PAIR_KEY, QUALITIES, VOLUME
from gisrelay.domain.values import Data, repeated

TERMS, SUBJECTS, ADDRESSES = "SupplyResourceContract", "ContractSubject", "ObjectAddress"
HEADINGS = ("IsContract", "IsNotContract")
NUMBER, SIGNED, ENDS = "ContractNumber", "SigningDate", "ComptetionDate"
OWNERS = (
    "ApartmentBuildingOwner",
    "LivingHouseOwner",
    "ApartmentBuildingRepresentativeOwner",
    "ApartmentBuildingSoleOwner",
)

_PARTIES = ("Offer", "Organization", *OWNERS)
_INDEFINITE, _LIMITED = ("IndefiniteTerm",), ("AutomaticRollOverOneYear", ENDS)
_ADDRESS_KEY = "AddressObjectKey"
_DOCUMENTS = ("SNILS", "ID")

_ORG: Shape = {"orgRootEntityGUID": caseless}
_NAMES: dict[str, Shape] = dict.fromkeys(("Surname", "FirstName", "Patronymic"), text)
_DEADLINE: Shape = {"Date": number, "DateType": text}

COMPARED: dict[str, Shape] = {
    **{name: {NUMBER: text, SIGNED: day, "EffectiveDate": day} for name in HEADINGS},
    "IndefiniteTerm": flag,
    "AutomaticRollOverOneYear": flag,
    ENDS: day,
    "Period": {
        "Start": {"StartDate": number, "NextMonth": flag},
        "End": {"EndDate": number, "NextMonth": flag},
    },
    "IndicationsAnyDay": flag,
    "ContractBase": {"Code": text},
    "Offer": flag,
    "Organization": _ORG,
    **{name: {"RegOrg": _ORG, "Ind": _NAMES, "NoData": flag} for name in OWNERS},
    "IsPlannedVolume": flag,
    "PlannedVolumeType": text,
    SUBJECTS: fields.PAIR_SHAPE,
    "CountingResource": text,
    "SpecifyingQualityIndicators": text,
    "NoConnectionToWaterSupply": flag,
    **dict.fromkeys(("BillingDate", "PaymentDate", "ProvidingInformationDate"), _DEADLINE),
    **dict.fromkeys(("MeteringDeviceInformation", "VolumeDepends", "OneTimePayment"), flag),
}


def as_imported(exported: Data) -> Data:
    """Return an exported contract's terms as an import would carry them. They have no address."""
    terms = fields.as_imported(exported, COMPARED, SUBJECTS)
    for volume in terms.pop(VOLUME, ()):
        if place := int(volume.pop(PAIR_KEY)):
            terms[SUBJECTS][place - 1][VOLUME] = volume
    if others := terms.get(QUALITIES[1]):
        terms[QUALITIES[1]] = list(map(_unwrapped, others))
    return terms


def completed(given: Data, held: Data, old_subjects: Sequence[Data]) -> Data:
    """Return the given terms, and those that only GIS has. `held` lacks what is cleared."""
    replaced = {name for group in (HEADINGS, _PARTIES) if given.keys() & group for name in group}
    for one, other in ((_INDEFINITE, _LIMITED), (_LIMITED, _INDEFINITE)):
        replaced |= set(other if given.keys() & one else ())
    terms = {name: value for name, value in held.items() if name not in replaced} | given

    for name in given.keys() & held.keys() & {*HEADINGS}:
        terms[name] = (held[name] or {}) | given[name]
    for name in given.keys() & held.keys() & {*OWNERS}:
        terms[name] = _owner(given[name], held[name] or {})
    held_subjects = held.get(SUBJECTS, [])
    if _INDEFINITE[0] in given:  # such a contract's subjects must have no end
        held_subjects = [merging.without(each, ["EndSupplyDate"]) for each in held_subjects]
    subjects = fields.completed_pairs(given.get(SUBJECTS, old_subjects), held_subjects)
    kept = {n: fields.repointed(held.get(n), old_subjects, subjects) for n in QUALITIES}
    lists = {SUBJECTS: subjects} | {name: kept[name] for name in kept if name not in given}
    return {name: value for name, value in (terms | lists).items() if value != []}


def with_addresses(terms: Data, held: Sequence[Data]) -> Data:
    """Return the terms with GIS's addresses too, each of which is the content of a `LoadObject`.

    The terms' own addresses keep their places, since other entries point to them by number.
    """
    subjects, addresses = terms.get(SUBJECTS, []), list(terms.get(ADDRESSES, []))
    places = {fields.address_name(each): place for place, each in enumerate(addresses)}
    lists = {name: list(terms.get(name, [])) for name in QUALITIES}
    given = {(name, each.get(_ADDRESS_KEY)) for name in QUALITIES for each in lists[name]}
    for address in held:
        inline = _inline(address, subjects)
        if (place := places.pop(fields.address_name(address), None)) is not None:
            addresses[place] = _merged(addresses[place], inline)
        elif inline[PAIR]:
            place = len(addresses)
            addresses.append(inline)
        else:
            continue
        key = str(place + 1)
        for name in (name for name in QUALITIES if (name, key) not in given):
            entries = fields.repointed(address.get(name), address.get(PAIR, []), subjects)
            lists[name] += (
                (each if name == QUALITIES[0] else _unwrapped(each)) | {_ADDRESS_KEY: key}
                for each in entries
            )
    return terms | {name: each for name, each in (lists | {ADDRESSES: addresses}).items() if each}


def lacks_a_subject(terms: Data, held: Sequence[Data]) -> bool:
    """Return whether one of GIS's addresses cannot be repeated whole under the terms' subjects."""
    subjects = set(map(fields.pair_name, terms.get(SUBJECTS, ())))
    supplied = [set(map(fields.pair_name, each.get(PAIR, ()))) for each in held]
    return not all(pairs and pairs <= subjects for pairs in supplied)


def has_addresses(terms: Data, held: Sequence[Data]) -> bool:
    """Return whether GIS has each of the terms' addresses, with every field that they give."""
    shape = fields.ADDRESS_SHAPE | {PAIR: _INLINE_PAIR}
    by_name = {fields.address_name(n): _inline(n, terms.get(SUBJECTS, [])) for n in held}
    return all(
        VOLUME not in each
        and (there := by_name.get(fields.address_name(each))) is not None
        and reduced(_merged(each, there), shape) == reduced(there, shape)
        for each in terms.get(ADDRESSES, ())
    )


def uncompared(terms: Data, but: Collection[str] = ()) -> bool:
    """Return whether the terms give anything that `COMPARED` leaves out, `but` those fields."""
    compared = set(_leaves(COMPARED))
    paths = merging.paths({name: value for name, value in terms.items() if name not in but})
    return any(not path.endswith((".GUID", ".Name")) for path in paths - compared)


_INLINE_PAIR: Shape = {
    PAIR_KEY: text,
    "StartSupplyDate": day,
    "EndSupplyDate": day,
    fields.HEATING: {"OpenOrNot": text, "CentralizedOrNot": text},
}


def _leaves(shape: Shape, prefix: str = "") -> Iterator[str]:
    if callable(shape):
        yield prefix.removesuffix(".")
    else:
        for name, inner in shape.items():
            yield from _leaves(inner, f"{prefix}{name}.")


def _inline(address: Data, subjects: Sequence[Data]) -> Data:
    """Return an address as it stands in a contract, where its pairs point to the subjects."""
    pairs = address.get(PAIR, [])
    numbered = [
        merging.without(pair, ["ServiceType", "MunicipalResource"]) | {PAIR_KEY: str(place)}
        for place, pair in enumerate(pairs, 1)
    ]
    inline = merging.without(address, fields.POINTING)
    volumes = fields.repointed(address.get(VOLUME), pairs, subjects)
    inline[PAIR] = fields.repointed(numbered, pairs, subjects)
    return inline | ({VOLUME: volumes} if volumes else {})


def _merged(given: Data, held: Data) -> Data:
    """Return one address with what is given laid over GIS's, pair by pair."""
    pairs = {each[PAIR_KEY]: each for each in held[PAIR]}
    for pair in repeated(given.get(PAIR)):
        pairs[pair.get(PAIR_KEY)] = pairs.get(pair.get(PAIR_KEY), {}) | pair
    return held | given | {PAIR: list(pairs.values())}


def _unwrapped(indicator: Data) -> Data:
    """Return another indicator with its value's fields beside its name, as a contract has them."""
    value: Data = indicator.get("IndicatorValue") or {}
    return merging.without(indicator, ["IndicatorValue"]) | value


def _owner(given: Data, held: Data) -> Data:
    """Return the second party, with what else GIS has of it if it is the same person."""
    person, known = given.get("Ind"), held.get("Ind")
    if not (person and known and merging.agree(reduced(person, _NAMES), reduced(known, _NAMES))):
        return given
    return {"Ind": merging.without(known, _DOCUMENTS) | person}
