"""`relay.audit`: seal, verify, rebuild and export."""

import os
from dataclasses import replace
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Literal

from gisrelay.application.aggregate_cache import AggregateCache
from gisrelay.application.claims import ERASED
from gisrelay.application.ports import Ports
from gisrelay.application.ports.read_models import Selection
from gisrelay.application.queries.directory import house_guid, org_guid
from gisrelay.application.queries.filters import instant
from gisrelay.application.queries.house_month import require_index
from gisrelay.application.queries.house_report import house_report
from gisrelay.application.queries.lookup import find
from gisrelay.application.queries.referents import element_names
from gisrelay.application.recovery import rebuilding, restoring, sealing
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, write_unit
from gisrelay.audit import bundle as bundles
from gisrelay.audit import report
from gisrelay.audit.bundle import Bundle, Subject
from gisrelay.audit.flaws import Verification
from gisrelay.audit.verify import verify
from gisrelay.domain.catalogue import DeadlinePhrase
from gisrelay.domain.days import checked_month
from gisrelay.domain.errors import (
    InvalidRecordError,
    NotFoundError,
    Problem,
    RelayError,
    StorageError,
)
from gisrelay.domain.journal import parse_anchor

MAX_RECORDS_PER_BUNDLE = 20_000
MAX_BUNDLE_BYTES = 2**30


class Auditor:
    """Seals and verifies the log, rebuilds the derived tables, and exports evidence.

    Get one as `relay.audit`. None of its methods needs schemas, the network or a worker.
    """

    def __init__(self, ports: Ports) -> None:
        self._ports = ports

    def seal(self) -> str:
        """Seal every event so far, and return the anchor, which is also added to the anchors' file.

        Keep the anchor out of reach of whoever can write to the database. `verify(anchor)` then
        proves that no sealed event has changed.
        """
        if self._ports.store.read_only:
            raise StorageError("the database is read-only, so it cannot be sealed")
        self._ports.anchors.check()
        with write_unit(self._ports) as uow:
            restoring.pause_if_behind_anchors(uow)
        while sealing.seal_some(self._ports):
            continue
        with read_unit(self._ports) as uow:
            anchor = sealing.latest_anchor(uow)
        if anchor is None:
            raise RelayError("the log is empty, so there is nothing to seal")
        return str(anchor)

    def verify(self, anchor: str | None = None) -> Verification:
        """Check the seals, every stream, the vault and the derived tables, and return the findings.

        With no `anchor`, the log is checked against those in the anchors' file.
        """
        self._ports.limit.refuse_if_set()
        # The anchors are read before the log. Otherwise a worker could add one whose seal our view
        # of the log lacks.
        anchors = sealing.kept_anchors(self._ports) if anchor is None else [parse_anchor(anchor)]
        with self._ports.store.read() as tx:
            return verify(tx, self._ports.timing, anchors, now=self._ports.clock.now())

    def rebuild(self) -> int:
        """Make every derived table again from the log and the vault, and return the events read."""
        self._ports.limit.refuse_if_set()
        with write_unit(replace(self._ports, aggregate_cache=AggregateCache())) as uow:
            return rebuilding.rebuild(uow)

    def export(
        self,
        key: str | None = None,
        *,
        org: str | None = None,
        operation: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        house: str | None = None,
        period: str | None = None,
        language: Literal["ru", "en"] = "ru",
        seal: bool = True,
    ) -> str:
        """Return an evidence bundle as HTML: of one record, or of an organisation's in a period.

        With `org`, `house` and a `period` such as `2026-11`, it is that house's report instead.
        The log is sealed first. With `seal=False` nothing is written: the bundle ends where the
        seals do, and its first page says what it lacks.
        """
        if language not in ("ru", "en"):
            raise NotFoundError(f"the report is in ru or en, not {language!r}")
        if house is not None or period is not None:
            if any((key, operation, since, until)) or None in (org, house, period):
                raise InvalidRecordError(Problem("", DeadlinePhrase.HOUSE_AND_PERIOD()))
            return self._export_house(org, house, checked_month(period, "period"), language, seal)
        if key is not None and (since or until):
            raise RelayError(
                "a record's bundle has its whole history; a period is for an organisation"
            )
        if key is None and operation:
            raise RelayError("an operation only tells apart the records that have one key")
        if key is None and org is None:
            raise RelayError("name a record, or an organisation")
        start, end = instant(since), instant(until)
        self._seal_if(seal)
        with read_unit(self._ports) as uow:
            if key is None:
                owner = org_guid(uow, org)
                records = _active(uow, owner, start, end)
            else:
                records = [find(uow, key, {"org": org, "operation": operation}).only_record()]
                owner = uow.record(records[0]).org
            names = element_names(uow, owner, records)
            subject = Subject(owner, uow.now, language, start, end, key is None, names=names)
            bundle = bundles.gather(uow.tx.raw_rows, subject, records)
        return _rendered(bundle)

    def _export_house(
        self, org: object, house: object, period: str, language: Literal["ru", "en"], seal: bool
    ) -> str:
        with read_unit(self._ports) as uow:
            require_index(uow)  # or the seal would upgrade the database
            owner, guid = org_guid(uow, org), house_guid(uow, house)
        self._seal_if(seal)
        with read_unit(self._ports) as uow:
            found = house_report(uow, owner, guid, period)
            if not found.lines:
                raise InvalidRecordError(
                    Problem("period", DeadlinePhrase.NO_RECORDS(period=period))
                )
            month = bundles.HouseMonth(
                guid,
                period,
                found.org_name,
                found.address,
                [each.number or each.key for each in found.no_bill],
                [each.number or each.key for each in found.no_reading],
                found.has_houseless,
            )
            subject = Subject(owner, uow.now, language, house_month=month)
            bundle = bundles.gather(uow.tx.raw_rows, subject, (n.record for n in found.lines))
        return _rendered(bundle)

    def _seal_if(self, is_wanted: bool) -> None:
        if is_wanted and not self._ports.store.read_only:  # a copy keeps the seals that it has
            self.seal()


def verify_bundle(path: str | os.PathLike[str], anchor: str | None = None) -> Verification:
    """Check an evidence bundle's file, with no database, and return the findings.

    Give an `anchor` that you got apart from the bundle. Without one, this shows only that the file
    agrees with itself.
    """
    against = None if anchor is None else parse_anchor(anchor)
    try:
        if Path(path).stat().st_size > MAX_BUNDLE_BYTES:
            raise RelayError(f"{path} is larger than any evidence bundle, which has at most 1 GiB")
        text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise RelayError(f"{path} cannot be read: {error.strerror}") from error
    return report.verify(text, against)


def _rendered(bundle: Bundle) -> str:
    found = bundles.check(bundle, None)
    if not found.ok:
        raise RelayError(f"the log does not verify: {found.flaws[0]}")
    return report.render(bundle)


def _active(uow: UnitOfWork, org: str, since: float | None, until: float | None) -> list[str]:
    """Return the organisation's records, erased ones too, that have an event in the period."""
    records, claims = uow.tx.records, uow.tx.claims
    erased = sorted({record for _, record, owner in claims.claims_like(ERASED) if owner == org})
    found = []
    for stream in chain((each.record for each in records.select(Selection(org))), erased):
        times = (recorded.at for recorded in uow.tx.log.read(stream))
        if any((since is None or since <= at) and (until is None or at <= until) for at in times):
            found.append(stream)
        if len(found) > MAX_RECORDS_PER_BUNDLE:
            raise RelayError(
                f"a bundle has at most {MAX_RECORDS_PER_BUNDLE} records; narrow the period"
            )
    if not found:
        raise NotFoundError(f"{org} has no record with an event in that period")
    return found
