"""The fake GIS as the benchmarks need it: with latency, and lean once the warm-up is over."""

import time
import uuid
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from http import HTTPStatus
from pathlib import Path

from benchmarks.job import EXPORT, IMPORT, POLL, Job
from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.catalog import Catalog
from gisrelay.simulations.fake_gis import FakeGis, codes, wire
from gisrelay.simulations.fake_gis.context import Stored
from gisrelay.simulations.fake_gis.elements import ACCOUNT, HOUSES, timestamp
from gisrelay.simulations.fake_gis.processing import READY
from gisrelay.simulations.fake_gis.server import serve
from gisrelay.simulations.fake_gis.wire import Response

# A series of its own, since the warm-up's accounts have taken the full fake's.
_UNIFIED = "01АА{serial:06}"


class _Templates:
    """The full fake's own replies, with gaps for `str.format`."""

    def __init__(self, schemas: Path) -> None:
        catalog = Catalog(schemas)
        exporting, importing = catalog.operation(EXPORT), catalog.operation(IMPORT)
        numbers = ACCOUNT.UnifiedAccountNumber(_UNIFIED), ACCOUNT.ServiceID(f"{_UNIFIED}-01")
        stored = Stored("{guid}", details=[HOUSES.ImportAccount(*numbers)])
        lines = wire.import_result(importing, [wire.stored_line(importing, "{item}", stored, 0)])
        nothing = [wire.error_message(codes.NOTHING_TO_EXPORT)]

        self.ack = self._text(wire.ack("{gis}", "{message}", 0))
        self.nothing = self._text(wire.state(exporting, READY, "{gis}", "{message}", nothing, 0))
        whole = self._text(wire.state(importing, READY, "{gis}", "{message}", lines, 0))
        start = whole.rindex("<", 0, whole.index("CommonResult"))
        end = whole.index(">", whole.rindex("CommonResult")) + 1
        self.line, self.imported = whole[start:end], f"{whole[:start]}{{lines}}{whole[end:]}"

    @staticmethod
    def _text(response: Response) -> str:
        return response.body.decode().replace(timestamp(0), "{now}")


class BenchGis(FakeGis):
    """A fake GIS with latency, and a cheap `lean` mode for the timed part of a run.

    While lean, it validates nothing, keeps no XML, and every export finds nothing. That suits a
    job, which reads each house once, before it writes. A second read or write shows in `calls`.
    """

    def __init__(self, schemas: Path) -> None:
        super().__init__(schemas)
        self._templates = _Templates(schemas)
        self.reset(lean=False, latency_seconds=0)

    def reset(self, *, lean: bool, latency_seconds: float) -> None:
        self.lean, self.latency_seconds = lean, latency_seconds
        self.seen: Counter[str] = Counter()
        self.first_call_at: float | None = None
        self.numbers: Counter[tuple[str, str]] = Counter()
        self._acked: dict[tuple[str, str], str] = {}
        self._results: dict[str, tuple[str, list[tuple[str, str, int]]]] = {}

    def handle(self, method: str, path: str, headers: Mapping[str, str], body: bytes) -> Response:
        operation = headers.get("soapaction", "").strip('"').removeprefix("urn:")
        with self.lock:
            self.seen[operation] += 1
            self.first_call_at = self.first_call_at or time.time()
        if self.latency_seconds:
            time.sleep(self.latency_seconds)
        if not self.lean:
            return super().handle(method, path, headers, body)
        header, request = xml.parse(body)
        answer = self._state(request) if operation == POLL else self._ack(header, request)
        return Response(HTTPStatus.OK, answer.encode())

    def _ack(self, header: xml.Element, request: xml.Element) -> str:
        org, message = header.findtext(".//{*}orgPPAGUID"), header.findtext(".//{*}MessageGUID")
        with self.lock:
            if (org, message) not in self._acked:
                gis = self._acked[org, message] = str(uuid.uuid4())
                items = request.iterfind("{*}importAccountRequest/{*}Account")
                self._results[gis] = message, [self._store(org, each) for each in items]
        gis = self._acked[org, message]
        return self._templates.ack.format(gis=gis, message=message, now=timestamp(time.time()))

    def _store(self, org: str, item: xml.Element) -> tuple[str, str, int]:
        self.numbers[org, item.findtext("{*}AccountNumber")] += 1
        return item.findtext("{*}TransportGUID"), str(uuid.uuid4()), len(self.numbers)

    def _state(self, request: xml.Element) -> str:
        gis, now = request.findtext(".//{*}MessageGUID"), timestamp(time.time())
        message, stored = self._results[gis]
        lines = "".join(
            self._templates.line.format(item=item, guid=guid, serial=n, now=now)
            for item, guid, n in stored
        )
        template = self._templates.imported if stored else self._templates.nothing
        return template.format(gis=gis, message=message, now=now, lines=lines)


class Stand:
    """Serves a `BenchGis` on loopback, and answers the harness's questions about it."""

    def __init__(self, schemas: Path) -> None:
        self._gis, self._stack = BenchGis(schemas), ExitStack()
        self._url = self._stack.enter_context(serve(self._gis))

    def url(self) -> str:
        return self._url

    def go_lean(self, latency_seconds: float = 0) -> None:
        """End the warm-up, and reset the counts."""
        self._gis.reset(lean=True, latency_seconds=latency_seconds)

    def calls(self) -> dict[str, int]:
        with self._gis.lock:
            return dict(self._gis.seen)

    def count(self, kind: str) -> int:
        """Return how many rows of a kind, such as `bill`, the full fake holds."""
        return len(self._gis.held(kind))

    def first_call_at(self) -> float | None:
        return self._gis.first_call_at

    def flaws(self, job: Job) -> list[str]:
        """Return how what the fake has seen differs from that job, done once."""
        gis = self._gis
        held = gis.numbers if gis.lean else Counter((a.org, a.number) for a in gis.accounts())
        wanted = Counter((each["org"], each["key"]) for each in job.records())
        flaws = [f"a request was refused: {each.body.decode()}" for each in gis.turned_away[:1]]
        if held != wanted:
            missing, extra = (wanted - held).total(), (held - wanted).total()
            flaws.append(f"{missing} accounts are missing, and {extra} doubled or unasked for")
        if self.calls() != job.calls:
            flaws.append(f"the calls were {self.calls()}, not {job.calls}")
        return flaws

    def close(self) -> None:
        self._stack.close()
