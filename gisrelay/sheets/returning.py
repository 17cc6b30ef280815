"""Gives rows back to their user with the reason, ready to be mended and submitted again."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from gisrelay.adapters.sheets import writing
from gisrelay.adapters.sheets.grid import MAX_CELL_LENGTH
from gisrelay.adapters.sheets.writing import Kind, Page
from gisrelay.application.intake.validation import ELEMENT
from gisrelay.application.queries.reports import Outcome
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain import links
from gisrelay.domain.catalogue import CommonPhrase, Language, SheetPhrase, Text
from gisrelay.domain.content import HOUSE, Content, Source, ValidatedContent
from gisrelay.domain.days import MOSCOW
from gisrelay.domain.record.events import Basis, Status
from gisrelay.domain.values import Data, repeated
from gisrelay.sheets import cells
from gisrelay.sheets.building import clearing
from gisrelay.sheets.columns import DUE, JSON, KEY, OPERATION, ORG, PULLED, REASON, Column
from gisrelay.sheets.standard_rows import StandardRows, Texts

if TYPE_CHECKING:
    from gisrelay.relay import Relay

NO_ROW = Source((), ())
"""The source of a record that comes back in the standard columns, since no one row holds it."""

_RECORDS_PER_READ = 500


class Returned(NamedTuple):
    """A row to give back. It has a `title` if it is from that sheet of the portal's workbook."""

    source: Source
    reason: Text
    title: str = ""


def write_rows(
    relay: "Relay", outcomes: Iterable[Outcome], file: BinaryIO, *, kind: Kind, language: Language
) -> int:
    """Write each outcome's row as it was submitted, with the reason. Return how many records.

    A record that came from no single row gets the standard columns, or else its JSON. An erased
    record is left out.
    """
    wanted = list(outcomes)
    with read_unit(relay.ports) as uow:
        orgs = {org for org, *_ in uow.tx.records.count(None)}
    # Submitted again under another organisation of this database, a row would be a second record.
    marks = [ORG] * (len(orgs) > 1) + [OPERATION] * (len({each.operation for each in wanted}) > 1)
    standard = cache(partial(StandardRows, relay.ports, language=language))
    rows: list[Returned] = []
    rebuilt: dict[str, list[tuple[Texts, Text]]] = defaultdict(list)
    count = 0
    for outcome, validated in _as_submitted(relay, wanted):
        count += 1
        reason = CommonPhrase.VERBATIM(text=_reason(outcome, validated.content, language))
        marked = {column: getattr(outcome, column.field) for column in marks}
        if (source := validated.source) and source != NO_ROW:
            for column, value in marked.items():
                if value.lower() not in map(str.lower, source.cells):
                    source = source.with_cell(column.heading(language), value)
            rows.append(Returned(source, reason))
        else:
            own = _standard(standard(outcome.operation), outcome, validated.content, language)
            rebuilt[outcome.operation] += ((texts | marked, reason) for texts in own)
    for operation, texts in rebuilt.items():
        rows += _under_one_header(standard(operation), texts, language)
    write_returned(rows, file, kind=kind, language=language)
    return count


def write_returned(
    rows: Sequence[Returned], file: BinaryIO, *, kind: Kind, language: Language
) -> int:
    """Write rows with their reasons, a sheet for each distinct header. Return how many."""
    layouts: dict[tuple[str, tuple[str, ...]], list[Sequence[str]]] = {} if rows else {("", ()): []}
    for source, reason, title in rows:
        row = (*source.cells, reason.render(language)[:MAX_CELL_LENGTH])
        layouts.setdefault((title, source.header), []).append(row)
    pages = [
        Page((*header, REASON.heading(language)), own, title=title)
        for (title, header), own in layouts.items()
    ]
    writing.write(pages, file, kind, SheetPhrase.TITLE().render(language))
    return len(rows)


def _under_one_header(
    standard: StandardRows, rows: Sequence[tuple[Texts, Text]], language: Language
) -> Iterator[Returned]:
    used: list[Column] = standard.columns(texts for texts, _ in rows)
    columns = [KEY, *(each for each in used if each is not KEY)]
    header = tuple(each.heading(language) for each in columns)
    for texts, reason in rows:
        yield Returned(Source(header, tuple(texts.get(each, "") for each in columns)), reason)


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


def reason_of(outcome: Outcome, language: Language) -> str:
    """Return the text of a row's reason column: its errors, and what to do about them."""
    errors = [f"{error.code}: {error.render(language)}" for error in outcome.errors]
    causes = errors or [_reason_without_errors(outcome, language)]
    return " ".join([*causes, *outcome.hints(language)])


def _reason(outcome: Outcome, content: Content, language: Language) -> str:
    needs_the_flag = content.adopt and not content.pulled
    advice = [SheetPhrase.SUBMIT_WITH_ADOPT().render(language)] if needs_the_flag else []
    return " ".join([reason_of(outcome, language), *advice])


def _reason_without_errors(outcome: Outcome, language: Language) -> str:
    if outcome.status is Status.REJECTED and outcome.basis == Basis.OPERATOR:
        return SheetPhrase.REJECTED_BY_OPERATOR().render(language)
    if outcome.status is Status.REJECTED and not outcome.reason:
        return SheetPhrase.REJECTED().render(language)
    return outcome.reason or outcome.status.value


def _standard(
    standard: StandardRows, outcome: Outcome, content: Content, language: Language
) -> list[Texts]:
    """Return rows for a record that has none: in the standard columns, or else as JSON."""
    rows = standard.of(_record(content, in_full=False))
    if rows is None:
        spelled = json.dumps(_record(content, in_full=True), ensure_ascii=False)
        if len(spelled) > MAX_CELL_LENGTH:
            spelled = SheetPhrase.TOO_LONG_FOR_A_CELL().render(language)
        rows = [{OPERATION: outcome.operation, JSON: spelled}]
    common = {KEY: outcome.key, ORG: outcome.org}
    common |= {DUE: cells.written_moment(outcome.due.astimezone(MOSCOW))} if outcome.due else {}
    common |= {PULLED: content.pulled} if content.pulled else {}
    return [row | common for row in rows]


def _record(content: Content, *, in_full: bool) -> Data:
    context = content.context | ({HOUSE: content.house} if content.house else {})
    context |= {ELEMENT: content.element} if content.element else {}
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
