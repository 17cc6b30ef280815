"""The fake's replies, in the shapes and spellings that GIS uses."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from http import HTTPStatus

from lxml import etree
from lxml.builder import ElementMaker

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import BASE, SOAP, Element
from gisrelay.simulations.fake_gis.accounts import Account, Write

_HOUSE = "http://dom.gosuslugi.ru/schema/integration/house-management/"
_ACCOUNT = "http://dom.gosuslugi.ru/schema/integration/account-base/"
_PREFIXES = {"env": SOAP, "ns4": BASE, "ns5": _ACCOUNT, "ns13": _HOUSE}

_soap, _base, _account, _house = (
    ElementMaker(namespace=namespace, nsmap=_PREFIXES) for namespace in _PREFIXES.values()
)
_plain = ElementMaker()

_VERSION = {f"{{{BASE}}}version": "10.0.1.1"}

_TEXTS = {
    "EXP001000": "Внутренняя ошибка",
    "INT002000": "Значение отсутствует в реестре",
    "INT002012": "Нет объектов для экспорта",
    "INT002013": "Запрос не найден",
    "AUT011003": "Доступ запрещен",
    "AUT011009": "Права не предоставлены",
}


@dataclass(frozen=True, slots=True)
class Response:
    """An HTTP reply. With no status the connection is reset or, if `silent`, left open."""

    status: int | None = None
    body: bytes = b""
    silent: bool = False
    refusal: bool = False


RESET = Response()
SILENCE = Response(silent=True)
BARE_400 = Response(HTTPStatus.BAD_REQUEST, b"Bad Request", refusal=True)
NOT_FOUND = Response(HTTPStatus.NOT_FOUND, b"<html><body>Not Found</body></html>")
GATEWAY_PAGE = Response(HTTPStatus.BAD_GATEWAY, b"<html><body><h1>Bad Gateway</h1></body></html>")


def ack(gis_guid: str, message_guid: str, now: float) -> Response:
    """The receipt for a request."""
    receipt = _base.Ack(_base.MessageGUID(gis_guid), _base.RequesterMessageGUID(message_guid))
    return _respond(HTTPStatus.OK, _base.AckRequest(receipt), _header(message_guid, now))


def fault(code: str, text: str | None = None) -> Response:
    """A SOAP fault."""
    text = text or _text(code)
    body = _soap.Fault(
        _plain.faultcode("env:Server"),
        _plain.faultstring(f"{code}: {text}"),
        _plain.detail(_base.Fault(_base.ErrorCode(code), _base.ErrorMessage(text))),
    )
    return replace(_respond(HTTPStatus.INTERNAL_SERVER_ERROR, body), refusal=code != "EXP001000")


def state(
    number: int, gis_guid: str, message_guid: str, content: Sequence[Element], now: float
) -> Response:
    """The answer to a poll. Its header has the first request's GUID, not the poll's."""
    body = _house.getStateResult(
        _VERSION,
        _base.RequestState(str(number)),
        _base.MessageGUID(gis_guid),
        *map(deepcopy, content),
    )
    crashed = body.findtext("{*}ErrorMessage/{*}ErrorCode") == "EXP001000"
    status = HTTPStatus.INTERNAL_SERVER_ERROR if crashed else HTTPStatus.OK
    return _respond(status, body, _header(message_guid, now))


def error_message(code: str) -> Element:
    """An error that names no item."""
    return _base.ErrorMessage(_base.ErrorCode(code), _base.Description(_text(code)))


def import_result(lines: Iterable[Element]) -> Element:
    """The lines of a finished import."""
    return _house.ImportResult(_VERSION, *lines)


def stored_line(transport_guid: str, account: Account, now: float) -> Element:
    """The line of an item that was stored."""
    return _house.CommonResult(
        _base.GUID(account.guid),
        _base.TransportGUID(transport_guid),
        _base.UpdateDate(_time(now)),
        _house.ImportAccount(*_numbers(account)),
    )


def error_line(transport_guid: str, codes: Iterable[str], number: str) -> Element:
    """The line of an item that was not. Like GIS's, its text quotes personal data."""
    errors = (
        _base.Error(_base.ErrorCode(code), _base.Description(f"{_text(code)} (ЛС {number})"))
        for code in codes
    )
    return _house.CommonResult(_base.TransportGUID(transport_guid), *errors)


def exported_row(account: Account, write: Write) -> Element:
    """An account as an export spells it, which is not as it was sent."""
    row = _house.exportAccountResult(*map(deepcopy, write.element))
    for element in row.iter():
        name = xml.name(element)
        if name in ("TotalSquare", "ResidentialSquare", "HeatedArea"):
            element.text = f"{Decimal(element.text or 0):.4f}"
        elif name in ("CloseDate", "DateOfBirth"):
            element.text = f"{element.text:.10}+07:00"
    row.insert(1, _house.CreationDate(_time(account.writes[0].at)))
    if (number := row.find("{*}AccountNumber")) is not None:
        row.remove(number)
        row.append(_house.AccountNumber(number.text or ""))
    row.extend([_house.AccountGUID(account.guid), *_numbers(account)])
    return row


def _numbers(account: Account) -> list[Element]:
    unified = f"00АА{account.serial:06}"
    return [_account.UnifiedAccountNumber(unified), _account.ServiceID(f"{unified}-01")]


def _text(code: str) -> str:
    return _TEXTS.get(code, "Проверка не пройдена")


def _time(now: float) -> str:
    moment = datetime.fromtimestamp(now, timezone(timedelta(hours=3)))
    return moment.isoformat(timespec="milliseconds")


def _header(message_guid: str, now: float) -> Element:
    return _soap.Header(_base.ResultHeader(_base.Date(_time(now)), _base.MessageGUID(message_guid)))


def _respond(status: int, body: Element, *header: Element) -> Response:
    envelope = _soap.Envelope(*header, _soap.Body(body))
    return Response(status, etree.tostring(envelope, encoding="UTF-8", xml_declaration=True))
