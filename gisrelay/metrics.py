"""Metrics for Prometheus. Nothing is registered anywhere until the host does so."""

import collections
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from prometheus_client import Counter, Histogram, Metric
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from gisrelay.application.ports import Ports
from gisrelay.application.ports.gateway import Answer, Call, Transport
from gisrelay.application.queries import alerts
from gisrelay.application.queries.reports import RECORD_STATUSES
from gisrelay.application.recovery import worker_heartbeat
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.credentials import CertificateFile
from gisrelay.domain.errors import SettingsError, StorageError
from gisrelay.domain.record.events import Status
from gisrelay.domain.values import FILE_STORE

_BUCKETS_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class CallMetrics(Collector):
    """The latency and errors of the calls that this process makes to GIS."""

    def __init__(self) -> None:
        self.latency = Histogram(
            "gisrelay_call_seconds",
            "How long calls to GIS took.",
            ["operation"],
            registry=None,
            buckets=_BUCKETS_SECONDS,
        )
        self.errors = Counter(
            "gisrelay_call_errors",
            "Calls that brought no reply, or an HTTP error.",
            ["operation", "error"],
            registry=None,
        )

    def measuring(self, transport: Transport) -> Transport:
        """Return a transport that passes each call on, and measures it here."""
        return _MeasuredTransport(transport, self)

    def describe(self) -> Iterable[Metric]:
        return [*self.latency.describe(), *self.errors.describe()]

    def collect(self) -> Iterable[Metric]:
        return [*self.latency.collect(), *self.errors.collect()]


class CertificateMetrics(Collector):
    """When each certificate that the settings name ends. The files are read at each scrape."""

    def __init__(self, files: Sequence[CertificateFile]) -> None:
        self._files = files
        self._in_use: dict[CertificateFile, float] = {}

    def note_worker_start(self) -> None:
        """Remember our own certificates: a worker goes on using them after their files change."""
        self._in_use = {file: end for file, end in self._read_ends().items() if file.is_ours}

    def collect(self) -> Iterable[Metric]:
        labels, on_disk = ("setting", "file"), self._read_ends()
        ends = on_disk | {
            file: min(end, on_disk.get(file, end)) for file, end in self._in_use.items()
        }
        yield _gauge(
            "certificate_readable",
            "Whether the file holds a certificate.",
            labels,
            {(file.setting, file.path): file in on_disk for file in self._files},
        )
        yield _gauge(
            "certificate_expiry_timestamp_seconds",
            "When the certificate ends.",
            labels,
            {(file.setting, file.path): end for file, end in ends.items()},
        )

    def _read_ends(self) -> dict[CertificateFile, float]:
        ends = {}
        for file in self._files:
            with suppress(SettingsError):
                ends[file] = file.read().valid_until.timestamp()
        return ends


class ProcessMetrics(NamedTuple):
    """The metrics that do not come from the database."""

    calls: CallMetrics
    certificates: CertificateMetrics


class Metrics(Collector):
    """A Prometheus collector of a relay's metrics. Register `relay.metrics` to serve them.

    The database's metrics are read at each scrape, and are the same in every process. Those of
    calls to GIS and of certificates are the process's own.
    """

    def __init__(self, ports: Ports, own: ProcessMetrics) -> None:
        self._ports = ports
        self._own = own

    def describe(self) -> Iterable[Metric]:
        """Name the metrics of calls alone, so that registering does not read the database."""
        return self._own.calls.describe()

    def collect(self) -> Iterable[Metric]:
        """Return every metric. If the database is down, `gisrelay_database_up` is 0."""
        try:
            with read_unit(self._ports) as uow:
                stored = list(_database_gauges(uow))
        except StorageError:
            stored = []
        up = _gauge("database_up", "Whether the database could be read.", (), {(): bool(stored)})
        return [up, *stored, *self._own.calls.collect(), *self._own.certificates.collect()]


class _MeasuredTransport:
    def __init__(self, transport: Transport, metrics: CallMetrics) -> None:
        self._transport = transport
        self._metrics = metrics

    def call(self, call: Call) -> Answer:
        began, operation = time.monotonic(), call.action.removeprefix("urn:") or FILE_STORE
        answer = self._transport.call(call)
        self._metrics.latency.labels(operation).observe(time.monotonic() - began)
        if answer.failure or answer.status >= 300:
            self._metrics.errors.labels(operation, answer.failure or f"HTTP {answer.status}").inc()
        return answer

    def close(self) -> None:
        self._transport.close()


def _database_gauges(uow: UnitOfWork) -> Iterator[Metric]:
    tx, counts = uow.tx, uow.tx.records.count(None)
    records: dict[tuple[str, str, Status], int] = {
        (org, operation, status): 0 for org, operation, _, _ in counts for status in RECORD_STATUSES
    }
    records |= {(org, operation, status): number for org, operation, status, number in counts}
    yield _gauge("records", "Records by status.", ("org", "operation", "status"), records)

    posted = {(): tx.outbox.count_waiting(None)}
    yield _gauge("outbox_waiting", "Committed by a host, and not yet taken in.", (), posted)

    age = max(uow.now - (tx.records.oldest_pending() or uow.now), 0)
    yield _gauge(
        "oldest_pending_seconds", "How long the oldest pending item has waited.", (), {(): age}
    )
    pauses = collections.Counter(
        (each.paused.scope.org, each.paused.cause) for each in tx.pauses.all()
    )
    yield _gauge("pauses", "Pauses in force. An empty org is all.", ("org", "cause"), pauses)
    parked = {
        ("job",): alerts.parked_jobs(uow),
        ("outcome",): tx.handlers.count_parked(),
        ("outbox",): tx.outbox.count_refused(),
    }
    yield _gauge("parked", "What has been set aside for an operator.", ("kind",), parked)
    asking = {(): alerts.questions(uow, None)}
    yield _gauge("questions", "Records that wait for an operator's answer.", (), asking)
    for name, about, found in (
        ("late", "Records that are past their deadline, and not in GIS.", alerts.late(uow)),
        ("drifted", "Accepted records that GIS now shows otherwise.", alerts.drifted(uow)),
        ("lookalikes", "Records that ask whether a row of GIS is theirs.", alerts.lookalikes(uow)),
    ):
        with_zeros = {(org, operation): found[org, operation] for org, operation, *_ in counts}
        yield _gauge(name, about, ("org", "operation"), with_zeros)
    lags = {(each.name,): tx.outcome_feed.last_cursor() - each.cursor for each in tx.handlers.all()}
    yield _gauge("handler_lag", "Outcomes that a handler has not been offered.", ("handler",), lags)

    heartbeats = tx.workers.all()
    alive = sum(worker_heartbeat.is_alive(each, uow.now) for each in heartbeats)
    yield _gauge("workers", "Workers that are alive.", (), {(): alive})
    problems = {(): len(alerts.storage_problems(uow))}
    yield _gauge("storage_problems", "Full disks, and workers that cannot write.", (), problems)
    last = {(): heartbeats[0].seen_at if heartbeats else 0}
    yield _gauge("last_heartbeat_timestamp_seconds", "When a worker was last seen.", (), last)


def _gauge(name: str, about: str, labels: Sequence[str], values: Mapping[Any, float]) -> Metric:
    gauge = GaugeMetricFamily(f"gisrelay_{name}", about, labels=labels)
    for label_values, value in values.items():
        gauge.add_metric(list(map(str, label_values)), value)
    return gauge
