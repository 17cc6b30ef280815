"""Follows references to parents, books, meters and files. A job that waits for one sleeps."""

from dataclasses import replace
from typing import Any

from gisrelay.actors.ports.work import Awaited
from gisrelay.actors.taking import conflicts, intake, lineage, uploading
from gisrelay.actors.taking.books import Shelf
from gisrelay.actors.turn import Turn
from gisrelay.domain import links
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.export import events as export_events
from gisrelay.domain.export.state import Export
from gisrelay.domain.links import DeadEnd, Link, Parent, dead_end
from gisrelay.domain.recipes.houses import Houses
from gisrelay.domain.recipes.meters import Meters
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Basis, Event, Linked
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Instant


class Linker:
    """Follows the references of one organisation's records and queries, within one turn."""

    def __init__(self, turn: Turn, org: str) -> None:
        self._turn = turn
        self._org = org
        self._shelf = Shelf(turn, org)

    def link_record(self, record: Record) -> None:
        """Give the current item its final content, reject it, or let it sleep."""
        turn, item = self._turn, record.shown
        content = self._follow(turn.vaulted.content(item.content), item.submitted_at, record)
        if isinstance(content, Awaited):
            if not self._leads_back(content, record):
                turn.tx.work.sleep(record.id, content)
                return
            content = dead_end(f"it refers to {content.key!r}, which waits for this record in turn")
        outcome = content if isinstance(content, DeadEnd) else self._linked(record, content)
        if isinstance(outcome, DeadEnd):
            errors = turn.vaulted.put_errors(record.id, outcome.errors)
            outcome = decisions.on_unusable(item, Basis.REFERENCE, errors)
        turn.change_record(record.id, record, [outcome])

    def link_export(self, export: Export) -> None:
        """Likewise for a query."""
        turn = self._turn
        query = self._follow(turn.vaulted.query(export.query), export.ordered_at, None)
        if isinstance(query, Awaited):
            turn.tx.work.sleep(export.id, query)
        elif isinstance(query, DeadEnd):
            ended = export_events.Ended(turn.vaulted.put_errors(export.id, query.errors))
            turn.change_export(export.id, export, [ended])
        else:
            linked = export_events.Linked(turn.vaulted.put_query(export.id, query))
            turn.change_export(export.id, export, [linked])

    def _leads_back(self, awaited: Awaited | None, record: Record) -> bool:
        """Whether sleeping would close a circle of records that wait for each other."""
        tx, passed = self._turn.tx, set[str]()
        while awaited and awaited.operation and awaited.key:
            stream = tx.records.find(self._org, awaited.operation, awaited.key)
            if stream is None or stream in passed:
                break
            if stream == record.id:
                return True
            passed.add(stream)
            awaited = tx.work.awaited(stream)
        return False

    def _linked(self, record: Record, content: Content) -> Event | DeadEnd:
        turn, item = self._turn, record.shown
        form = turn.ports.recipes.form(item.submitted)
        try:
            filed = intake.file(turn.ports, record.operation, form, form.checked(content))
            conflicts.refuse_rivals(turn, record.org, record.operation, record, filed.identity)
        except InvalidRecordError as error:
            return dead_end(conflicts.text_to_store(error))
        # A recipe's `checked` may make the content anew, without these two.
        kept = replace(filed.content, adopt=content.adopt, cleared=content.cleared)
        filed = replace(filed, content=kept)
        return Linked(item.number, turn.vaulted.put_filed(record.id, filed))

    def _follow(
        self, content: Content, since: Instant, own: Record | None
    ) -> Content | Awaited | DeadEnd:
        found: dict[str, Any] = {}
        waits: list[Awaited] = []
        houses: set[str] = set()
        uploads = iter(own.shown.submitted.files if own else ())
        for link in content.links:  # all of them, so that every book is ordered at once
            if link.parent:
                target: Any = self._parent(link, link.parent, own, houses)
            elif link.file and own:
                target = uploading.want(self._turn, next(uploads), own.shown.number)
            elif link.meter:
                found_meter = self._shelf.look_up(link.meter, since)
                target = found_meter[0]["GUID"] if isinstance(found_meter, list) else found_meter
            else:
                assert link.code, "a link is one of the four"
                target = self._shelf.look_up(link.code, since)
            if isinstance(target, DeadEnd):
                return target
            if isinstance(target, Awaited):
                waits.append(target)
            found[link.stand_in] = target
        if waits:
            return min(waits, key=lambda awaited: awaited.key is None)

        data, context = links.filled(content.data, found), links.filled(content.context, found)
        # An export of the wrong house would not show the record, which would then go twice.
        if houses and content.house not in {"", *houses} and content.house not in str(data):
            cause = f"it is for the house {content.house}, but refers to a part of {min(houses)}"
            return dead_end(cause)
        return replace(content, data=data, context=context, links=())

    def _parent(
        self, link: Link, wanted: Parent, own: Record | None, houses: set[str]
    ) -> str | Awaited | DeadEnd:
        turn = self._turn
        stream = turn.tx.records.find(self._org, wanted.operation, wanted.key)
        parent = turn.record(stream) if stream else None
        is_own = own is not None and stream == own.id
        if parent and not is_own:
            parent = lineage.as_meant(turn, parent, own)
        if parent is None or parent.accepted is None:
            if is_own:
                return dead_end(f"{link.place} refers to this record, which GIS does not hold")
            return Awaited(wanted.operation, wanted.key)

        field, held = links.field_of(link.place), turn.vaulted.content(parent.accepted.content)
        recipe = turn.ports.recipes.get(parent.operation)
        if recipe and not recipe.can_stand_in(field, held):
            cause = f"{wanted.key!r} is a record of {held.element}, which has no {field}"
            return dead_end(f"{link.place}: {cause}")
        if parent.operation == Houses.operation:
            houses.add(held.house)
        elif parent.operation == Meters.operation and own and own.operation != parent.operation:
            # A collective meter may serve several houses, which its data then lists.
            houses.add(own.shown.house if own.shown.house in str(held.data) else held.house)
        ids = turn.vaulted.ids(parent.ids)
        found = ids.get(wanted.id) if wanted.id else ids.get(field, parent.gis_id)
        return found or dead_end(
            f"{link.place}: GIS gave the record {wanted.key!r} no {wanted.id or 'id'}"
        )
