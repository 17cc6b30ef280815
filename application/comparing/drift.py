"""Notes drift: where an export shows an accepted record otherwise than GIS accepted it.

Only a row that the export shows counts, since an export that lacks a known row is at fault itself.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress

from gisrelay.application.claims import citation_claim, id_claim, key_claim
from gisrelay.application.comparing import subjects
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.matching import differences
from gisrelay.domain.matching import drift as rules
from gisrelay.domain.matching.differences import Difference
from gisrelay.domain.matching.facts import WholeExport
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.recipes.wholes import PartOfWhole
from gisrelay.domain.record.events import Drifted, Reconciled
from gisrelay.domain.record.state import Record

logger = logging.getLogger("gisrelay")


def owner_of(uow: UnitOfWork, org: str, recipe: Recipe, row: Row) -> str | None:
    """Return the record that has the row: by its id, or by its natural key if it has none."""
    owner = uow.tx.claims.rival("", org, recipe.operation, _claim(row))
    if owner is None and isinstance(recipe, PartOfWhole):  # whose id GIS may have renewed
        return uow.tx.claims.rival("", org, recipe.operation, key_claim(str(row.natural_key)))
    return owner


class DriftWatch:
    """Compares one whole export with the accepted records that it covers."""

    def __init__(self, uow: UnitOfWork, org: str, recipe: Recipe, export: WholeExport) -> None:
        self._uow = uow
        self._org = org
        self._recipe = recipe
        self._export = export

    def note_drift(self) -> bool:
        """Record each drift that has begun, changed or ended, and return whether there was any."""
        has_news = False
        for record in self._covered():
            with suppress(DamagedStreamError):  # `audit verify` reports it
                has_news |= self._note(record)
        return has_news

    def differences_of(self, record: Record) -> list[Difference] | None:
        """Return how the export shows the record's accepted item otherwise, if it can tell."""
        assert record.accepted is not None, "only an accepted item can drift"
        subject = subjects.of_item(self._uow, self._recipe, record, record.accepted)
        row = subjects.locate(self._uow, subject, self._export).row
        # An export of another month may show an earlier version that GIS has kept as history.
        if row is None or row.period not in ("", self._recipe.period(subject.content)):
            return None
        if row.closed and self.is_ended_by_us(row):
            return []
        if row.may_be_replaced and not subject.own_row.closed:
            return None
        found = differences.between(subject, subject.content, row)
        # An operator may accept an item whose references were never followed.
        unknown = {link.stand_in for link in subject.content.links}
        return [each for each in found if each.ours not in unknown]

    def shows_what_we_sent(self) -> bool:
        """Return whether the export has the row of any record that an import of ours has stored."""
        return any(each.accepted and each.accepted.was_sent for each in self._covered())

    def is_ended_by_us(self, row: Row) -> bool:
        """Return whether one of our records of the recipe's `ended_by` import names the row."""
        uow, ids = self._uow, {row.gis_id, *row.ids.values()}
        records = (each for each in map(uow.record, self._endings(row)) if self._is_an_ending(each))
        sent = (item for record in records for item in record.items if item.transport_guid)
        values = (value for item in sent for value in uow.vault.content(item.content).data.values())
        return any(isinstance(value, str) and value in ids for value in values)

    def can_judge(self, record: Record) -> bool:
        """Return whether the export can show that the record has drifted."""
        accepted, uow = record.accepted, self._uow
        if accepted is None or not rules.can_judge(record, self._export, uow.now):
            return False
        return not uow.vault.is_damaged(accepted)

    def _covered(self) -> Iterator[Record]:
        uow, rows = self._uow, list(self._export.rows)
        uow.tx.claims.prefetch_claims([_claim(row) for row in rows])
        owners = {owner_of(uow, self._org, self._recipe, row) for row in rows}
        streams = sorted(filter(None, owners))
        uow.prefetch(streams, to_change=False)
        for stream in streams:
            with suppress(DamagedStreamError):
                if self.can_judge(record := uow.record(stream)):
                    yield record

    def _note(self, record: Record) -> bool:
        uow, export = self._uow, self._export
        try:
            found = self.differences_of(record)
        except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError):
            # A host's recipe may fail on a row that it was never asked about. Delivery must go on.
            logger.exception("the record %s could not be compared with GIS", record.id)
            return False
        if found is None or found == list(uow.vault.drift(record.drift)) or not record.accepted:
            return False
        seen = (record.accepted.number, export.id, export.lags_to)
        event = (
            Drifted(*seen, uow.vault.put_drift(record.id, found)) if found else Reconciled(*seen)
        )
        uow.change_record(record.id, record, [event])
        return True

    def _endings(self, row: Row) -> list[str]:
        """Return the records that may have ended the row."""
        uow, operation = self._uow, self._recipe.ended_by
        if operation is None:
            return []
        if uow.ports.recipes.get(operation):  # only records with no recipe have such claims
            return [each.record for each in uow.tx.records.select(Selection(self._org, operation))]
        ids = filter(None, (row.gis_id, *row.ids.values()))
        return [stream for each in ids for stream in uow.tx.claims.claimants(citation_claim(each))]

    def _is_an_ending(self, record: Record) -> bool:
        return (record.org, record.operation) == (self._org, self._recipe.ended_by)


def _claim(row: Row) -> str:
    return id_claim(row.gis_id) if row.gis_id else key_claim(str(row.natural_key))
