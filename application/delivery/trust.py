"""Gathers the records that an export is checked against. `domain.matching.trust` has the rule."""

from contextlib import suppress
from functools import cached_property
from itertools import takewhile

from gisrelay.application.claims import likeness_claim
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.matching import trust
from gisrelay.domain.matching.facts import Subject, WholeExport
from gisrelay.domain.matching.trust import HouseCount, KnownRow, Trust
from gisrelay.domain.message.state import Message
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.record.events import Answered, Checked, ReadExtended
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Instant

_WITNESSES_TRIED = 20


class CheckedExport:
    """One whole export, with the checks against known rows that all its records share."""

    is_widest = False
    """Whether it has every row that the recipe's wider query would add."""

    def __init__(
        self, uow: UnitOfWork, message: Message, recipe: Recipe, rows: ExportIndex
    ) -> None:
        first = uow.message(message.created.follows) if message.created.follows else message
        self.facts = WholeExport(message.id, rows, lags_to(uow, first), first.unfinished_at)
        self._uow = uow
        self._created = message.created
        self._recipe = recipe

    @cached_property
    def house(self) -> HouseCount:
        """How many of the house's known rows the export shows and lacks. It is counted once."""
        if not trust.lists_a_whole_house(self._recipe) or self._is_for_a_lone_new_record():
            return HouseCount()
        uow, org, house = self._uow, self._created.org, self._created.house
        known = uow.tx.records.ids_in_house(org, self._recipe.operation, house)
        absent = [uow.record(each) for each, gis_id in known if not self.facts.rows.shows(gis_id)]
        shown = len(known) - len(absent)
        return trust.count_house(self.facts, house, shown, [self._known(each) for each in absent])

    def trust_for(self, subject: Subject) -> Trust:
        """Return how far the export can prove that GIS did not store the item."""
        # A gap in the house settles the matter, so the neighbours need not be loaded.
        neighbours = [] if self.house.missing else self._neighbours(subject)
        return trust.deserved(self._recipe, self.facts, self.house, neighbours)

    def trust_and_witness(self, subject: Subject) -> tuple[Trust, Record | None]:
        """Return the export's trust and, if it is untested, a record to test it on."""
        deserved = self.trust_for(subject)
        latest = latest_accepted(self._uow, subject.record) if deserved is Trust.UNTESTED else []
        return deserved, trust.choose_witness(latest)

    def _is_for_a_lone_new_record(self) -> bool:
        """Return whether the house has only the record that asks, so that no row is known."""
        uow, created = self._uow, self._created
        if len(created.entries) != 1:
            return False
        record = uow.record(created.entries[0].record)
        is_new = record.shown.house == created.house and not (record.accepted or record.gis_id)
        return is_new and uow.tx.records.count_in_house(created.org, created.house) == 1

    def _neighbours(self, subject: Subject) -> list[KnownRow]:
        """Return the other records that must be in one export with the item."""
        uow, record = self._uow, subject.record
        prefixes = map(likeness_claim, self._recipe.listed_with(subject.content))
        claims = (claim for prefix in prefixes for claim in uow.tx.claims.claims_like(prefix))
        found = map(uow.record, sorted({each for _, each, org in claims if org == record.org}))
        return [
            self._known(each)
            for each in found
            if each.operation == record.operation and each.id != record.id
            if not _may_be_listed_elsewhere(uow, each)
        ]

    def _known(self, record: Record) -> KnownRow:
        if record.accepted is None or record.erased or not record.live_id:
            return KnownRow(record)  # no row is expected, so its content need not be read
        sent, rows = self._uow.vault.validated(record.accepted.outgoing).identity, self.facts.rows
        named = Row(fields={}, natural_key=sent.natural_key)
        is_renewed = self._recipe.relocated(record.live_id, named, rows) not in (
            None,
            record.live_id,
        )
        return KnownRow(record, sent.closed or is_renewed)


class TrustedExport(CheckedExport):
    """A reading by date, which was checked as a whole before any record saw it."""

    is_widest = True

    def __init__(self, facts: WholeExport) -> None:
        self.facts = facts
        self.house = HouseCount()

    def trust_for(self, subject: Subject) -> Trust:  # noqa: ARG002
        return Trust.EARNED

    def trust_and_witness(self, subject: Subject) -> tuple[Trust, Record | None]:
        return self.trust_for(subject), None


def lags_to(uow: UnitOfWork, export: Message) -> Instant:
    """Return the instant after which a write need not show in the export."""
    return export.created_at - uow.ports.timing.grace


def must_be_tested(uow: UnitOfWork, subject: Subject) -> bool:
    """Return whether a restore may have lost the item's sending, and no export is tested since."""
    if not trust.may_be_hidden(subject):
        return False
    with suppress(DamagedStreamError):  # a damaged seal must not stop delivery
        if trust.follows_a_restore(uow.journal().restored_at, uow.now):
            latest = latest_accepted(uow, subject.record)
            proofs = filter(trust.proves_exports_list_ours, latest)
            return all(_was_read_otherwise(uow, each) for each in proofs)
    return False


def _was_read_otherwise(uow: UnitOfWork, record: Record) -> bool:
    """Return whether the record was last read by date or id, which vouches for no other query."""
    if record.accepted and record.accepted.submitted.sent_as:
        return True
    events = (each.event for each in reversed(uow.tx.log.read(record.id)))
    checked = next((each for each in events if isinstance(each, Checked)), None)
    return checked is not None and uow.message(checked.message).created.export is not None


def _may_be_listed_elsewhere(uow: UnitOfWork, record: Record) -> bool:
    """Return whether the record took over a lookalike that its own query was not seen to list.

    A bank may report a bill's payment for the account, or for an id that the bill no longer has.
    """
    if not (record.accepted and record.accepted.answers.same_as):
        return False
    events = (each.event for each in reversed(uow.tx.log.read(record.id)))
    since_answer = takewhile(lambda event: not isinstance(event, Answered), events)
    extensions = (each for each in since_answer if isinstance(each, ReadExtended))
    was_widened = any(not (each.witness or each.vouched) for each in extensions)
    return was_widened or _was_read_otherwise(uow, record)


def latest_accepted(uow: UnitOfWork, record: Record) -> list[Record]:
    """Return the newest records like this one that GIS has accepted from us, newest first."""
    latest = uow.tx.records.latest_accepted(record.org, record.operation, _WITNESSES_TRIED)
    return list(map(uow.record, latest))
