"""Checks a set-up from its settings to one harmless call, and says how to mend each fault."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from http import HTTPStatus
from itertools import islice
from pathlib import Path

from gisrelay import credentials, side_files, wiring
from gisrelay import settings as settings_file
from gisrelay.adapters.soap.http import HttpTransport
from gisrelay.application.intake.export_orders import NO_ORG
from gisrelay.application.operator import stands
from gisrelay.application.ports import Ports
from gisrelay.application.ports.gateway import Header, Transport
from gisrelay.application.recovery import restoring
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.codes import hints
from gisrelay.domain.errors import RelayError
from gisrelay.domain.replies import Ack, Failure, Fault, Page, Reply, Result, Silence
from gisrelay.domain.signature import Signature, Signed
from gisrelay.settings import Settings

EXPIRES_SOON = timedelta(days=30)

_PROBE = "exportNsiItem"
_PROBE_QUERY = {"RegistryNumber": "2", "ListGroup": "NSI"}
_PROBE_TRIES = 3
_POLL_WAITS_SECONDS = (0, 1, 2, 4)
_NO_REPLY = {
    # A tunnel whose own handshake fails may hang up before we have seen the connection made.
    Failure.UNREACHABLE: "Check gis.url, and that the tunnel is running; if it is, read its log. "
    "For a proxy, check https_proxy, http_proxy and no_proxy.",
    Failure.TLS: "Check that tls.ca holds the authority of GIS's present certificate, and that "
    "gis.url names the host in that certificate.",
    Failure.TIMEOUT: "Try again later, or raise gis.request_timeout.",
    Failure.BROKEN: "A tunnel does this when its own handshake fails: read its log. With direct "
    "TLS, check that tls.certificate is the one registered in GIS.",
    Failure.TOO_LARGE: "Check that gis.url leads to GIS.",
}
_LOGIN = "Check gis.login, gis.password and gis.fingerprint_of."
_PAGES = {
    HTTPStatus.BAD_REQUEST: "The stand may want other schemas than these.",
    HTTPStatus.UNAUTHORIZED: _LOGIN,
    HTTPStatus.FORBIDDEN: _LOGIN,
    HTTPStatus.NOT_FOUND: "gis.url must end before /ext-bus-, and lead to GIS.",
}
_OLD_MARKS = (
    "If that one is lost, see docs/reference/backups.md. If this is for another stand, give it "
    "another name or another audit.folder."
)
_RESTORING = "Follow the steps of a restore in docs/reference/backups.md."
_REPIN = "If GIS has changed its certificate, get the new one from its portal into gis.pins."


class Verdict(StrEnum):
    """The result of one check. Only `FAILED` means that delivery cannot work."""

    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Check:
    """One finding of the doctor, with advice on what to do unless all is well."""

    name: str
    verdict: Verdict
    detail: str
    advice: str = ""


def examine(config: Path | None, *, offline: bool = False) -> Iterator[Check]:
    """Run the checks, and yield each as it ends.

    This writes nothing, and asks GIS only for a public reference book. `offline` makes no call.
    """
    try:
        settings = settings_file.load(config, {})
    except RelayError as error:
        yield Check(
            "settings",
            Verdict.FAILED,
            str(error),
            "Mend the file; docs/reference/settings.md helps.",
        )
        return
    yield Check("settings", Verdict.OK, f"the stand is {settings.stand or 'not named yet'}")

    steps: list[tuple[str, Callable[[Settings], Iterator[Check]], str]] = [
        ("schemas", _schemas, "Set gis.schemas to the package from GIS's portal, for this stand."),
        ("database", _database, "Check `database`: its server, or who may write to its folder."),
        ("signer", _signer, "Mend the table [signing]; docs/going-live.md shows both kinds."),
        ("certificates", _certificates, "Name files that hold certificates in PEM or DER."),
        (
            "connection",
            _credentials if offline else _connection,
            "Mend what is named; docs/going-live.md helps.",
        ),
    ]

    for name, step, advice in steps:
        try:
            yield from step(settings)
        except RelayError as error:
            yield Check(name, Verdict.FAILED, str(error), advice)


def _schemas(settings: Settings) -> Iterator[Check]:
    codec = wiring.codec(settings)
    count = len(codec.catalog.names())
    wiring.check_names(settings, codec)
    yield Check("schemas", Verdict.OK, f"{count} operations in {settings.gis.schemas}")


def _database(settings: Settings) -> Iterator[Check]:
    home = None if settings.is_on_postgres else Path(settings.database).parent
    for folder in filter(None, [home, settings.audit.folder]):
        if not os.access(folder, os.W_OK):
            raise RelayError(f"the folder {folder} is missing, or cannot be written to")
    db = wiring.database(settings, read_only=True)
    db.check_fit()
    if not db.exists():
        yield Check("database", Verdict.OK, f"the tables in {db} will be made when first used")
        if any(islice(side_files.open_side_file(settings, db, "marks").lines(), 1, 2)):
            detail = "an earlier one of this name has sent records, so all work will pause"
            yield Check("database", Verdict.WARNING, detail, _OLD_MARKS)
        return
    with wiring.assemble(settings, read_only=True) as relay:
        side_files.refuse_if_renamed(settings, db, relay.ports)
        with read_unit(relay.ports) as uow:
            stands.refuse_another(uow)
            full_disks = relay.ports.host.full_disks()
        summary, is_behind = relay.summary(), restoring.will_pause(relay.ports)
    yield Check("database", Verdict.OK, str(db))
    if is_behind:
        detail = "it is behind its marks or anchors, as a backup is, so all work will pause"
        yield Check("database", Verdict.WARNING, detail, _RESTORING)
    for warning in summary.warnings:
        verdict = Verdict.FAILED if warning in full_disks else Verdict.WARNING
        yield Check("database", verdict, warning, "See docs/reference/monitoring.md.")
    for paused in summary.paused:
        yield Check("database", Verdict.WARNING, f"paused {paused}", "See `gisrelay status`.")


def _signer(settings: Settings) -> Iterator[Check]:
    if settings.signing is None:
        advice = "Production GIS refuses them: add the table [signing]."
        yield Check("signer", Verdict.WARNING, "requests go unsigned", advice)
        return
    signatory = credentials.signatory(settings.signing)
    signatory.checked_signature(b"gisrelay doctor")
    yield Check("signer", Verdict.OK, f"it signs as {signatory.certificate.name}")


def _certificates(settings: Settings) -> Iterator[Check]:
    renew = "Get a new one, register it in GIS's portal, then restart the worker with it."
    for_gis = {"tls.ca": "Get GIS's present authorities from its portal.", "gis.pins": _REPIN}
    now = datetime.now(UTC)
    for file in credentials.certificate_files(settings):
        one, setting = file.read(), file.setting
        advice = renew if file.is_ours else for_gis[setting]
        detail = f"{one.name} is valid from {one.valid_from:%Y-%m-%d} to {one.valid_until:%Y-%m-%d}"
        if file.is_ours and not one.valid_from <= now <= one.valid_until:
            yield Check(setting, Verdict.FAILED, detail, advice)
        elif one.valid_until - now < EXPIRES_SOON:
            yield Check(setting, Verdict.WARNING, detail, advice)
        else:
            yield Check(setting, Verdict.OK, detail)


def _credentials(settings: Settings) -> Iterator[Check]:
    """Check that the connection's keys and passwords can be read, without making a call."""
    if settings.gis.url:
        with closing(wiring.transport(settings)) as transport:
            yield from _proxy(transport)
        yield Check(
            "connection", Verdict.OK, "its keys and passwords can be read; it was not tried"
        )


def _connection(settings: Settings) -> Iterator[Check]:
    with (
        wiring.assemble(settings, in_memory=True) as relay,
        closing(wiring.transport(settings)) as transport,
    ):
        yield from _proxy(transport)
        reply, tries = _probe(relay.ports, transport), 1
        while _may_be_chance(reply) and tries < _PROBE_TRIES:
            reply, tries = _probe(relay.ports, transport), tries + 1
        if not isinstance(reply, Ack):
            yield _refused(reply)
            return
        when = f" on try {tries}" if tries > 1 else ""
        yield Check("connection", Verdict.OK, f"{settings.gis.url} took a request{when}")
        yield _result(relay.ports, transport, reply.gis_guid)


def _proxy(transport: HttpTransport) -> Iterator[Check]:
    if transport.proxy:
        yield Check("proxy", Verdict.OK, f"calls go through {transport.proxy}")


def _probe(ports: Ports, transport: Transport) -> Reply:
    """Ask for a public reference book, under a new MessageGUID."""
    codec, header = ports.codec, _header(ports)
    request = codec.request(_PROBE, header, codec.normalised(_PROBE, (), _PROBE_QUERY, "query"))
    return codec.read(transport.call(codec.send(_PROBE, ports.signatures.sign(request, header.at))))


def _may_be_chance(reply: Reply) -> bool:
    """Return whether a sound set-up also gets this reply now and then."""
    if isinstance(reply, Silence):
        return reply.failure in (Failure.BROKEN, Failure.TIMEOUT)
    return isinstance(reply, Page) and reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR


def _result(ports: Ports, transport: Transport, gis_guid: str) -> Check:
    """Poll for the probe's result, and check GIS's signature on it."""
    for seconds in _POLL_WAITS_SECONDS:
        time.sleep(seconds)
        answer = transport.call(ports.codec.poll(_PROBE, _header(ports), gis_guid))
        if isinstance(reply := ports.codec.read(answer), Result):
            signed = _signed(ports.signatures.check(answer.body))
            return (
                _refused(reply) if reply.errors and signed.verdict is not Verdict.FAILED else signed
            )
        if isinstance(reply, Fault):
            return _refused(reply)
    detail = "no result has come yet, so GIS's signature is unchecked"
    return Check("replies", Verdict.WARNING, detail, "GIS is often slow: try again later.")


def _signed(signature: Signature) -> Check:
    detail = " ".join(
        filter(None, [f"signature: {signature.verdict}", signature.signer, signature.flaw])
    )
    if signature.verdict is Signed.PINNED:
        return Check("replies", Verdict.OK, detail)
    if signature.verdict is Signed.INVALID:
        return Check(
            "replies", Verdict.FAILED, detail, "Something on the way alters GIS's replies."
        )
    if signature.verdict in (Signed.UNPINNED, Signed.MISSING):
        return Check("replies", Verdict.FAILED, detail, _REPIN)
    return Check("replies", Verdict.WARNING, detail, "Put GIS's certificate in gis.pins.")


def _refused(reply: Reply) -> Check:
    match reply:
        case Silence(failure, reason):
            detail, advice = f"{failure}: {reason}".rstrip(": "), _NO_REPLY[failure]
        case Fault(errors) | Result(errors=errors) if errors:
            detail = "; ".join(map(str, errors))
            advice = " ".join(hints(errors, "en")) or "Ask GIS's support about this code."
        case Page(status) if status in _PAGES:
            detail, advice = f"HTTP {status}", _PAGES[HTTPStatus(status)]
        case _:
            detail = f"HTTP {reply.status}" if isinstance(reply, Page) else "an answer, but no Ack"
            advice = "GIS may be down, or gis.url may lead elsewhere."
    return Check("connection", Verdict.FAILED, detail, advice)


def _header(ports: Ports) -> Header:
    return Header(NO_ORG, ports.ids.guid(), ports.clock.now())
