"""What the fake GIS does with a request that it has taken. Nothing here is transactional."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from random import Random

from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis import codes, wire
from gisrelay.simulations.fake_gis.books import Books
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ExportView, ImportContext, Stored, transport_guid
from gisrelay.simulations.fake_gis.faults import IMPORT, ON_ITEM, Director, Fault, Rule
from gisrelay.simulations.fake_gis.files import FileStore
from gisrelay.simulations.fake_gis.kinds import accounts
from gisrelay.simulations.fake_gis.operations import Handlers
from gisrelay.simulations.fake_gis.register import Register
from gisrelay.simulations.fake_gis.requests import Request

READY = 3


@dataclass(slots=True, eq=False)
class Job:
    """A request that GIS has taken, whether or not its Ack reached the sender."""

    gis_guid: str
    request: Request
    rule: Rule | None = None
    state: int = 1
    result: list[Element] = field(default_factory=list)
    forgotten: bool = False


@dataclass(frozen=True, slots=True)
class Processor:
    """Runs imports and exports against the register."""

    register: Register
    books: Books
    files: FileStore
    director: Director
    random: Random
    new_guid: Callable[[], str]
    handlers: Handlers = field(default_factory=Handlers)

    def numbers(self, request: Request) -> list[str]:
        """Return the organisation's own number for each item of a request."""
        number = self.handlers.importer(request.operation).number
        return [number(self.register, item) for item in request.items]

    def houses(self, request: Request) -> set[str]:
        """Return the houses that a request needs the rights to."""
        if request.operation == IMPORT:
            return set().union(*(accounts.houses(self.register, item) for item in request.items))
        return self.register.houses_named(request.body)

    def run_import(self, job: Job, now: float) -> list[Element]:
        """Apply the items, and return the content of the result."""
        request = job.request
        if job.rule and job.rule.fault is Fault.CRASH:
            for item in request.items[: job.rule.stored or 0]:
                with suppress(RefusedError):
                    self._store(request, item, now, request.message_guid, interrupted=True)
            return [_whole_error(job.rule)]

        lines = [
            line
            for item, number in zip(request.items, self.numbers(request), strict=True)
            for line in self._lines(request, item, number, now)
        ]
        self.random.shuffle(lines)
        return wire.import_result(request.schema, lines)

    def run_export(self, job: Job, view: ExportView) -> list[Element]:
        """Find the rows, and return the content of the result."""
        if job.rule and job.rule.fault is Fault.CRASH:
            return [_whole_error(job.rule)]
        if job.rule and job.rule.fault is Fault.BLANK_EXPORT:
            return []
        try:
            rows = self.handlers.exporter(job.request.schema)(view)
        except RefusedError as refusal:
            return [wire.error_message(refusal.code)]
        if job.rule and job.rule.fault is Fault.PARTIAL_EXPORT:
            return [*rows[: len(rows) // 2], _whole_error(job.rule)]
        return rows or [wire.error_message(codes.NOTHING_TO_EXPORT)]

    def store_unanswered(
        self, request: Request, item: Element, now: float, *, by_hand: bool = False
    ) -> None:
        """Store one item unless it is refused, and report neither outcome."""
        with suppress(RefusedError):
            self._store(request, item, now, None if by_hand else request.message_guid)

    def import_context(
        self, org: str, item: Element, now: float, message_guid: str | None
    ) -> ImportContext:
        """Return the context in which one item is stored."""
        return ImportContext(self.register, self.books, self.new_guid, org, item, now, message_guid)

    def _store(
        self,
        request: Request,
        item: Element,
        now: float,
        message_guid: str | None,
        *,
        interrupted: bool = False,
    ) -> Stored:
        for named in item.iter("{*}AttachmentGUID"):
            file = self.files.held.get((named.text or "").lower())
            # The examples' files are made up, and stand for ones that it has always had.
            if file and not (file.is_complete and file.org == request.org):
                raise RefusedError("FIL001001")
        context = replace(
            self.import_context(request.org, item, now, message_guid), interrupted=interrupted
        )
        return self.handlers.importer(request.operation).store(context)

    def _lines(self, request: Request, item: Element, number: str, now: float) -> list[Element]:
        # A line must name something, even where the request has no TransportGUID.
        named = transport_guid(item) or request.message_guid
        quoted = f"{'ЛС' if request.operation == IMPORT else '№'} {number}"

        def refused(*errors: str) -> Element:
            return wire.error_line(request.schema, named, errors, quoted)

        rule = self.director.strike(ON_ITEM, request.operation, request.org, [number])
        if rule and rule.fault is Fault.REJECT_ITEM:
            return [refused(*rule.codes or [codes.UNKNOWN_OBJECT])]

        lines = [refused(codes.UNKNOWN_OBJECT)] if rule else []
        if not rule or rule.stored != 0:
            try:
                crashes = rule is not None and rule.fault is Fault.CRASH_ITEM
                stored = self._store(request, item, now, request.message_guid, interrupted=crashes)
                lines.insert(0, wire.stored_line(request.schema, named, stored, now))
            except RefusedError as refusal:
                lines = [refused(refusal.code)]
        if rule and rule.fault is Fault.OMIT_LINE:
            return []
        if rule and rule.fault is Fault.CRASH_ITEM:
            return [refused(codes.CRASHED)]
        return lines


def _whole_error(rule: Rule) -> Element:
    return wire.error_message(rule.codes[0] if rule.codes else codes.CRASHED)
