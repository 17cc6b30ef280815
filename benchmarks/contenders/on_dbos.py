"""DBOS and zeep: a durable queue, a workflow for each house, and a step for each call."""

import sqlite3
import time
import uuid
from collections.abc import Callable
from typing import Any, TypeVar

import sqlalchemy
from dbos import DBOS, DBOSClient

from benchmarks.contenders import soap
from benchmarks.job import (
    CONNECTIONS,
    EXPORT,
    IMPORT,
    POLL_SECONDS,
    BenchmarkError,
    Contender,
    House,
    Job,
    Place,
    chunks,
)

_NAME = "benchmark"
_QUEUE = "houses"
# Its default of 1 s would cap it at 32 houses a second.
_QUEUE_POLL_SECONDS = 0.01
_FINISH_POLL_SECONDS = 0.05
_POOL_SIZE = CONNECTIONS + 8
_ACCOUNTS_PER_COMMIT = 500
_FULL = 2

_Result = TypeVar("_Result")
_gis: soap.Gis


@DBOS.step(retries_allowed=True)
def _send_export(house: House, message_guid: str) -> str:
    return _gis.send_export(house, message_guid)


@DBOS.step(retries_allowed=True)
def _poll_export(org: str, gis_guid: str) -> dict[str, str] | None:
    return _gis.poll_export(org, gis_guid)


@DBOS.step(retries_allowed=True)
def _send_import(org: str, accounts: list[dict[str, Any]], message_guid: str) -> str:
    return _gis.send_import(org, accounts, message_guid)


@DBOS.step(retries_allowed=True)
def _poll_import(org: str, gis_guid: str) -> list[str | None] | None:
    return _gis.poll_import(org, gis_guid)


@DBOS.workflow(name="deliver_house")
def _deliver_house(house: House) -> list[str | None]:
    held = _wait(_poll_export, house.org, _send_export(house, _message_guid(EXPORT)))
    accounts = soap.with_ids(house.accounts, held)
    return _wait(_poll_import, house.org, _send_import(house.org, accounts, _message_guid(IMPORT)))


def _message_guid(operation: str) -> str:
    """Derive a MessageGUID from the workflow's id.

    A resend repeats it, and no step need store it.
    """
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{DBOS.workflow_id} {operation}"))


def _wait(poll: Callable[[str, str], _Result | None], org: str, gis_guid: str) -> _Result:
    while (result := poll(org, gis_guid)) is None:
        DBOS.sleep(POLL_SECONDS)
    return result


@sqlalchemy.event.listens_for(sqlalchemy.Pool, "connect")
def _write_ahead(connection: object, _record: object) -> None:
    """Put DBOS's SQLite file into WAL mode, which is faster and which gisrelay uses too."""
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA journal_mode = WAL")
        if connection.execute("PRAGMA synchronous").fetchone()[0] < _FULL:
            raise BenchmarkError("this build of SQLite would not sync each of DBOS's commits")


class OnDbos(Contender):
    """Delivers with DBOS.

    It has no Conductor key, OTLP or admin server, so it calls only the fake.
    """

    def __init__(self, place: Place) -> None:
        global _gis  # noqa: PLW0603 - steps are functions of the module
        _gis = soap.Gis(place)
        url = place.database if "://" in place.database else f"sqlite:///{place.database}"
        DBOS(
            config={
                "name": _NAME,
                "system_database_url": url,
                "sys_db_pool_size": _POOL_SIZE,
                "db_engine_kwargs": {"pool_pre_ping": False},  # a round trip for each transaction
                "enable_otlp": False,
                "log_level": "WARNING",
            }
        )
        DBOS.launch()
        # The limit for one worker needs no count in the database, as a global one would.
        DBOS.register_queue(
            _QUEUE, worker_concurrency=CONNECTIONS, polling_interval_sec=_QUEUE_POLL_SECONDS
        )
        self._engine = sqlalchemy.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
        self._client = DBOSClient(system_database_url=url)

    def deliver(self, job: Job) -> None:
        # Many to a commit, as gisrelay's `submit_many` has them.
        for houses in chunks(job.by_house(), max(1, _ACCOUNTS_PER_COMMIT // job.accounts_each)):
            with self._engine.begin() as transaction:
                for house in houses:
                    options = {
                        "queue_name": _QUEUE,
                        "workflow_name": "deliver_house",
                        "workflow_id": house.guid,
                    }
                    self._client.enqueue_in_transaction(transaction, options, house)
        # Cheaper than asking each handle for its result.
        while DBOS.list_queued_workflows(limit=1, load_input=False, load_output=False):
            time.sleep(_FINISH_POLL_SECONDS)

    def accepted(self) -> int:
        done = DBOS.list_workflows(status="SUCCESS", load_input=False)
        return sum(guid is not None for each in done for guid in each.output)

    def close(self) -> None:
        self._client.destroy()
        self._engine.dispose()
        DBOS.destroy()
