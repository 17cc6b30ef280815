"""Stores and exports debt requests, which an agency raises and an organisation answers."""

from datetime import date, timedelta

from gisrelay.adapters.soap.xml import VERSION, Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ExportView, ImportContext, Stored
from gisrelay.simulations.fake_gis.elements import (
    BASE,
    DEBTS,
    day,
    every,
    flag,
    guid,
    guids,
    has,
    pick,
    replacing,
    text,
    texts,
    without,
)
from gisrelay.simulations.fake_gis.register import Kind, Register, Thing, Write
from gisrelay.simulations.fake_gis.variants import Variant

_YEARS_ASKED_ABOUT = timedelta(days=3 * 365)
# The schema ties includeResponses to this version.
_ANSWERS_ON_DEMAND = "13.1.10.1"
_INCLUDE = "includeResponses"
# The schema's annotations allow these only with hasDebt=true.
_OF_A_DEBT = "debtInfo debtGUID additionalFile"


def ask(context: ImportContext, house: str, sent: date, respond_by: date) -> Thing:
    """Raise a debt request about a house."""
    request = context.add(Kind.DEBT_REQUEST)
    address = context.register.organisations.addresses.get(house, "ул. Примерная, 1")
    asked = DEBTS.requestInfo(
        DEBTS.requestGUID(context.new_guid()),
        DEBTS.requestNumber(f"{request.serial:08}"),
        DEBTS.organization(DEBTS.orgRootGUID(context.new_guid()), DEBTS.name("Отдел субсидий")),
        DEBTS.housingFundObject(
            DEBTS.houseGUID(house), DEBTS.fiasHouseGUID(house), DEBTS.address(address)
        ),
        DEBTS.period(BASE.startDate(str(sent - _YEARS_ASKED_ABOUT)), BASE.endDate(str(sent))),
        DEBTS.status("Sent"),
        DEBTS.sentDate(f"{sent}+03:00"),
        DEBTS.responseDate(f"{respond_by}+03:00"),
        _executor(context.new_guid()),
    )
    context.write(request, DEBTS.subrequestData(asked, DEBTS.responseStatus("NotSent")), [house])
    return request


def number(register: Register, item: Element) -> str:
    """Return the number of the request that is answered."""
    request = register.named.get(guid(item, "subrequestGUID"))
    return (request and request.number) or ""


def store(context: ImportContext) -> Stored:
    """Send an answer, in place of any earlier one, or revoke it."""
    item = context.item
    request = context.known(Kind.DEBT_REQUEST, guid(item, "subrequestGUID"))
    sending = text(item, "actionType") == "Send"
    if not has(item if sending else request.element, "responseData"):
        raise RefusedError(codes.NO_ANSWER)
    answer = pick(item, "responseData") if sending else []
    if any(pick(each, _OF_A_DEBT) and not flag(each, "hasDebt") for each in answer):
        raise RefusedError(codes.ONLY_WITH_A_DEBT)
    status = DEBTS.responseStatus("Sent" if sending else "NotSent")
    context.write(request, replacing(without(request.element, ["responseData"]), status, *answer))
    return Stored(request.guid)


def export(view: ExportView) -> list[Element]:
    """Return requests by id or number, with those not found, or a page of a period's requests."""
    is_misplaced = has(view.query, _INCLUDE) and view.query.get(VERSION) != _ANSWERS_ON_DEMAND
    if is_misplaced and Variant.REFUSES_INCLUDE_RESPONSES in view.register.variants:
        raise RefusedError(codes.FIELD_OF_ANOTHER_VERSION)
    paged = has(view.query, "periodOfSendingRequest")
    content = _by_period(view) if paged else _by_name(view)
    return [DEBTS.exportDSRsResult(*content)]


def _by_name(view: ExportView) -> list[Element]:
    by_guid = has(view.query, "subrequestGUID")
    field = "subrequestGUID" if by_guid else "requestNumber"
    held = {
        request.guid if by_guid else request.number: (request, write)
        for request, write in view.of_kind(Kind.DEBT_REQUEST)
    }
    wanted = dict.fromkeys((guids if by_guid else texts)(view.query, field))
    rows = [_row(view, *held[name]) for name in wanted if name in held]
    if not rows:
        # The schema has no room for notFound without a row.
        raise RefusedError(codes.NOTHING_TO_EXPORT)
    missing = [DEBTS(field, name) for name in wanted if name not in held]
    return [*rows, DEBTS.notFound(*missing)] if missing else rows


def _by_period(view: ExportView) -> list[Element]:
    query = view.query
    first = day(query, "periodOfSendingRequest/startDate") or date.min
    last = day(query, "periodOfSendingRequest/endDate") or date.max
    statuses, houses = texts(query, "responseStatus"), guids(query, "houseGUID")
    found = [
        (request, (request, write))
        for request, write in view.of_kind(Kind.DEBT_REQUEST)
        if first <= (day(write.element, "requestInfo/sentDate") or first) <= last
        and (not statuses or text(write.element, "responseStatus") in statuses)
        and not (houses and write.houses.isdisjoint(houses))
    ]
    page, cursor = view.page(found, guid(query, "exportSubrequestGUID"))
    if not page:
        raise RefusedError(codes.NOTHING_TO_EXPORT)
    end = DEBTS.nextSubrequestGUID(cursor) if cursor else DEBTS.lastPage("true")
    return [*(_row(view, *held) for held in page), DEBTS.pagedOutput(end)]


def _row(view: ExportView, request: Thing, write: Write) -> Element:
    row = DEBTS.subrequestData(
        DEBTS.subrequestGUID(request.guid), *pick(write.element, "requestInfo responseStatus")
    )
    on_demand = (
        view.query.get(VERSION) == _ANSWERS_ON_DEMAND
        or Variant.WITHHOLDS_ANSWERS in view.register.variants
    )
    if not on_demand or flag(view.query, _INCLUDE):
        for answer in every(write.element, "responseData"):
            fields = pick(answer, "hasDebt debtInfo additionalFile description")
            row.append(DEBTS.responseData(*fields, _executor(text(answer, "executorGUID"))))
    return row


def _executor(executor_guid: str) -> Element:
    return DEBTS.executorInfo(DEBTS.GUID(executor_guid), DEBTS.fio("Образцова Анна Петровна"))
