"""Classifies whatever a call brought back.

The body counts before the status, since GIS sends real results under HTTP 500 too.
"""

import re
from collections.abc import Iterator

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.operation import is_import_result
from gisrelay.adapters.soap.xml import SOAP, Element, TooLargeError, UnreadableError
from gisrelay.application.ports.gateway import Answer
from gisrelay.domain.codes import CODE, Meaning, meaning
from gisrelay.domain.replies import (
    Ack,
    Failure,
    Fault,
    Line,
    Page,
    Progress,
    Reply,
    Result,
    Silence,
)
from gisrelay.domain.values import GUID, Data, GisError

MAX_ERROR_LENGTH = 4_000
_MAX_ID_LENGTH = 100

_NOT_CONTENT = frozenset({"Signature", "RequestState", "MessageGUID", "ErrorMessage"})
_ID = re.compile(r"(?!Transport|GUID)\w+(GUID|Guid|ID|Number)")


def read(answer: Answer) -> Reply:
    """Classify an answer. It needs no schema, and tolerates elements that it does not know."""
    if answer.failure:
        return Silence(answer.failure, answer.reason)
    try:
        envelope = xml.parse(answer.body)
        body = envelope.find(f"{{{SOAP}}}Body")
        if body is None or len(body) != 1:
            return Page(answer.status)
        return _message(body[0]) or Page(answer.status)
    except TooLargeError as error:
        return Silence(Failure.TOO_LARGE, str(error))
    except UnreadableError:
        return Page(answer.status)


def _message(payload: Element) -> Reply | None:
    if payload.tag == f"{{{SOAP}}}Fault":
        return Fault(_fault_errors(payload))
    if (ack := payload.find("{*}Ack")) is not None:
        gis_guid, ours = _guid(ack, "MessageGUID"), _guid(ack, "RequesterMessageGUID")
        return Ack(gis_guid, ours) if gis_guid and ours else None

    state = _text(payload, "RequestState")
    if state in ("1", "2"):
        return Progress(_guid(payload, "MessageGUID"), int(state))
    if state == "3" or xml.name(payload) == "ImportResult":
        return _result(payload)
    return None


def _result(payload: Element) -> Result:
    errors = [_error(each) for each in payload.iterfind("{*}ErrorMessage")]
    in_rows: list[GisError] = []
    lines: list[Line] = []
    rows: list[tuple[str, Data]] = []
    fields: dict[str, str] = {}
    for child in payload:
        if is_import_result(name := xml.name(child)):
            errors += map(_error, child.iterchildren("{*}ErrorMessage"))
            lines += _lines(child)
        elif name in _NOT_CONTENT:
            continue
        elif len(child) == 1 and xml.name(child[0]) == "ErrorMessage":  # an error in place of a row
            in_rows.append(_error(child[0]))
        elif len(child) or not (child.text or "").strip():
            rows.append((name, xml.content(child)))
        else:
            fields[name] = (child.text or "").strip()
    # Beside other rows, "nothing to export" is about one of the things asked for.
    errors += (each for each in in_rows if not rows or meaning(each) is not Meaning.EMPTY)
    gis_guid = _guid(payload, "MessageGUID")
    return Result(gis_guid, tuple(errors), tuple(lines), tuple(rows), fields)


def _lines(result: Element) -> Iterator[Line]:
    # House management wraps its lines once more than the other services do.
    for line in (result, *result.iterchildren("{*}CommonResult")):
        errors, gis_id = tuple(map(_error, line.iterchildren("{*}Error"))), _guid(line, "GUID")
        says_something = errors or gis_id or _text(line, "UpdateDate")
        if says_something and (transport_guid := _guid(line, "TransportGUID")):
            yield Line(transport_guid, gis_id, errors, {} if errors else _ids(line))


def _ids(line: Element) -> dict[str, str]:
    """Return the first id of each name in a line. Later ones belong to the item's parts."""
    found: dict[str, str] = {}
    for element in line.iter():
        if _ID.fullmatch(name := xml.name(element)) and (text := (element.text or "").strip()):
            found.setdefault(name, text.lower() if GUID.fullmatch(text) else text[:_MAX_ID_LENGTH])
    return found


def _fault_errors(fault: Element) -> tuple[GisError, ...]:
    if details := [each for each in fault.iterfind("{*}detail/*") if _text(each, "ErrorCode")]:
        return tuple(map(_error, details))
    text = _text(fault, "faultstring")
    code = CODE.match(text)
    return (GisError(code[0] if code else "", text),)


def _error(element: Element) -> GisError:
    text = _text(element, "Description") or _text(element, "ErrorMessage")
    return GisError(_text(element, "ErrorCode"), text)


def _text(parent: Element, name: str) -> str:
    for child in parent.iterchildren(f"{{*}}{name}"):  # several times faster than `findtext`
        return (child.text or "").strip()[:MAX_ERROR_LENGTH]
    return ""


def _guid(parent: Element, name: str) -> str | None:
    text = _text(parent, name)
    return text.lower() if GUID.fullmatch(text) else None
