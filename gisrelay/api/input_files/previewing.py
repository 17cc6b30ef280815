"""Reads an input file by the operator's choices, and reports what submitting it would do."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING

from gisrelay.api.input_files.reading import FileLines, OpenFile, Plan, Refusal
from gisrelay.api.input_files.reports import Choices, PreviewLine, PreviewReport
from gisrelay.application.intake.rehearsal import MOST_EXAMPLES, Effect, Rehearsal
from gisrelay.application.intake.validation import Submission
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.catalogue import (
    ApiPhrase,
    CommandPhrase,
    CommonPhrase,
    DirectoryPhrase,
    InputFilePhrase,
    SheetPhrase,
    Text,
)
from gisrelay.domain.errors import (
    InvalidRecordError,
    NotFoundError,
    SchemaError,
    SettingsError,
    SheetError,
)
from gisrelay.sheets import outline
from gisrelay.sheets.columns import JSON, ORG
from gisrelay.sheets.tables import import_named

if TYPE_CHECKING:
    from gisrelay.relay import Relay

_MOST_PROBLEMS = 10
_OF_NO_HOUSE = frozenset({SheetPhrase.NO_HOUSE.code, DirectoryPhrase.UNKNOWN_HOUSE.code})
_WITH_ADDRESSES = (DirectoryPhrase.UNKNOWN_HOUSE.code, DirectoryPhrase.SEVERAL_HOUSES.code)


@dataclass(frozen=True, slots=True)
class Preview:
    """A `report`, and if the file could be read, its `lines` and their `refusals` by index."""

    report: PreviewReport
    lines: FileLines | None = None
    refusals: Mapping[int, Refusal] = field(default_factory=dict)

    @property
    def has_strays(self) -> bool:
        """Whether some row, or an address that a refusal offers, may be another organisation's."""
        problems = (each for refusal in self.refusals.values() for each in refusal.error.problems)
        offers_addresses = any(each.text.code in _WITH_ADDRESSES for each in problems)
        return self.lines is None or self.lines.has_strays or offers_addresses

    @property
    def has_unread_parts(self) -> bool:
        """Whether the file has sheets, rows or columns that were passed over."""
        return bool(self.report.notes) or outline.IGNORED in self.report.plan.meanings.values()


def preview(relay: "Relay", file: OpenFile, choices: Choices) -> Preview:
    """Read a file by those choices, and say what submitting it would do. No record is stored."""
    report = PreviewReport(choices, relay.ports.clock.now(), bool(file.grids))
    problems: list[Text] = []
    # A bad organisation or house must not keep the form from showing the columns.
    for step in (_find_org, _find_operation, _find_columns, _find_house):
        with _noting_a_problem(problems):
            report = step(relay, file, report)
    if not problems:
        with _noting_a_problem(problems):
            return _rehearse(relay, file.read(relay, report.plan), report)
    return Preview(replace(report, problem=problems[0]))


def refused_lines(refusals: Mapping[int, Refusal]) -> list[PreviewLine]:
    """Return the first few refusals as the lines of a report."""
    first = (refusals[index] for index in sorted(refusals)[:MOST_EXAMPLES])
    return [
        PreviewLine(n.location, cause=InvalidRecordError(*n.error.problems[:_MOST_PROBLEMS]).text)
        for n in first
    ]


@contextmanager
def _noting_a_problem(problems: list[Text]) -> Iterator[None]:
    try:
        yield
    except SheetError as error:
        problems.append(error.text)
    except InvalidRecordError as error:
        problems.append(error.problems[0].text)
    except (SchemaError, SettingsError) as error:
        problems.append(InputFilePhrase.NOT_SET_UP(detail=str(error)))


def _find_org(relay: "Relay", _file: OpenFile, report: PreviewReport) -> PreviewReport:
    given = report.choices.org
    org = relay.queries.org_guid(given) if given else None
    if not relay.ports.limit.allows(org):
        raise SheetError(ApiPhrase.NAME_YOUR_ORG())
    return replace(report, plan=replace(report.plan, org=org))


def _find_operation(relay: "Relay", file: OpenFile, report: PreviewReport) -> PreviewReport:
    ports, named = relay.ports, report.choices.operation
    if not (named or file.grids):
        raise SheetError(CommandPhrase.NEEDS_OPERATION())
    layout = report.choices.layout or None
    remembered = _remembered(relay, report.plan)
    named = named or outline.operation_of(
        file.grids, ports.recipes, relay.sheets, layout, remembered
    )
    try:
        operation = import_named(ports, named).name
    except NotFoundError:
        raise SheetError(InputFilePhrase.NO_SUCH_IMPORT(name=named)) from None
    return replace(report, plan=replace(report.plan, operation=operation, layout=layout))


def _find_columns(relay: "Relay", file: OpenFile, report: PreviewReport) -> PreviewReport:
    plan, choices = report.plan, report.choices
    if not (file.grids and plan.operation):
        return report
    chosen = {**_remembered(relay, plan).get(plan.operation, {}), **choices.columns}
    meanings = {name: ours for name, ours in chosen.items() if ours is not None}
    options = replace(outline.options_of(meanings), layout=plan.layout)
    found = outline.outline(file.grids, relay.ports.recipes, plan.operation, relay.sheets, options)
    # Only what the operator is shown may take effect.
    meanings = {each.name: meanings[each.name] for each in found.headings if each.name in meanings}
    titles = {each.ours.ru for each in found.headings if each.ours}
    return replace(
        report,
        plan=replace(plan, meanings=meanings, values=choices.values),
        outline=found,
        needs_org=not plan.org and titles.isdisjoint(n.heading("ru") for n in (ORG, JSON)),
        needs_values=[each for each in found.lacking if each.ru not in choices.values],
    )


def _find_house(relay: "Relay", file: OpenFile, report: PreviewReport) -> PreviewReport:
    given = report.choices.house if file.grids else ""
    house = relay.queries.house_guid(given) if given else None
    return replace(report, plan=replace(report.plan, house=house))


def _remembered(relay: "Relay", plan: Plan) -> Mapping[str, Mapping[str, str]]:
    with read_unit(relay.ports) as uow:
        return uow.tx.input_files.columns(plan.org or "")


def _rehearse(relay: "Relay", read: FileLines, report: PreviewReport) -> Preview:
    found = Rehearsal(relay.ports)
    for chunk in read.checked(relay):  # checking between units of work leaves other writers room
        found.take(chunk)
    refusals = {index: read.lines[index].refusal(n) for index, n in found.refusals.items()}
    lines = {
        effect: [PreviewLine(read.lines[index].location, own[index]) for index in sorted(own)]
        for effect, own in found.examples.items()
    }
    stored = {index: each for index, each in found.submissions.items() if index not in refusals}
    report = replace(
        report,
        is_read=True,
        counts=dict(Counter(found.effects.values())),
        lines=lines | {Effect.REFUSED: refused_lines(refusals)},
        notes=_bounded([*read.notes, *islice(_repeated_keys(read, stored), MOST_EXAMPLES + 1)]),
    )
    return Preview(_with_questions(report, list(refusals.values())), read, refusals)


def _repeated_keys(read: FileLines, stored: Mapping[int, Submission]) -> Iterator[Text]:
    """Yield a note for each line that takes the place of an earlier one in the same file."""
    seen: dict[tuple[str, str], tuple[Text, Submission]] = {}
    for index, each in stored.items():
        here = read.lines[index].location
        there, earlier = seen.get((each.org, each.key), (here, each))
        if there != here and earlier.validated.content != each.validated.content:
            cause = CommandPhrase.KEY_AGAIN(key=each.key, earlier=there)
            yield CommonPhrase.AT_FIELD(field=here, cause=cause)
        seen[each.org, each.key] = here, each


def _bounded(notes: Sequence[Text]) -> list[Text]:
    more = [InputFilePhrase.MORE_NOTES()] if notes[MOST_EXAMPLES:] else []
    return [*notes[:MOST_EXAMPLES], *more]


def _with_questions(report: PreviewReport, refusals: Sequence[Refusal]) -> PreviewReport:
    """Add what the refused rows lack, where one answer for the whole file could mend them."""
    problems = [each for refusal in refusals for each in refusal.error.problems]
    codes, blamed = {each.text.code for each in problems}, {each.field for each in problems}
    given = {each.ours.ru for each in report.outline.headings if each.ours}
    absent = blamed - given - report.plan.values.keys()
    return replace(
        report,
        needs_org=ApiPhrase.ORG_REQUIRED.code in codes,
        needs_house=bool(report.outline.has_houses and codes & _OF_NO_HOUSE)
        and not report.plan.house,
        needs_values=[each for each in report.outline.for_all_rows if each.ru in absent],
    )
