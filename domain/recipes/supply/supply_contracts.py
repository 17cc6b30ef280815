"""The recipe for supply contracts (договоры ресурсоснабжения).

A contract has a lasting root GUID, and a version GUID that every import renews. References give
the root. Only an update of the terms names the version, that of its snapshot, so that GIS refuses
it rather than drop an address which someone has added since.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from gisrelay.domain.catalogue import SupplyPhrase, Text
from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.links import is_stand_in
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.house_list import CachedList
from gisrelay.domain.recipes.pulling import PulledRecord, Surroundings
from gisrelay.domain.recipes.recipe import Asked
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.recipes.spellings import CODED, Shape, caseless, day, reduced, text
from gisrelay.domain.recipes.supply import supply_fields as fields
from gisrelay.domain.recipes.supply import supply_merging
from gisrelay.domain.recipes.supply.supply_addresses import LOAD
from gisrelay.domain.recipes.supply.supply_fields import ROOT, STATUS, VERSION
from gisrelay.domain.recipes.supply.supply_merging import (
    ADDRESSES,
    COMPARED,
    ENDS,
    HEADINGS,
    NUMBER,
    SIGNED,
    SUBJECTS,
    TERMS,
)
from gisrelay.domain.recipes.wholes import Whole
from gisrelay.domain.replies import Line
from gisrelay.domain.values import Data, repeated

_TERMINATE, _ROLL_OVER, _ANNUL = "TerminateContract", "RollOverContract", "AnnulmentContract"
_ENDING: dict[str, Shape] = {_TERMINATE: {"Terminate": day, "ReasonRef": CODED}}
_NO_NUMBER = frozenset({"", "-", "бн", "б/н", "б\\н", "б.н.", "безномера"})

# No record has this field. An update that cannot carry the addresses is thus seen to lose them.
_HELD_ADDRESSES = "ExistingObjectAddress"

_TAKE_EITHER_ID = (
    fields.CONTRACT_IMPORT,
    fields.CONTRACT_EXPORT,
    fields.ADDRESS_IMPORT,
    fields.ADDRESS_EXPORT,
)


class ContractAddresses(CachedList):
    """Every address of one contract, in as many pages as it takes."""

    export = fields.ADDRESS_EXPORT

    def name(self, house: str) -> str:
        return f"of addresses in contract {house}"

    def query(self, house: str) -> Data:
        return {ROOT: house}

    def elements(self, rows: Iterable[Data]) -> Iterator[Data]:
        for row in rows:
            version = {ROOT: row[ROOT], VERSION: caseless(row[VERSION])}
            number = {"VersionNumber": str(int(row["VersionNumber"]))}
            yield version | number | {LOAD: fields.address_as_imported(row)}

    def not_given(self, house: str) -> Text:
        return SupplyPhrase.ADDRESSES_NOT_GIVEN(root=house)


class SupplyContracts(Whole):
    """A contract is known by its number and signing date, unless it is annulled."""

    operation = fields.CONTRACT_IMPORT
    export = fields.CONTRACT_EXPORT
    row_elements = ("Contract",)
    id_field = ROOT
    parts_list = ContractAddresses()
    parts_field = f"{TERMS}.{ADDRESSES}"
    reads_at_most = 1
    in_example = (ADDRESSES,)
    known_by = f"{NUMBER} with {SIGNED}; or {ROOT}"
    # Other kinds of contract have fields with these names, so each is named with its place.
    referred_as: ClassVar = {
        **{f"{operation}.{ROOT}": None for operation in _TAKE_EITHER_ID},
        **{f"{operation}.{VERSION}": ROOT for operation in _TAKE_EITHER_ID},
        f"{TERMS}.{VERSION}": ROOT,  # the grounds of an account
    }

    def fits(self, content: Content) -> bool:
        return fields.has_only_a_root(content.data, content)

    def checked(self, content: Content) -> Content:
        if any(merging.lies_in(path, [f"{TERMS}.{ADDRESSES}"]) for path in content.cleared):
            cause = SupplyPhrase.ADDRESSES_STAY(operation=fields.ADDRESS_IMPORT)
            raise InvalidRecordError(Problem(f"data.{TERMS}.{ADDRESSES}", cause))
        addresses = _terms(content).get(ADDRESSES, [])
        seen: set[object] = set()
        for place, name in enumerate(map(fields.address_name, addresses)):
            if name in seen:
                field = f"data.{TERMS}.{ADDRESSES}[{place}]"
                raise InvalidRecordError(Problem(field, SupplyPhrase.ADDRESS_TWICE()))
            seen.add(name)
        # An export by house shows the contract only if the house is one of its own.
        houses = [each[HOUSE] for each in addresses if HOUSE in each]
        house = houses[0] if houses and content.house not in houses else content.house
        return replace(content, data=fields.by_root(content.data), house=house)

    def restates(self, earlier: Content, later: Content) -> bool:
        """Ignore the house, which a version that went without this recipe need not have."""
        return super().restates(replace(earlier, house=later.house), later)

    def lasting_query(self, export: str, query: Data) -> Data:
        named = repeated(query.get(VERSION))
        is_referred = export in _TAKE_EITHER_ID and named and all(map(is_stand_in, named))
        return fields.by_root(query) if is_referred else query

    def describes_whole_row(self, content: Content) -> bool:
        return TERMS in content.data and ROOT not in content.data

    def check_new_row(self, content: Content) -> None:
        if ADDRESSES not in _terms(content):
            field = f"data.{TERMS}.{ADDRESSES}"
            raise InvalidRecordError(Problem(field, SupplyPhrase.NEEDS_ADDRESS()))

    def check_change(self, earlier: Content, later: Content, ids: Collection[str] | None) -> None:  # noqa: ARG002
        if _TERMINATE in earlier.data and later.data.keys() & (TERMS, _ROLL_OVER):
            raise InvalidRecordError(Problem("data", SupplyPhrase.TERMINATED()))

    def refusal(self, content: Content, theirs: Row) -> Text | None:
        changes = content.data.keys() & (TERMS, _ROLL_OVER)
        return SupplyPhrase.TERMINATED() if changes and _TERMINATE in theirs.fields else None

    def paths(self, content: Content) -> set[str]:
        """Leave the addresses out: only an address's own record deletes it."""
        addresses = [f"{TERMS}.{ADDRESSES}"]
        return {path for path in super().paths(content) if not merging.lies_in(path, addresses)}

    def repeats_parts(self, content: Content) -> bool:
        return TERMS in content.data

    def are_all_parts(
        self, theirs: Row, pages: Sequence[Sequence[Data]], known: Collection[str]
    ) -> bool:
        def keys(parts: Sequence[Data]) -> set[str | None]:
            return {fields.address_key(str(theirs.gis_id), each[LOAD]) for each in parts}

        listed, version = [each for page in pages for each in page], theirs.memo[VERSION]
        last = fields.newest(listed)
        if {each[VERSION] for each in last} != {version} or not keys(last) >= set(known):
            return False
        # A version made between two pages may have addresses that only an earlier page shows.
        return any(each[VERSION] == version for each in pages[0]) or keys(last) == keys(listed)

    def with_parts(self, theirs: Row, parts: Sequence[Data], sent: Sequence[Content]) -> Row:
        given = {name for content in sent for name in content.data.get(LOAD, {})}
        unseen = [name for name in (*fields.PRICES, fields.CHART) if name in given]
        return replace(
            theirs,
            data=theirs.data | {_HELD_ADDRESSES: [each[LOAD] for each in fields.newest(parts)]},
            hidden=tuple(f"{self.parts_field}.{name}" for name in unseen),
        )

    def holds_all(self, content: Content, theirs: Row) -> bool:
        terms, held = _terms(content), theirs.data.get(_HELD_ADDRESSES, [])
        return (
            not supply_merging.uncompared(terms, but=[ADDRESSES])
            and self.resembles(content, theirs)
            and supply_merging.has_addresses(terms, held)
        )

    def completed(self, content: Content, theirs: Row) -> Content:
        if TERMS not in content.data:
            return content
        held = fields.kept_fields(theirs.data, TERMS, content.cleared)
        old_subjects = theirs.data.get(TERMS, {}).get(SUBJECTS, [])
        terms = supply_merging.completed(_terms(content), held, old_subjects)
        terms = supply_merging.with_addresses(terms, theirs.data.get(_HELD_ADDRESSES, []))
        return replace(content, data=content.data | {TERMS: terms})

    def loses(self, content: Content, theirs: Row) -> Collection[str]:
        if TERMS not in content.data:
            return ()
        terms, held = _terms(content), theirs.data.get(_HELD_ADDRESSES, [])
        unseen = fields.unexported(held)
        unseen += ["AccrualProcedure"] if "Organization" in terms else []
        lost = [*fields.unstated(unseen, TERMS, content), *theirs.hidden]
        is_cut = supply_merging.lacks_a_subject(terms, held)
        return [*lost, f"{TERMS}.{ADDRESSES}.{fields.PAIR}"] if is_cut else lost

    def item(self, part: Part) -> Data:
        if TERMS in part.content.data and VERSION in part.memo:
            return {VERSION: part.memo[VERSION], TERMS: _terms(part.content)}
        return super().item(part)

    def gis_id(self, line: Line) -> str | None:
        return line.ids.get(ROOT)

    def personal(self, content: Content) -> set[str]:
        terms = _terms(content)
        named = {name: terms[name] for name in supply_merging.OWNERS if name in terms}
        named[NUMBER] = _heading(terms).get(NUMBER, [])
        return super().personal(replace(content, data=named))

    def numbers(self, content: Content) -> Collection[str]:
        return [number] if (number := _number(_terms(content))) else []

    def query(self, parts: Sequence[Part]) -> Data:
        """Ask for one contract, by the narrowest thing that is known, so as to get one page."""
        (part,) = parts
        if part.gis_id:
            return {ROOT: [part.gis_id]}
        if number := _number(_terms(part.content)):
            return {NUMBER: number} | _signed_between(parts)
        return {HOUSE: part.content.house} if part.content.house else _signed_between(parts)

    def reading(self, content: Content) -> object:
        return self.ours(content).natural_key

    def wider_query(self, parts: Sequence[Part]) -> Data | None:
        """Ask by house, for a contract whose number GIS spells otherwise or lacks."""
        house = parts[0].content.house
        if not (house and any(n.gis_id or _number(_terms(n.content)) for n in parts)):
            return None
        return {HOUSE: house} | _signed_between(parts)

    def survey(self, house: str, period: str, parents: Sequence[Row]) -> Sequence[Data]:  # noqa: ARG002
        return [{HOUSE: house}]

    def ours(self, content: Content) -> Row:
        data, terms = content.data, _terms(content)
        if TERMS not in data:
            until = {ENDS: data.get(_ROLL_OVER, {}).get("RollOverDate", [])}
            said = reduced(data, _ENDING) | reduced(until, COMPARED)
            return Row(
                fields=said,
                gis_id=data.get(ROOT),
                closed=_ANNUL in data,
                given=frozenset(said),
                amends=True,
            )
        names = {*terms, *fields.cleared_names(content, TERMS)}
        row = _row(terms)
        return replace(
            row,
            gis_id=data.get(ROOT),
            likeness=() if row.natural_key else _likeness(content.house),
            given=frozenset(names & COMPARED.keys()),
            compared_in_full=not supply_merging.uncompared(terms),
        )

    def resembles(self, content: Content, theirs: Row) -> bool:
        if theirs.natural_key or TERMS not in content.data:
            return super().resembles(content, theirs)
        # A contract without a number may still be the same one, so the headings are not compared.
        bare = merging.without(content.data, [f"{TERMS}.{name}" for name in HEADINGS])
        ours = self.ours(self.completed(replace(content, data=bare), theirs))
        return theirs.seen_by(ours).view == ours.view

    def holdings(self, exported: Sequence[tuple[str, Data]], asked: Asked) -> ExportIndex | None:
        return fields.of_last_versions(super().holdings, exported, asked)

    def theirs(self, data: Data, asked: Asked) -> Iterator[Row]:
        root, status = caseless(data[ROOT]), text(data[STATUS])
        version, row = {VERSION: caseless(data[VERSION])}, _row(data)
        yield replace(
            row,
            fields={**row.fields, **reduced(data, _ENDING)},
            gis_id=root,
            likeness=_likeness(asked.query.get(HOUSE, "")),
            closed=status == "Annul",
            draft=status == "Draft",
            ids={ROOT: root} | version,
            memo=version,
            data={TERMS: supply_merging.as_imported(data)},
        )

    def as_record(self, theirs: Row, around: Surroundings) -> PulledRecord:  # noqa: ARG002
        key, signed = f"contract {theirs.label}", _heading(theirs.data[TERMS]).get(SIGNED, "")
        keys = [key, f"{key} {signed}".strip()] if theirs.label else []
        return PulledRecord(keys, theirs.data)


def _terms(content: Content) -> Data:
    terms: Data = content.data.get(TERMS, {})
    return terms


def _heading(terms: Data) -> Data:
    """Return the element that has the contract's number and dates."""
    return next((terms[name] for name in HEADINGS if terms.get(name)), {})


def _number(terms: Data) -> str:
    """Return the contract's number, or "" if it has none, or only words that say so."""
    number = text(_heading(terms).get(NUMBER, ""))
    return "" if "".join(number.lower().split()) in _NO_NUMBER else number


def _signed_between(parts: Sequence[Part]) -> Data:
    """Return the signing dates to ask for. A known contract's date may be what has changed."""
    days = [day(_heading(_terms(part.content)).get(SIGNED, "")) for part in parts]
    if not all(days) or any(part.gis_id for part in parts):
        return {}
    return {"SigningDateStart": min(days), "SigningDateEnd": max(days)}


def _likeness(house: str) -> tuple[str, ...]:
    return (f"contract of house {caseless(house)}",) if house else ()


def _row(terms: Data) -> Row:
    number, signed = _number(terms), day(_heading(terms).get(SIGNED, ""))
    return Row(
        fields=reduced(terms, COMPARED),
        natural_key=f"contract {number} of {signed or 'no date'}" if number else None,
        label=number,
    )
