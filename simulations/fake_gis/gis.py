"""The fake GIS itself: it takes sends, gives Acks and answers polls, with faults in between."""

import heapq
import math
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from lxml import etree

from gisrelay.adapters.gost import xades
from gisrelay.adapters.soap.catalog import Catalog
from gisrelay.adapters.soap.xml import Element
from gisrelay.domain.values import FILE_STORE
from gisrelay.simulations.fake_gis import codes, faults, files, wire
from gisrelay.simulations.fake_gis.books import Books
from gisrelay.simulations.fake_gis.codes import CRASHED
from gisrelay.simulations.fake_gis.context import ExportView
from gisrelay.simulations.fake_gis.faults import EXPORT, IMPORT, Director, Fault, Rule
from gisrelay.simulations.fake_gis.files import FileStore
from gisrelay.simulations.fake_gis.portal import Portal
from gisrelay.simulations.fake_gis.processing import READY, Job, Processor
from gisrelay.simulations.fake_gis.register import Account, Kind, Register, Thing
from gisrelay.simulations.fake_gis.requests import POLL, Reception, Request
from gisrelay.simulations.fake_gis.teaching import FakeOperation
from gisrelay.simulations.fake_gis.wire import Response

DEMO_SCHEMAS = Path(__file__).parent.parent / "schemas"

_LATE_STORE_SECONDS = 3600.0

_BEFORE_TAKING = {
    Fault.LOST_REQUEST: wire.RESET,
    Fault.GATEWAY_PAGE: wire.GATEWAY_PAGE,
    Fault.SEND_FAULT: wire.fault(CRASHED),
    Fault.BARE_400: wire.BARE_400,
}
_AFTER_TAKING = {
    Fault.LOST_ACK: wire.RESET,
    Fault.NO_ANSWER: wire.SILENCE,
    Fault.GATEWAY_PAGE_AFTER: wire.GATEWAY_PAGE,
    Fault.SEND_FAULT_AFTER: wire.fault(CRASHED),
}
_INSTEAD_OF_STATE = {
    Fault.POLL_RESET: wire.RESET,
    Fault.POLL_PAGE: wire.GATEWAY_PAGE,
    Fault.POLL_FAULT: wire.fault(CRASHED),
}
_HUNG_STATES = {Fault.HANG_QUEUED: 1, Fault.HANG_RUNNING: 2, Fault.HANG_STORED: 2}


@dataclass(slots=True)
class Assumptions:
    """What gisrelay's safety takes for granted. Turn one off to see what then breaks."""

    runs_a_guid_once: bool = True
    finished_is_final: bool = True  # off: a crashed import stores the rest an hour later
    export_lag_seconds: float = 0  # the assumption holds while this is within the grace period
    nobody_edits: bool = True  # off: staff type the items of a hung import into the portal
    exports_have_every_row: bool = True  # off: half the exports of accounts find nothing
    exports_have_every_field: bool = True  # off: they leave a payer's SNILS out, with no sign


class FakeGis:
    """A GIS in memory that answers raw HTTP requests, on whatever `clock` it is given.

    `rates` gives each fault's chance, and `seed` makes the chances and the GUIDs repeatable. A
    `Sandbox` has one as `gis`, and `serve` puts one on a port.
    """

    def __init__(
        self,
        schemas: Path | Catalog = DEMO_SCHEMAS,
        *,
        seed: int = 0,
        rates: Mapping[Fault, float] | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.assumptions = Assumptions()
        self.processing_seconds = 0.0
        self.page_size = 100
        self.honours_exclusions = True  # off: the history ignores its Exclude flags
        self.demands_signatures = False
        self.sign_result: Callable[[bytes, float], bytes] | None = None
        self.register = Register()
        self.variants = self.register.variants
        self.organisations = self.register.organisations
        self.files = FileStore(self._new_guid)
        self.books = Books(seed, clock)
        self.requests: list[Request] = []
        self.turned_away: list[Response] = []
        self.throttled_at: list[float] = []
        self.jobs: dict[str, Job] = {}
        self.lock = threading.RLock()
        self._random = Random(seed)
        self.director = Director(self._random, rates or {})
        self._clock = clock
        self._reception = Reception(schemas if isinstance(schemas, Catalog) else Catalog(schemas))
        self._processor = Processor(
            self.register, self.books, self.files, self.director, self._random, self._new_guid
        )
        self.portal = Portal(self._processor, self._visit)
        self._taken: dict[tuple[str, str], Job] = {}
        self._cursed: set[str] = set()
        self._denied: dict[tuple[str, str | None], tuple[str, bool]] = {}
        self._throttle: tuple[float, int, str | None] | None = None
        self._agenda: list[tuple[float, int, Callable[[float], object]]] = []
        self._serials = count()
        self._hung: list[Job] = []

    @property
    def calls(self) -> int:
        """The number of valid requests, and of calls to the file store, that have arrived."""
        return len(self.requests) + len(self.files.calls)

    def script(self, fault: Fault | str, **how: Any) -> None:  # noqa: ANN401 - the fields of Rule
        """Play a fault on the next import, or as the fields of `Rule` say."""
        rule = Rule.as_typed(Fault(fault), **how)
        if rule.on not in (None, FILE_STORE):
            rule.on = self._reception.catalog.operation(str(rule.on)).name
        with self.lock:
            self.director.rules.append(rule)

    def teach(self, operation: FakeOperation) -> None:
        """Store and export an operation as the host describes. `held("other")` lists its things."""
        with self.lock:
            self._processor.handlers.teach(operation, self._reception.catalog)

    def deny(self, org: str, house: str | None = None, *, in_result: bool = False) -> None:
        """Withdraw the rights to an organisation or a house: by a fault, or after the Ack."""
        with self.lock:
            self._denied[_scope(org, house)] = ("AUT011003" if house else "AUT011009", in_result)

    def allow(self, org: str, house: str | None = None) -> None:
        """Give back the rights that `deny` withdrew."""
        with self.lock:
            self._denied.pop(_scope(org, house), None)

    def throttle(
        self, time: timedelta | float, *, status: int = 429, retry_after: str | None = None
    ) -> None:
        """Turn every call away for that long. `Retry-After` has the seconds left, or your text."""
        with self.lock:
            self._throttle = (self._clock() + faults.in_seconds(time), status, retry_after)

    def release(self, only: str | None = None, *, endless: bool = True) -> None:
        """Let hung messages finish now.

        `only` limits that to one operation. With `endless=False`, hangs that have no end go on.
        """
        with self.lock:
            self.catch_up()
            for job in list(self._hung):
                timed = job.rule is not None and job.rule.seconds is not None
                if only in (None, job.request.operation) and (endless or timed):
                    self._finish(job, self._clock())

    def heal(self) -> None:
        """Play no new fault. Messages that hang already go on hanging."""
        with self.lock:
            self.director.rules.clear()
            self.director.rates.clear()
            self._denied.clear()
            self._cursed.clear()
            self._throttle = None

    def type_in(self, org: str, item: Element) -> Account | None:
        """Enter an account, or change one, as staff do in the portal."""
        return self.portal.type_in(org, item)

    def enter(self, path: str, action: str, raw: bytes) -> Thing:
        """Store an import at once, as someone else's work. Return the last thing that it wrote."""
        with self._visit() as now:
            request = self._reception.admit(path, action, raw, now)
            if isinstance(request, Response):
                raise ValueError(f"GIS would turn this away: {request.body.decode()}")
            store = self._processor.handlers.importer(request.operation).store
            for item in request.items:
                store(self._processor.import_context(request.org, item, now, message_guid=None))
            return self.register.named[self.register.writes[-1].guid]

    def held(self, kind: Kind | str, org: str | None = None) -> list[Thing]:
        """Return the things of one kind that GIS holds now, oldest first."""
        with self._visit():
            things = self.register.things[Kind(kind)].values()
            return [each for each in things if org in (None, each.org)]

    def accounts(self, org: str | None = None) -> list[Account]:
        """Return the accounts that GIS holds now, oldest first."""
        return self.held(Kind.ACCOUNT, org)

    def sends(self, operation: str = IMPORT) -> list[Request]:
        """Return the valid requests of one operation that have arrived, repeats included."""
        with self.lock:
            return [request for request in self.requests if request.operation == operation]

    def catch_up(self) -> None:
        """Do the work that has fallen due, each piece at its own time."""
        while self._agenda and self._agenda[0][0] <= self._clock():
            at, _, work = heapq.heappop(self._agenda)
            work(at)

    def handle(self, method: str, path: str, headers: Mapping[str, str], body: bytes) -> Response:
        """Answer one HTTP request, whose headers are named in lower case."""
        with self.lock:
            self.catch_up()
            if self._throttle and (left := self._throttle[0] - self._clock()) > 0:
                _, status, retry_after = self._throttle
                self.throttled_at.append(self._clock())
                wait = {"retry-after": retry_after or str(math.ceil(left))}
                return Response(status, headers=wait, refusal=True)
            if path.startswith(files.BASE_PATH):
                return self._file_call(method, path, headers, body)
            request = self._reception.admit(
                path, headers.get("soapaction", ""), body, self._clock()
            )
            if isinstance(request, Response):
                self.turned_away.append(request)
                return request
            self.requests.append(request)
            return self._poll(request) if request.operation == POLL else self._send(request)

    def _file_call(
        self, method: str, path: str, headers: Mapping[str, str], body: bytes
    ) -> Response:
        org = headers.get("x-upload-orgppaguid", "")
        if (org, None) in self._denied:
            return files.refusal("DataProviderValidationException")
        rule = self.director.strike(faults.ON_FILE, FILE_STORE, org, ())
        if rule and rule.fault is Fault.REFUSAL:
            return files.refusal(rule.codes[0] if rule.codes else "HashConflictException")
        if rule and rule.fault in _BEFORE_TAKING:
            return _BEFORE_TAKING[rule.fault]
        response = self.files.handle(method, path, headers, body)
        return _AFTER_TAKING[rule.fault] if rule else response

    def _send(self, request: Request) -> Response:
        if self.demands_signatures and (
            (checked := xades.check(request.raw)) is None or checked.flaw
        ):
            return wire.fault("AUT011005")
        if request.message_guid in self._cursed:
            return wire.fault(CRASHED)
        rule = self._pick_fault(faults.ON_SEND, request)
        fault = rule and rule.fault
        if fault in _BEFORE_TAKING:
            return _BEFORE_TAKING[fault]
        if rule and fault is Fault.REFUSAL:
            return wire.fault(rule.codes[0] if rule.codes else "FMT001300")
        if fault is Fault.CURSED_GUID:
            self._cursed.add(request.message_guid)
            return wire.fault(CRASHED)
        if code := self._denial(request, in_result=False):
            return wire.fault(code)

        job = self._taken.get((request.org, request.message_guid))
        if job is None or not self.assumptions.runs_a_guid_once:
            job = self._take(request)
        if fault in _AFTER_TAKING:
            return _AFTER_TAKING[fault]
        return wire.ack(job.gis_guid, request.message_guid, request.at)

    def _poll(self, poll: Request) -> Response:
        job = self.jobs.get(poll.field("MessageGUID"))
        if job is None or job.forgotten or not _may_see(poll, job.request):
            return wire.fault(codes.UNKNOWN_MESSAGE)
        request = job.request
        if rule := self._pick_fault(faults.ON_POLL, request):
            return _INSTEAD_OF_STATE[rule.fault]
        if code := self._denial(poll, in_result=False):
            return wire.fault(code)
        content = job.result if job.state == READY else []
        reply = wire.state(
            request.schema, job.state, job.gis_guid, request.message_guid, content, poll.at
        )
        return (
            replace(reply, body=self.sign_result(reply.body, poll.at))
            if self.sign_result
            else reply
        )

    def _take(self, request: Request) -> Job:
        """Accept a request as a job, and schedule its processing."""
        job = Job(self._new_guid(), request)
        self.jobs[job.gis_guid] = self._taken[request.org, request.message_guid] = job
        self._schedule(request.at + self.processing_seconds, partial(self._begin, job))
        self.catch_up()
        return job

    def _begin(self, job: Job, now: float) -> None:
        """Process a job, or let it hang."""
        request = job.request
        if code := self._denial(request, in_result=True):
            job.state, job.result = READY, [wire.error_message(code)]
            return
        possible = faults.ON_IMPORT if request.schema.is_import else faults.ON_EXPORT
        rule = job.rule = self._pick_fault(possible, request)
        if rule is None or rule.fault not in _HUNG_STATES:
            job.forgotten = rule is not None and rule.fault is Fault.FORGET
            job.state, job.result = READY, self._run(job, now)
            return

        job.state = _HUNG_STATES[rule.fault]
        self._hung.append(job)
        if rule.fault is Fault.HANG_STORED:
            job.result = self._run(job, now)
        elif not self.assumptions.nobody_edits:
            for item in request.items:
                self._processor.store_unanswered(request, item, now, by_hand=True)
        if rule.seconds is not None:
            self._schedule(now + rule.seconds, partial(self._finish, job))

    def _finish(self, job: Job, now: float) -> None:
        if job.state == READY:
            return
        if job.rule and job.rule.fault is not Fault.HANG_STORED:
            job.result = self._run(job, now)
        job.state = READY
        self._hung.remove(job)

    def _run(self, job: Job, now: float) -> list[Element]:
        if job.rule and job.rule.fault is Fault.CRASH and not self.assumptions.finished_is_final:
            for item in job.request.items[job.rule.stored or 0 :]:
                store = partial(self._processor.store_unanswered, job.request, item)
                self._schedule(now + _LATE_STORE_SECONDS, store)
        if job.request.schema.is_import:
            return self._processor.run_import(job, now)
        assumed = self.assumptions
        is_blind = not assumed.exports_have_every_row and job.request.operation == EXPORT
        is_blind = is_blind and len(self.sends(EXPORT)) % 4 >= 2
        view = ExportView(
            self.register,
            self.books,
            job.request.org,
            job.request.body,
            now=now,
            moment=-math.inf if is_blind else now - assumed.export_lag_seconds,
            page_size=self.page_size,
            honours_exclusions=self.honours_exclusions,
        )
        rows = self._processor.run_export(job, view)
        for row in () if assumed.exports_have_every_field else rows:
            etree.strip_elements(row, "{*}SNILS")
        return rows

    def _pick_fault(self, possible: tuple[Fault, ...], request: Request) -> Rule | None:
        numbers = self._processor.numbers(request)
        return self.director.strike(possible, request.operation, request.org, numbers)

    def _denial(self, request: Request, *, in_result: bool) -> str | None:
        """Return the error code if rights are withdrawn at this step: the Ack, or the result."""
        if not self._denied:
            return None
        for house in (None, *sorted(self._processor.houses(request))):
            code, late = self._denied.get((request.org, house), (None, None))
            if late is in_result:
                return code
        return None

    @contextmanager
    def _visit(self) -> Iterator[float]:
        """Take the lock, do the work that is due, and yield the present time."""
        with self.lock:
            self.catch_up()
            yield self._clock()

    def _schedule(self, at: float, work: Callable[[float], object]) -> None:
        heapq.heappush(self._agenda, (at, next(self._serials), work))

    def _new_guid(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=1))


def _may_see(poll: Request, request: Request) -> bool:
    return poll.schema.path == request.schema.path and request.org in ("", poll.org)


def _scope(org: str, house: str | None) -> tuple[str, str | None]:
    return str(org).lower(), house and str(house).lower()
