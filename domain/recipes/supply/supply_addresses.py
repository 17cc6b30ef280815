"""The recipe for the addresses of a supply contract (объекты жилищного фонда)."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from gisrelay.domain.catalogue import SupplyPhrase, Text
from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.pulling import PulledRecord, Surroundings
from gisrelay.domain.recipes.recipe import Asked, in_house
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.recipes.spellings import caseless, reduced, text
from gisrelay.domain.recipes.supply import supply_fields as fields
from gisrelay.domain.recipes.supply.supply_fields import ADDRESS_SHAPE, PAIR, ROOT, STATUS, VERSION
from gisrelay.domain.recipes.wholes import PartOfWhole, parts_prefix
from gisrelay.domain.replies import Line
from gisrelay.domain.values import Data

LOAD, DELETE = "LoadObject", "DeleteObject"
_ID = "ObjectGUID"


class SupplyAddresses(PartOfWhole):
    """An address is known by its contract, house, flat and room."""

    operation = fields.ADDRESS_IMPORT
    export = fields.ADDRESS_EXPORT
    row_elements = ("ObjectAddress",)
    id_field = _ID
    referred_as: ClassVar = {f"{fields.ADDRESS_IMPORT}.{_ID}": None}
    in_example = (ROOT,)
    reads_by_house = True
    ending_removes_row = True
    known_by = f"{LOAD} with its {HOUSE}, {fields.FLAT} and {fields.ROOM}; or {_ID}"

    def fits(self, content: Content) -> bool:
        """Pass over what names a version by hand, and a deletion by id that names no house."""
        has_house = content.house or LOAD in content.data or _ID not in content.data
        return bool(has_house) and fields.has_only_a_root(content.context, content)

    def checked(self, content: Content) -> Content:
        context = fields.by_root(content.context)
        if ROOT not in context:
            raise InvalidRecordError(Problem(f"context.{ROOT}", SupplyPhrase.NEEDS_CONTRACT()))
        house = content.data.get(LOAD, {}).get(HOUSE, content.house)
        if content.house not in ("", house):
            cause = SupplyPhrase.OTHER_HOUSE(house=house)
            raise InvalidRecordError(Problem(f"context.{HOUSE}", cause))
        return in_house(replace(content, context=context, house=house))

    def restates(self, earlier: Content, later: Content) -> bool:
        """Ignore the house, which a version that went without this recipe need not have."""
        return super().restates(replace(earlier, house=earlier.house or later.house), later)

    def check_change(self, earlier: Content, later: Content, ids: Collection[str] | None) -> None:  # noqa: ARG002
        """Refuse a move to another house, whose export would not show the address."""
        if earlier.house not in ("", later.house):
            cause = SupplyPhrase.ADDRESS_MOVED(house=earlier.house)
            raise InvalidRecordError(Problem(f"context.{HOUSE}", cause))

    def whole_of(self, content: Content) -> str:
        return caseless(content.context[ROOT])

    def relocated(self, gis_id: str, named: Row, rows: ExportIndex) -> str | None:
        """Give up the id of an address that is gone: staff may have deleted it."""
        return super().relocated(gis_id, named, rows) if rows.matching(named, None) else None

    def holds_all(self, content: Content, theirs: Row) -> bool:
        return self.ours(content).compared_in_full and self.resembles(content, theirs)

    def completed(self, content: Content, theirs: Row) -> Content:
        if LOAD not in content.data:
            return content
        given, held = content.data[LOAD], fields.kept_fields(theirs.data, LOAD, content.cleared)
        old = theirs.data.get(LOAD, {}).get(PAIR, [])
        # The flat and the room say which address is meant, so neither is ever filled in.
        kept = {name: held[name] for name in held if name not in (fields.FLAT, fields.ROOM)}
        if pairs := fields.completed_pairs(given.get(PAIR, old), held.get(PAIR, [])):
            kept |= {n: fields.repointed(held.get(n), old, pairs) for n in fields.POINTING}
        address = {name: value for name, value in (kept | given | {PAIR: pairs}).items() if value}
        return replace(content, data=content.data | {LOAD: address})

    def loses(self, content: Content, theirs: Row) -> Collection[str]:
        if LOAD not in content.data:
            return ()
        return fields.unstated(fields.unexported([theirs.data.get(LOAD, {})]), LOAD, content)

    def gis_id(self, line: Line) -> None:
        """Leave the id to a read-back, since the result's GUID may be that of something else."""

    def personal(self, content: Content) -> set[str]:  # noqa: ARG002
        return set()

    def query(self, parts: Sequence[Part]) -> Data:
        """Ask by house, the one query that is never paged."""
        return {HOUSE: parts[0].content.house}

    def ours(self, content: Content) -> Row:
        root, address = self.whole_of(content), content.data.get(LOAD, {})
        gis_id = content.data.get(_ID)
        if DELETE in content.data:
            return Row(
                fields={},
                gis_id=gis_id,
                likeness=(parts_prefix(root),),
                closed=True,
                given=frozenset(),
                amends=True,
            )
        said = {*address, *fields.cleared_names(content, LOAD)} - {*fields.PRICES, fields.CHART}
        return replace(
            _row(root, address),
            gis_id=gis_id,
            given=frozenset(said | {fields.FLAT, fields.ROOM} if address else ()),
            compared_in_full={*said, *address} <= ADDRESS_SHAPE.keys(),
        )

    def holdings(self, exported: Sequence[tuple[str, Data]], asked: Asked) -> ExportIndex | None:
        return fields.of_last_versions(super().holdings, exported, asked)

    def theirs(self, data: Data, asked: Asked) -> Iterator[Row]:  # noqa: ARG002
        root, status = caseless(data[ROOT]), text(data[STATUS])
        yield replace(
            _row(root, data),
            gis_id=caseless(data[_ID]),
            closed=status == "Annul",
            draft=status == "Draft",
            ids={ROOT: root, VERSION: caseless(data[VERSION])},
            data={LOAD: fields.address_as_imported(data)},
        )

    def refusal(self, content: Content, theirs: Row) -> Text | None:
        """Reject an address that its record now puts in another contract."""
        is_moved = theirs.ids.get(ROOT, self.whole_of(content)) != self.whole_of(content)
        return SupplyPhrase.OTHER_CONTRACT(root=theirs.ids[ROOT]) if is_moved else None

    def as_record(self, theirs: Row, around: Surroundings) -> PulledRecord:
        root = theirs.ids[ROOT]
        key = around.in_house(f"address {theirs.label}".strip())
        return PulledRecord([key, f"{key} in {root[:8]}"], theirs.data, {ROOT: root})


def _row(root: str, address: Data) -> Row:
    house, *inside = fields.address_name(address)
    return Row(
        fields=reduced(address, ADDRESS_SHAPE),
        natural_key=fields.address_key(root, address) if house else None,
        label="/".join(filter(None, inside)),
    )
