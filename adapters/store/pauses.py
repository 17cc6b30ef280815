"""The table of pauses in force."""

from collections.abc import Sequence
from dataclasses import astuple

import msgspec

from gisrelay.adapters.store.session import Session, Table
from gisrelay.adapters.store.sql import scalar
from gisrelay.application.ports.work import Pause
from gisrelay.domain.organisation import Cause, Paused, Scope

_COLUMNS = ("org", "house", "operation", "cause", "paused", "since", "probe_at", "probes", "probe")
_PAUSES = Table("pauses", _COLUMNS, key_size=4, fixed=4)
_ORGANISATIONS = Table("organisations", ("org", "stream"))


class SqlPauses:
    """The `Pauses` port on one connection."""

    def __init__(self, sql: Session) -> None:
        self._sql = sql
        self._cached = sql.cache()

    def all(self) -> Sequence[Pause]:
        if not self._cached:
            rows = self._sql.execute(
                """SELECT paused, since, probe_at, probes, probe FROM pauses
                   ORDER BY org, house, operation, cause"""
            )
            self._cached["all"] = tuple(
                Pause(msgspec.json.decode(paused, type=Paused), *rest) for paused, *rest in rows
            )
        pauses: Sequence[Pause] = self._cached["all"]
        return pauses

    def put(self, pause: Pause) -> None:
        self._cached.clear()
        paused = pause.paused
        probing = (pause.since, pause.probe_at, pause.probes, pause.probe)
        key = (*astuple(paused.scope), paused.cause)
        self._sql.put(_PAUSES, (*key, msgspec.json.encode(paused), *probing))

    def remove(self, scope: Scope, cause: Cause) -> None:
        self._cached.clear()
        self._sql.delete(_PAUSES, *astuple(scope), cause)

    def stream(self, org: str) -> str | None:
        rows = self._sql.execute("SELECT stream FROM organisations WHERE org = ?", [org])
        stream: str | None = scalar(rows)
        return stream

    def put_stream(self, org: str, stream: str) -> None:
        self._sql.put(_ORGANISATIONS, (org, stream))
