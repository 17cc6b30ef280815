"""A sequential send-and-poll loop over an SQLite table, on zeep."""

import json
import sqlite3
import time
import uuid
from collections.abc import Callable
from typing import TypeVar

from benchmarks.contenders import soap
from benchmarks.job import POLL_SECONDS, Contender, House, Job, Place

_Result = TypeVar("_Result")

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
CREATE TABLE houses (guid PRIMARY KEY, org, accounts, message_guid, gis_guid, ids);
"""


class Loop(Contender):
    """Sends one import at a time, committing its MessageGUID, then its Ack, then its result."""

    def __init__(self, place: Place) -> None:
        self._gis, self._db = soap.Gis(place), sqlite3.connect(place.database)
        self._db.executescript(_SCHEMA)

    def deliver(self, job: Job) -> None:
        rows = (
            (each.guid, each.org, json.dumps(each.accounts), str(uuid.uuid4()))
            for each in job.by_house()
        )
        with self._db:
            self._db.executemany("INSERT INTO houses VALUES (?, ?, ?, ?, NULL, NULL)", rows)
        unsent = "SELECT org, guid, accounts, message_guid FROM houses WHERE ids IS NULL"
        for org, guid, accounts, message_guid in self._db.execute(unsent).fetchall():
            self._send(House(org, guid, json.loads(accounts)), message_guid)

    def accepted(self) -> int:
        query = "SELECT count(value) FROM houses, json_each(ids)"
        return self._db.execute(query).fetchone()[0]

    def close(self) -> None:
        self._db.close()

    def _send(self, house: House, message_guid: str) -> None:
        gis, org = self._gis, house.org
        held = _wait(gis.poll_export, org, gis.send_export(house, str(uuid.uuid4())))
        gis_guid = gis.send_import(org, soap.with_ids(house.accounts, held), message_guid)
        with self._db:
            self._db.execute(
                "UPDATE houses SET gis_guid = ? WHERE guid = ?", (gis_guid, house.guid)
            )
        ids = json.dumps(_wait(gis.poll_import, org, gis_guid))
        with self._db:
            self._db.execute("UPDATE houses SET ids = ? WHERE guid = ?", (ids, house.guid))


def _wait(poll: Callable[[str, str], _Result | None], org: str, gis_guid: str) -> _Result:
    while (result := poll(org, gis_guid)) is None:
        time.sleep(POLL_SECONDS)
    return result
