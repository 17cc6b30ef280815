"""Finds a record's own part in the raw XML of its timeline."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from gisrelay.application.ports.gateway import Excerpt, ExportMarks, ImportMarks
from gisrelay.application.queries.history import HistoryEvent
from gisrelay.application.record_terms import ids_of, terms_of
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.record.state import Record
from gisrelay.domain.search_terms import EXPORTED_AS, spelled
from gisrelay.domain.transport_guid import family
from gisrelay.domain.values import GUID

_SIDES: tuple[Literal["sent", "received"], ...] = ("sent", "received")


class OwnXml(NamedTuple):
    """A record's part of a request or a reply. The whole is in event `number` of the `message`."""

    side: Literal["sent", "received"]
    excerpt: Excerpt
    size_bytes: int
    message: str
    number: int


def own_xml(
    uow: UnitOfWork, record: Record, events: Sequence[HistoryEvent]
) -> dict[int, list[OwnXml]]:
    """Return the record's parts of the XML in its raw timeline, by the index of each event."""
    found: dict[int, list[OwnXml]] = defaultdict(list)
    seen, in_exports = Counter[str](), _export_marks(uow, record)
    for index, event in enumerate(events):
        if not (message := event.message):
            continue
        for side in _SIDES:
            if raw := getattr(event, side):
                marks = _import_marks(uow, record, message) or in_exports
                excerpt = uow.ports.codec.excerpt(raw, marks)
                found[index].append(OwnXml(side, excerpt, len(raw), message, seen[message]))
        seen[message] += 1
    return dict(found)


def _import_marks(uow: UnitOfWork, record: Record, stream: str) -> ImportMarks | None:
    if not (message := uow.message(stream)).is_import:
        return None
    others = (each.transport_guid for each in message.created.entries if each.record != record.id)
    return ImportMarks({family(each) for each in others if each})


def _export_marks(uow: UnitOfWork, record: Record) -> ExportMarks:
    recipe = uow.ports.recipes.get(record.operation)
    rows = recipe.row_elements if recipe else ()
    if record.erased:
        return ExportMarks(rows, set(), {}, set())
    numbers: dict[str, set[str]] = defaultdict(set)
    for kind, text in terms_of(record, uow.vault):
        for field in EXPORTED_AS.get(kind, ()):
            numbers[field].add(spelled(text))
    ids = {each.lower() for each in _ids(uow, record) if each}
    return ExportMarks(rows, ids, numbers, {each.lower() for each in _parents(uow, record)})


def _ids(uow: UnitOfWork, record: Record) -> Iterator[str | None]:
    """Yield the ids of the rows that the record has had, and of those that it was taken for."""
    yield from filter(GUID.fullmatch, ids_of(record, uow.vault).values())
    for item in record.items:
        yield from (item.target, item.settled.gis_id if item.settled else None)
        yield from item.question.rows if item.question else ()


def _parents(uow: UnitOfWork, record: Record) -> Iterator[str]:
    """Yield the ids by which an export is asked for the record, such as a bill's account."""
    for item in record.items:
        for field, value in uow.vault.content(item.content).data.items():
            is_id = isinstance(value, str) and (field.endswith("ID") or GUID.fullmatch(value))
            if is_id and value != item.house:
                yield value
