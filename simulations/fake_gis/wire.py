"""The fake's replies, in the shapes and spellings that GIS uses."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from http import HTTPStatus

from lxml import etree
from lxml.builder import ElementMaker

from gisrelay.adapters.soap.operation import Operation
from gisrelay.adapters.soap.xml import SOAP, VERSION, Element
from gisrelay.simulations.fake_gis.codes import CRASHED
from gisrelay.simulations.fake_gis.context import Stored
from gisrelay.simulations.fake_gis.elements import BASE, maker_like, namespace, text, timestamp

_soap = ElementMaker(namespace=SOAP, nsmap={"env": SOAP, "base": namespace("base")})
_plain = ElementMaker()

_USUAL_VERSION = "10.0.1.1"
# These two serve a schema package that leaves its results open, as gisrelay's own does.
_RESULT_VERSIONS = {"house-management": "11.0.0.1", "nsi": "10.0.1.2", "nsi-common": "10.0.1.2"}
_LINE_NAMES = {"drs": "importResult"}

_TEXTS = {
    "EXP001000": "Внутренняя ошибка",
    "INT002000": "Значение отсутствует в реестре",
    "INT002012": "Нет объектов для экспорта",
    "INT002013": "Запрос не найден",
    "INT008165": "Итог не равен сумме начислений",
    "INT016001": "Справочник не найден",
    "INT016041": "Справочник выгружается только постранично",
    "SRV004016": "Дом уже есть в реестре",
    "SRV007037": "Прибор уже в архиве",
    "SRV007079": "Элемента нет в справочнике",
    "SRV008070": "Документ уже отозван",
    "SRV008071": "Документ сквитирован с оплатой",
    "SRV008096": "Документ с таким номером уже есть",
    "AUT011003": "Доступ запрещен",
    "AUT011005": "Ошибка формата подписи запроса",
    "FIL001001": "Файл не найден",
    "AUT011009": "Права не предоставлены",
}


@dataclass(frozen=True, slots=True)
class Response:
    """An HTTP reply. With no status the connection is reset or, if `silent`, left open."""

    status: int | None = None
    body: bytes = b""
    silent: bool = False
    refusal: bool = False
    headers: Mapping[str, str] = field(default_factory=dict)


RESET = Response()
SILENCE = Response(silent=True)
BARE_400 = Response(HTTPStatus.BAD_REQUEST, b"Bad Request", refusal=True)
NOT_FOUND = Response(HTTPStatus.NOT_FOUND, b"<html><body>Not Found</body></html>")
GATEWAY_PAGE = Response(HTTPStatus.BAD_GATEWAY, b"<html><body><h1>Bad Gateway</h1></body></html>")


def ack(gis_guid: str, message_guid: str, now: float) -> Response:
    """Return the Ack of a request that GIS has taken."""
    receipt = BASE.Ack(BASE.MessageGUID(gis_guid), BASE.RequesterMessageGUID(message_guid))
    return _respond(HTTPStatus.OK, BASE.AckRequest(receipt), _header(message_guid, now))


def fault(code: str, cause: str | None = None) -> Response:
    """Return a SOAP fault with that error code."""
    cause = cause or _text(code)
    body = _soap.Fault(
        _plain.faultcode("env:Server"),
        _plain.faultstring(f"{code}: {cause}"),
        _plain.detail(BASE.Fault(BASE.ErrorCode(code), BASE.ErrorMessage(cause))),
    )
    return replace(_respond(HTTPStatus.INTERNAL_SERVER_ERROR, body), refusal=code != CRASHED)


def state(
    operation: Operation,
    number: int,
    gis_guid: str,
    message_guid: str,
    content: Sequence[Element],
    now: float,
) -> Response:
    """Return the answer to a poll. Its header has the first request's GUID, not the poll's."""
    body = _of_service(operation).getStateResult(
        _version(operation),
        BASE.RequestState(str(number)),
        BASE.MessageGUID(gis_guid),
        *map(deepcopy, content),
    )
    crashed = text(body, "ErrorMessage/ErrorCode") == CRASHED
    status = HTTPStatus.INTERNAL_SERVER_ERROR if crashed else HTTPStatus.OK
    return _respond(status, body, _header(message_guid, now))


def error_message(code: str) -> Element:
    """Return an error that is about the whole message, and names no item."""
    return BASE.ErrorMessage(BASE.ErrorCode(code), BASE.Description(_text(code)))


def import_result(operation: Operation, lines: list[Element]) -> list[Element]:
    """Return the content of a finished import. House management wraps its lines once more."""
    if lines and _service(operation) == "house-management":
        return [_of_service(operation).ImportResult({VERSION: _USUAL_VERSION}, *lines)]
    return lines


def stored_line(operation: Operation, transport_guid: str, stored: Stored, now: float) -> Element:
    """Return the result line of an item that was stored."""
    return _line(
        operation,
        *([BASE.GUID(stored.guid)] if stored.guid else []),
        BASE.TransportGUID(transport_guid),
        *([BASE.UniqueNumber(stored.unique_number)] if stored.unique_number else []),
        BASE.UpdateDate(timestamp(now)),
        *stored.details,
    )


def error_line(
    operation: Operation, transport_guid: str, codes: Iterable[str], quoted: str
) -> Element:
    """Return the result line of a refused item. Like GIS's, its text quotes personal data."""
    errors = (
        BASE.Error(BASE.ErrorCode(code), BASE.Description(f"{_text(code)} ({quoted})"))
        for code in codes
    )
    return _line(operation, BASE.TransportGUID(transport_guid), *errors)


def _line(operation: Operation, *content: Element) -> Element:
    service = _service(operation)
    names = (*operation.result_names, _LINE_NAMES.get(service, "ImportResult"))
    name = "CommonResult" if service == "house-management" else names[0]
    return _of_service(operation)(name, *content)


def _service(operation: Operation) -> str:
    """Return the service's name from its namespace, since a package's folders may have any."""
    return operation.result.tag.split("/")[-2]


def _of_service(operation: Operation) -> ElementMaker:
    return maker_like(operation.result.tag)


def _version(operation: Operation) -> dict[str, str]:
    declared = operation.result.body
    if declared.version is None and operation.result.fields:
        return {}
    return {VERSION: declared.version or _RESULT_VERSIONS.get(_service(operation), _USUAL_VERSION)}


def _text(code: str) -> str:
    return _TEXTS.get(code, "Проверка не пройдена")


def _header(message_guid: str, now: float) -> Element:
    return _soap.Header(
        BASE.ResultHeader(BASE.Date(timestamp(now)), BASE.MessageGUID(message_guid))
    )


def _respond(status: int, body: Element, *header: Element) -> Response:
    envelope = _soap.Envelope(*header, _soap.Body(body))
    return Response(status, etree.tostring(envelope, encoding="UTF-8", xml_declaration=True))
