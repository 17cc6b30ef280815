"""Decides whether a row's absence from an export proves that GIS does not hold it."""

from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from gisrelay.application.claims import likeness_claim
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.message.state import Message
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import ExportIndex
from gisrelay.domain.record.events import Basis
from gisrelay.domain.record.state import Record
from gisrelay.domain.timing import WATCH_SECONDS

_WITNESSES_TRIED = 20


class Trust(Enum):
    """What an export deserves."""

    EARNED = auto()
    LOST = auto()  # it lacks what GIS is known to hold
    UNTESTED = auto()  # it had nothing of ours to show


class _Count(NamedTuple):
    shown: int
    missing: int


class CheckedExport:
    """The rows of one whole export, checked against the records that GIS is known to hold."""

    def __init__(self, uow: UnitOfWork, export: Message, recipe: Recipe, rows: ExportIndex) -> None:
        self.rows = rows
        self.message = export
        self.lags_to = export.created_at - uow.ports.timing.grace
        self._uow = uow
        self._recipe = recipe

    @property
    def lacks_most_of_the_house(self) -> bool:
        """Whether half of the house's known rows are missing. Staff may move or delete a few."""
        return self._in_house.missing >= max(self._in_house.shown, 1)

    def trust_for(self, record: Record) -> Trust:
        """Return how far the export can prove that GIS did not store the record's current item."""
        if self._in_house.missing:
            return Trust.LOST
        kin = [each for each in self._listed_with(record) if each.id != record.id]
        if any(self.is_missing(each) for each in kin):
            return Trust.LOST
        is_earned = self.rows.lists_our_own or not self._recipe.export_may_hide_ours
        return Trust.EARNED if is_earned else Trust.UNTESTED

    def is_missing(self, record: Record) -> bool:
        """Whether the export lacks a record's row, which GIS has held for long enough to show."""
        held = record.accepted
        if not (held and held.settled and record.live_id) or self.rows.shows(record.gis_id):
            return False
        is_certain = held.settled.basis is not Basis.OPERATOR and not record.unconfirmed
        may_have_changed = record.current and not record.current.can_be_dropped
        if not is_certain or may_have_changed or record.was_written_after(self.lags_to):
            return False
        return not record.erased and not self._uow.vault.filed(held.outgoing).identity.closed

    @cached_property
    def _in_house(self) -> _Count:
        recipe, created = self._recipe, self.message.created
        if not recipe.reads_by_house or recipe.reads_at_most:
            return _Count(0, 0)
        known = self._uow.tx.records.ids_in_house(created.org, recipe.operation, created.house)
        absent = [self._uow.record(each) for each, row in known if not self.rows.shows(row)]
        here = [each for each in absent if each.accepted and each.accepted.house == created.house]
        return _Count(len(known) - len(absent), sum(map(self.is_missing, here)))

    def _listed_with(self, record: Record) -> list[Record]:
        uow = self._uow
        beginnings = self._recipe.listed_with(uow.vault.content(record.shown.content))
        claims = (
            c for each in beginnings for c in uow.tx.records.claims_like(likeness_claim(each))
        )
        found = map(uow.record, sorted({each for _, each, org in claims if org == record.org}))
        return [each for each in found if each.operation == record.operation]


def witness_for(uow: UnitOfWork, record: Record) -> Record | None:
    """Return a record of the same kind that we sent and GIS holds, to try an export on."""
    found = [each for each in _latest_accepted(uow, record) if _is_witness(each)]
    # The oldest of them, since exports may not show the newest yet.
    return found[-1] if found else None


def must_be_tested(uow: UnitOfWork, record: Record) -> bool:
    """Whether a restore may have lost the record's first sending, and no export is tested since."""
    item = record.shown
    if item.is_vouched_for or not uow.ports.recipes.recipe(item.submitted).export_may_hide_ours:
        return False
    with suppress(DamagedStreamError):  # a damaged seal must not stop delivery
        if uow.now < uow.journal().restored_at + WATCH_SECONDS:
            return not any(map(_was_exported, _latest_accepted(uow, record)))
    return False


def _latest_accepted(uow: UnitOfWork, record: Record) -> list[Record]:
    latest = uow.tx.records.latest_accepted(record.org, record.operation, _WITNESSES_TRIED)
    return list(map(uow.record, latest))


def _was_exported(record: Record) -> bool:
    """Whether the record's history proves that exports list what we send."""
    held = record.accepted
    is_read_back = held and held.settled and held.settled.basis is Basis.READ_BACK
    return bool(is_read_back or (held and held.is_vouched_for))


def _is_witness(record: Record) -> bool:
    settled = record.accepted.settled if record.accepted and record.live_id else None
    return settled is not None and settled.basis in (Basis.RESULT, Basis.READ_BACK)
