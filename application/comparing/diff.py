"""Compares the records of one house and month with what GIS holds. It stores no record."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from gisrelay.application.comparing import drift, orders, subjects, surveys
from gisrelay.application.comparing.diff_plan import Portion
from gisrelay.application.comparing.surveys import NotReadYet, Surveyor
from gisrelay.application.delivery import completing, matching, ownership
from gisrelay.application.ports.work import Awaited
from gisrelay.application.references.linking import Linker
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import CommonPhrase, DriftPhrase, Text
from gisrelay.domain.content import Content
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.links import DeadEnd
from gisrelay.domain.matching import differences, keeping, lookalikes, snapshot, trust
from gisrelay.domain.matching.differences import Difference
from gisrelay.domain.matching.facts import Subject, WholeExport
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.recipes.stepped import Progress, SteppedRecipe
from gisrelay.domain.record.events import Basis, Status, Submitted
from gisrelay.domain.record.state import Item, Record
from gisrelay.domain.values import GUID, Instant, Ref


class DiffState(StrEnum):
    """How a record and GIS's row compare.

    `ONLY_OURS` is a record that GIS lacks, and `ONLY_GIS` a row that no record stands for. If they
    are `PROBABLY_SAME`, a submit would not take the row without a person's word.
    """

    SAME = "same"
    DIFFERS = "differs"
    ONLY_OURS = "only-ours"
    ONLY_GIS = "only-gis"
    PROBABLY_SAME = "probably-same"


@dataclass(frozen=True, slots=True)
class DiffLine:
    """One record or row of a comparison. `fields` are those that a submit would change or clear.

    A row that only GIS holds has no `key`, unless one of yours outside the input owns it. `label`
    is GIS's own name for a row that is not surely yours, such as its number.
    """

    state: DiffState
    key: str | None
    gis_id: str | None
    fields: tuple[Difference, ...] = ()
    house: str = ""
    label: str = ""
    note: Text | None = None

    @property
    def mentioned_ids(self) -> set[str]:
        """The GUIDs in the label and in the values, for which `Diff.names` may have names."""
        texts = [self.label, *(value or "" for n in self.fields for value in (n.ours, n.gis))]
        return {found[0] for text in texts for found in GUID.finditer(text)}


@dataclass(frozen=True, slots=True)
class Gap:
    """Something that could not be read or compared: a house, a month of it, or one `key`."""

    reason: Text
    house: str = ""
    period: str = ""
    key: str | None = None


@dataclass(slots=True)
class PortionDiff:
    """The result for one portion. Another portion's record may yet take one of the `spare` rows."""

    lines: list[DiffLine] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    taken: set[str] = field(default_factory=set)
    spare: dict[str, DiffLine] = field(default_factory=dict)

    @property
    def only_in_gis(self) -> list[DiffLine]:
        """The lines of the spare rows that no record has taken."""
        return [line for name, line in self.spare.items() if name not in self.taken]

    def add(self, other: "PortionDiff") -> None:
        """Take in the result of another portion."""
        self.lines += other.lines
        self.gaps += other.gaps
        self.taken |= other.taken
        self.spare |= other.spare


class _Version(NamedTuple):
    """A key's version to compare. If a reference in it leads nowhere, `unlinked` says why."""

    key: str
    subject: Subject
    unlinked: Text | None = None


def compare(
    uow: UnitOfWork, surveyor: Surveyor, recipe: Recipe, portion: Portion, began_at: Instant
) -> PortionDiff:
    """Compare a portion with GIS. Raises `NotReadYet` until it can, or `UnreadableError`."""
    house, period, not_before = portion.house, portion.period, portion.not_before
    survey = surveys.merged([], uow.now)
    if (house or recipe.own_book) and (period or not recipe.by_month):
        survey = surveyor.survey(uow, recipe, house, period, not_before)
    versions = _versions(uow, surveyor.org, recipe, portion, began_at)

    def with_absent(export: WholeExport, parts: Iterable[Part], *, wide: bool) -> WholeExport:
        queries = list(orders.queries_for(recipe, parts, wide=wide))
        more = [surveyor.read(uow, recipe, house, queries, not_before)] if queries else []
        return surveys.merged([export, *more], uow.now)

    usual = survey
    if not trust.lists_a_whole_house(recipe):
        usual = with_absent(survey, _absent(uow, versions, survey), wide=False)
    usual = with_absent(usual, _perhaps_corrected(uow, versions, usual), wide=False)
    lacked = _lacked(uow, surveyor.org, recipe, house, versions, usual)
    known = [Part(uow.vault.content(item.content), each.gis_id) for each, item in lacked]
    whole = with_absent(usual, [*known, *_absent(uow, versions, usual)], wide=True)
    missing = sum(not _has_moved(uow, recipe, *each, whole) for each in lacked)

    comparer = _Comparer(uow, surveyor.org, recipe, portion, whole, is_whole=not missing)
    result = comparer.compare(versions, surveys.records_among(recipe, survey.rows, house, period))
    if comparer.sent_at and not portion.not_before:
        portion.not_before = uow.ports.timing.shown_by(min(comparer.sent_at, uow.now))
        return compare(uow, surveyor, recipe, portion, began_at)
    if missing:
        result.gaps.insert(0, Gap(DriftPhrase.EXPORT_INCOMPLETE(rows=missing), house, period))
    return result


class _Comparer:
    """Makes the lines of one portion from everything that was read for it."""

    def __init__(
        self,
        uow: UnitOfWork,
        org: str,
        recipe: Recipe,
        portion: Portion,
        export: WholeExport,
        *,
        is_whole: bool,
    ) -> None:
        self.sent_at: Instant | None = None  # of our last write that the export may not show yet
        self._uow = uow
        self._org = org
        self._recipe = recipe
        self._portion = portion
        self._export = export
        self._is_whole = is_whole
        self._watch = drift.DriftWatch(uow, org, recipe, export)
        self._result = PortionDiff()
        self._first_keys: dict[str, str] = {}  # by the row that each would take or create

    def compare(self, versions: Sequence[_Version], rows: Sequence[Row]) -> PortionDiff:
        """Return a line or a gap for each version, and a spare line for each row left over."""
        result, portion = self._result, self._portion
        for version in versions:
            line = self._line(version)
            sent_at = version.subject.record.last_sent_at
            is_same = isinstance(line, DiffLine) and line.state is DiffState.SAME
            if not is_same and sent_at > self._export.lags_to:
                self.sent_at, line = max(sent_at, self.sent_at or sent_at), DriftPhrase.JUST_SENT()
            if isinstance(line, DiffLine):
                result.lines.append(line)
            else:
                result.gaps.append(Gap(line, portion.house, portion.period, version.key))
        for row in (row for row in rows if _name(row) not in result.taken):
            key = self._key_of(row)
            # With no file, every record is compared in its own house and month.
            if key is None or portion.is_of_a_file:
                line = DiffLine(
                    DiffState.ONLY_GIS, key, row.gis_id, (), portion.house, self._recipe.title(row)
                )
                result.spare[_name(row)] = line
        return result

    def _line(self, version: _Version) -> DiffLine | Text:
        """Return the version's line, or the reason why it has none."""
        key, subject, unlinked = version
        row, rivals = subjects.locate(self._uow, subject, self._export)
        near = [] if row or rivals or subject.known_id else self._lookalikes(subject)
        if row and lookalikes.may_have_been_renewed(subject, row):
            near = matching.successors(self._uow, subject, row, self._export.rows)
            row = None if near else row
        named = [row] if row else rivals or near
        self._result.taken.update(map(_name, named))
        house = self._portion.house
        if (row or not named) and (earlier := self._earlier_key(version, row)):
            return DriftPhrase.ROW_AGAIN(key=earlier)

        if not named:
            return self._without_a_row(version)
        if unlinked:
            return unlinked
        fields = self._differences(subject, named[0])
        if row:
            state = DiffState.DIFFERS if fields else DiffState.SAME
            return DiffLine(state, key, row.gis_id, fields, house)
        note = DriftPhrase.SEVERAL(rows=len(named)) if named[1:] else None
        if not note and (owner := self._key_of(named[0])):
            note = DriftPhrase.OTHER_KEY(key=owner)
        first = named[0]
        return DiffLine(
            DiffState.PROBABLY_SAME,
            key,
            first.gis_id,
            fields,
            house,
            self._recipe.title(first),
            note,
        )

    def _without_a_row(self, version: _Version) -> DiffLine | Text:
        """Return the line of a version that nothing in the export is like, or why it has none."""
        (key, subject, unlinked), house = version, self._portion.house
        names = f"{subject.ours.natural_key} {subject.ours.likeness}"
        if unlinked and any(link.stand_in in names for link in subject.content.links):
            return unlinked
        is_undone = _is_seen_undone(subject.recipe, subject.content, subject.known_id, self._export)
        if not is_undone and (not self._is_whole or self._may_be_hidden(subject.record)):
            return DriftPhrase.UNSEEN()
        is_removed = subject.recipe.ending_removes_row and subject.known_id
        if subject.ours.closed and (is_undone or is_removed):
            return DiffLine(DiffState.SAME, key, subject.known_id, (), house)
        is_change = subject.item.submitted.amends or subject.item.submitted.ends
        if is_change and self._awaits_its_row(subject):
            return DriftPhrase.ROW_NOT_KNOWN_YET()
        note = unlinked or snapshot.why_not_new(subject, self._export)
        note = note or (DriftPhrase.NOTHING_TO_CHANGE() if is_change else None)
        return DiffLine(DiffState.ONLY_OURS, key, None, (), house, note=note)

    def _awaits_its_row(self, subject: Subject) -> bool:
        """Return whether a change names no row, and an unsettled item may yet find it one."""
        if subject.known_id or subject.ours.natural_key:
            return False
        vault = self._uow.vault
        return any(
            not item.submitted.amends or vault.is_damaged(item) or vault.content(item.content).adopt
            for item in subject.record.unsettled
        )

    def _earlier_key(self, version: _Version, row: Row | None) -> str | None:
        """Return the key of an earlier line of the file that takes the row, or would create it."""
        ours = version.subject.ours
        name = _name(row) if row else None if ours.closed else ours.natural_key
        if not (name and self._portion.is_of_a_file):
            return None
        first = self._first_keys.setdefault(name, version.key)
        return None if first == version.key else first

    def _may_be_hidden(self, record: Record) -> bool:
        """Return whether GIS may hold what we sent, and the export lists nothing of ours."""
        if not self._recipe.export_may_hide_ours or self._export.rows.lists_our_own:
            return False
        return any(map(_may_be_held, record.items))

    def _differences(self, subject: Subject, row: Row) -> tuple[Difference, ...]:
        if row.closed and self._watch.is_ended_by_us(row):
            return ()
        content = subject.content
        if self._recipe.can_clear and not content.adopt:
            ours = completing.our_fields(self._uow, subject, row, self._export.lags_to)
            content = keeping.clearing(subject, ours)
        return tuple(differences.between(subject, content, row))

    def _lookalikes(self, subject: Subject) -> list[Row]:
        """Return the rows that delivery would ask about, less those that another line has taken."""
        # Of two equal payments in doubt, nothing says which one the row is.
        taken = () if any(map(_may_be_held, subject.record.items)) else self._result.taken
        near = [row for row in self._export.rows.near(subject.ours) if _name(row) not in taken]
        found = lookalikes.among(
            subject, near, ownership.claims_on(self._uow, subject.record, near)
        )
        # Rows with no natural key are equal to the record, so each stands for one record.
        return found if subject.ours.natural_key else found[:1]

    def _key_of(self, row: Row) -> str | None:
        owner = drift.owner_of(self._uow, self._org, self._recipe, row)
        return self._uow.vault.text(self._uow.record(owner).key) if owner else None


def _versions(
    uow: UnitOfWork, org: str, recipe: Recipe, portion: Portion, began_at: Instant
) -> list[_Version]:
    """Return the portion's versions with their references followed. Raises `NotReadYet`."""
    versions, books = [], set()
    with Linker(uow, org) as linker:
        followed = [
            (key, record, content, linker.follow(content, began_at) if content.links else content)
            for key, record, content in portion.load(uow, org, recipe)
        ]
    for key, record, content, linked in followed:
        unlinked = None
        if isinstance(linked, Awaited) and linked.book:
            books.add(str(uow.tx.exports.latest(Purpose.BOOK, linked.book, org, complete=False)))
        elif isinstance(linked, Awaited):
            named = {"key": str(linked.key), "operation": str(linked.operation)}
            unlinked = DriftPhrase.PARENT_NOT_ACCEPTED(**named)
        elif isinstance(linked, DeadEnd):
            error = linked.errors[0]
            unlinked = error.own_text or CommonPhrase.VERBATIM(text=str(error))
        subject = _unsubmitted(
            org, recipe, record, linked if isinstance(linked, Content) else content
        )
        versions.append(_Version(key, subject, unlinked))
    if books:
        raise NotReadYet(sorted(books))
    return versions


def _unsubmitted(org: str, recipe: Recipe, record: Record | None, content: Content) -> Subject:
    """Return the content as the item that it would be, were it submitted now."""
    row, nowhere = recipe.ours(content), Ref("")
    record = record or Record("", org, recipe.operation, nowhere)
    submitted = Submitted(
        len(record.items) + 1,
        org,
        recipe.operation,
        content.house,
        nowhere,
        nowhere,
        recipe.export,
        amends=row.amends,
        ends=row.closed and not recipe.reopens,
    )
    return Subject(record, recipe, content, row, compared=Item(submitted, 0, nowhere, 0))


def _absent(uow: UnitOfWork, versions: Iterable[_Version], export: WholeExport) -> Iterator[Part]:
    """Yield the versions whose rows the export does not show, if a query can name them."""
    for _, subject, unlinked in versions:
        is_named = subject.known_id or subject.ours.natural_key or subject.ours.likeness
        if is_named and not unlinked and not any(subjects.locate(uow, subject, export)):
            yield Part(subject.content, subject.known_id)


def _perhaps_corrected(
    uow: UnitOfWork, versions: Iterable[_Version], export: WholeExport
) -> Iterator[Part]:
    """Yield the accepted version before each ending whose row may live on under an unseen id."""
    for _, subject, _ in versions:
        record, row = subject.record, export.rows.by_id(str(subject.known_id))
        is_unsure = row and row.may_be_replaced and lookalikes.may_have_been_renewed(subject, row)
        if is_unsure and record.accepted and not uow.vault.is_damaged(record.accepted):
            yield Part(uow.vault.content(record.accepted.content), record.gis_id)


def _lacked(
    uow: UnitOfWork,
    org: str,
    recipe: Recipe,
    house: str,
    versions: Iterable[_Version],
    export: WholeExport,
) -> list[tuple[Record, Item]]:
    """Return the records, with their accepted items, that the export should show and does not."""
    records = [each.subject.record for each in versions if not each.unlinked]
    if trust.lists_a_whole_house(recipe):
        known = uow.tx.records.ids_in_house(org, recipe.operation, house)
        records = [uow.record(each) for each, gis_id in known if not export.rows.shows(gis_id)]
        records = [each for each in records if trust.is_accepted_in(house, each)]
    return [
        (record, item)
        for record in records
        if (item := record.accepted) and not uow.vault.is_damaged(item)
        if trust.is_missing(
            trust.KnownRow(record, uow.vault.validated(item.outgoing).identity.closed), export
        )
        if not subjects.renewed(recipe, uow.vault.row(recipe, item.outgoing), export.rows)
        if not _is_seen_undone(recipe, uow.vault.content(item.outgoing), record.gis_id, export)
    ]


def _is_seen_undone(
    recipe: Recipe, content: Content, gis_id: str | None, export: WholeExport
) -> bool:
    """Return whether the export shows what an absent row was part of, such as a match's payment."""
    if not isinstance(recipe, SteppedRecipe):
        return False
    return recipe.progress(content, gis_id, export.rows) is not Progress.UNSEEN


def _has_moved(
    uow: UnitOfWork, recipe: Recipe, record: Record, item: Item, whole: WholeExport
) -> bool:
    """Return whether the wider query shows a row elsewhere, which excuses the house's export."""
    row = whole.rows.by_id(str(record.gis_id))
    return row is not None and row.places != uow.vault.row(recipe, item.outgoing).places


def _may_be_held(item: Item) -> bool:
    """Return whether the item may have reached GIS, and GIS has not itself refused it."""
    if item.settled and item.settled.basis is Basis.OPERATOR:
        return item.status is not Status.CANCELLED
    return item.status is Status.UNKNOWN or item.may_be_stored


def _name(row: Row) -> str:
    return str(row.gis_id or row.natural_key)
