"""Gives rows back to their user with the reason, ready to be mended and submitted again."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO

from gisrelay.adapters.sheets import writing
from gisrelay.adapters.sheets.grid import MAX_CELL_LENGTH
from gisrelay.adapters.sheets.writing import Kind, Page
from gisrelay.application.intake.validation import ELEMENT
from gisrelay.application.queries.reports import Outcome
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain import links
from gisrelay.domain.catalogue import (
    Language,
    SheetPhrase,
)
from gisrelay.domain.content import HOUSE, Content, Source, ValidatedContent
from gisrelay.domain.days import MOSCOW
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.record.events import Basis, Status
from gisrelay.domain.values import Data, repeated
from gisrelay.sheets import cells
from gisrelay.sheets.table import (
    DUE,
    JSON,
    KEY,
    OPERATION,
    ORG,
    PULLED,
    REASON,
    Column,
    Table,
    clearing,
)
from gisrelay.sheets.tables import table_for

if TYPE_CHECKING:
    from gisrelay.relay import Relay

NO_ROW = Source((), ())
"""The source of a record that several rows made. Returning one row would lose premises."""

_RECORDS_PER_READ = 500


def write_rows(
    relay: "Relay", outcomes: Iterable[Outcome], file: BinaryIO, *, kind: Kind, language: Language
) -> int:
    """Write each outcome's row as it was submitted, with the reason. Return how many.

    A record that came from no spreadsheet gets the standard columns, or else its JSON. An erased
    record is left out.
    """
    wanted = list(outcomes)
    with read_unit(relay.ports) as uow:
        orgs = {org for org, *_ in uow.tx.records.count(None)}
    # Submitted again under another organisation of this database, a row would be a second record.
    marks = [ORG] * (len(orgs) > 1) + [OPERATION] * (len({each.operation for each in wanted}) > 1)
    rows: list[tuple[Source, str]] = []
    for outcome, validated in _as_submitted(relay, wanted):
        source = validated.source
        if source is None or source == NO_ROW:
            table = table_for(relay.ports.recipes, outcome.operation)
            source = _standard(table, outcome, validated.content, language)
        for column in marks:
            value = getattr(outcome, column.field)
            if value.lower() not in map(str.lower, source.cells):
                source = source.with_cell(column.heading(language), value)
        rows.append((source, _reason(outcome, validated.content, language)))
    return write_sources(rows, file, kind=kind, language=language)


def write_sources(
    rows: Sequence[tuple[Source, str]], file: BinaryIO, *, kind: Kind, language: Language
) -> int:
    """Write rows with their reasons, a sheet for each distinct header. Return how many."""
    layouts: dict[tuple[str, ...], list[Sequence[str]]] = {} if rows else {(): []}
    for source, reason in rows:
        layouts.setdefault(source.header, []).append((*source.cells, reason[:MAX_CELL_LENGTH]))
    pages = [Page((*header, REASON.heading(language)), own) for header, own in layouts.items()]
    writing.write(pages, file, kind, SheetPhrase.TITLE().render(language))
    return len(rows)


def _as_submitted(
    relay: "Relay", outcomes: Iterable[Outcome]
) -> Iterator[tuple[Outcome, ValidatedContent]]:
    """Yield each outcome with its item's validated content, unless the record is erased."""
    remaining = iter(outcomes)
    while some := list(islice(remaining, _RECORDS_PER_READ)):
        with read_unit(relay.ports) as uow:
            found = [(each, _validated(uow, each)) for each in some]
        yield from ((each, validated) for each, validated in found if validated)


def _validated(uow: UnitOfWork, outcome: Outcome) -> ValidatedContent | None:
    record = uow.record(outcome.id.rpartition(":")[0])
    if record.erased:
        return None
    return uow.vault.validated(record.item(outcome.item).submitted.content)


def _reason(outcome: Outcome, content: Content, language: Language) -> str:
    """Return the text of a row's reason column: its errors, and what to do about them."""
    errors = [f"{error.code}: {error.render(language)}" for error in outcome.errors]
    causes = errors or [_reason_without_errors(outcome, language)]
    needs_the_flag = content.adopt and not content.pulled
    advice = [SheetPhrase.SUBMIT_WITH_ADOPT().render(language)] if needs_the_flag else []
    return " ".join([*causes, *outcome.hints(language), *advice])


def _reason_without_errors(outcome: Outcome, language: Language) -> str:
    if outcome.status is Status.REJECTED and outcome.basis == Basis.OPERATOR:
        return SheetPhrase.REJECTED_BY_OPERATOR().render(language)
    if outcome.status is Status.REJECTED and not outcome.reason:
        return SheetPhrase.REJECTED().render(language)
    return outcome.reason or outcome.status.value


def _standard(table: Table, outcome: Outcome, content: Content, language: Language) -> Source:
    """Return a row for a record that has none: in the standard columns, or else as JSON."""
    texts = in_columns(table, _record(content, in_full=False), language)
    if texts is None:
        record = _record(content, in_full=True)
        record["context"] |= {ELEMENT: content.element} if content.element else {}
        spelled = json.dumps(record, ensure_ascii=False)
        if len(spelled) > MAX_CELL_LENGTH:
            spelled = SheetPhrase.TOO_LONG_FOR_A_CELL().render(language)
        texts = {OPERATION: outcome.operation, JSON: spelled}
    due = cells.written_moment(outcome.due.astimezone(MOSCOW)) if outcome.due else ""
    texts = {KEY: outcome.key} | texts | {ORG: outcome.org, DUE: due}
    texts |= {PULLED: content.pulled} if content.pulled else {}
    return Source(tuple(column.heading(language) for column in texts), tuple(texts.values()))


def _record(content: Content, *, in_full: bool) -> Data:
    context = content.context | ({HOUSE: content.house} if content.house else {})
    record: Data = links.shown(
        {"context": context, "data": content.data}, content.links, in_full=in_full
    )
    for path in content.cleared:
        _mark_cleared(record["data"], *path.split("."))
    return record


def _mark_cleared(data: Data, name: str, *inner: str) -> None:
    if not inner:
        data[name] = data.get(name) or clearing()
        return
    for each in repeated(data.setdefault(name, {})):
        if each != clearing():
            _mark_cleared(each, *inner)


def in_columns(table: Table, record: Data, language: Language) -> dict[Column, str] | None:
    """Return a record's cells, or None unless reading them gives the very same record."""
    values = table.values(record)
    texts = {
        column: column.written(str(values[column.field]), language)
        if values.get(column.field)
        else ""
        for column in table.columns
        if column.in_template or values.get(column.field)
    }
    try:
        tidy = {column: cells.tidied(text) for column, text in texts.items()}
        read = {column.field: column.value(text) for column, text in tidy.items() if text}
        again = table.record({field: value for field, value in read.items() if value})
    except (ValueError, InvalidRecordError):
        return None
    # A sheet leaves out an object that holds nothing, such as the payer, which means the same.
    data = {name: value for name, value in record["data"].items() if value != {}}
    return texts if (again["context"], again["data"]) == (record["context"], data) else None
