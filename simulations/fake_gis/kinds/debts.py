"""Questions about debts, which an agency asks and an organisation answers."""

from datetime import date, timedelta

from gisrelay.adapters.soap.xml import VERSION, Element
from gisrelay.simulations.fake_gis import codes
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.desk import Filing, Stored, View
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


def ask(filing: Filing, house: str, sent: date, respond_by: date) -> Thing:
    """Raise a question about a house."""
    question = filing.add(Kind.DEBT_REQUEST)
    asked = DEBTS.requestInfo(
        DEBTS.requestGUID(filing.new_guid()),
        DEBTS.requestNumber(f"{question.serial:08}"),
        DEBTS.organization(DEBTS.orgRootGUID(filing.new_guid()), DEBTS.name("Отдел субсидий")),
        DEBTS.housingFundObject(
            DEBTS.houseGUID(house), DEBTS.fiasHouseGUID(house), DEBTS.address("ул. Примерная, 1")
        ),
        DEBTS.period(BASE.startDate(str(sent - _YEARS_ASKED_ABOUT)), BASE.endDate(str(sent))),
        DEBTS.status("Sent"),
        DEBTS.sentDate(f"{sent}+03:00"),
        DEBTS.responseDate(f"{respond_by}+03:00"),
        _executor(filing.new_guid()),
    )
    filing.write(question, DEBTS.subrequestData(asked, DEBTS.responseStatus("NotSent")), [house])
    return question


def number(register: Register, item: Element) -> str:
    """The number of the request that is answered."""
    question = register.named.get(guid(item, "subrequestGUID"))
    return (question and question.number) or ""


def store(filing: Filing) -> Stored:
    """Send an answer, in place of any earlier one, or revoke it."""
    item = filing.item
    question = filing.known(Kind.DEBT_REQUEST, guid(item, "subrequestGUID"))
    sending = text(item, "actionType") == "Send"
    if not has(item if sending else question.element, "responseData"):
        raise RefusedError(codes.NO_ANSWER)
    answer = pick(item, "responseData") if sending else []
    status = DEBTS.responseStatus("Sent" if sending else "NotSent")
    filing.write(question, replacing(without(question.element, ["responseData"]), status, *answer))
    return Stored(question.guid)


def export(view: View) -> list[Element]:
    """Questions by id or number, with those not found, or a page of those sent in a period."""
    is_misplaced = has(view.query, _INCLUDE) and view.query.get(VERSION) != _ANSWERS_ON_DEMAND
    if is_misplaced and Variant.REFUSES_INCLUDE_RESPONSES in view.register.variants:
        raise RefusedError(codes.FIELD_OF_ANOTHER_VERSION)
    paged = has(view.query, "periodOfSendingRequest")
    content = _by_period(view) if paged else _by_name(view)
    return [DEBTS.exportDSRsResult(*content)]


def _by_name(view: View) -> list[Element]:
    by_guid = has(view.query, "subrequestGUID")
    field = "subrequestGUID" if by_guid else "requestNumber"
    held = {
        question.guid if by_guid else question.number: (question, write)
        for question, write in view.of_kind(Kind.DEBT_REQUEST)
    }
    wanted = dict.fromkeys((guids if by_guid else texts)(view.query, field))
    rows = [_row(view, *held[name]) for name in wanted if name in held]
    if not rows:
        # The schema has no room for notFound without a row.
        raise RefusedError(codes.NOTHING_TO_EXPORT)
    missing = [DEBTS(field, name) for name in wanted if name not in held]
    return [*rows, DEBTS.notFound(*missing)] if missing else rows


def _by_period(view: View) -> list[Element]:
    query = view.query
    first = day(query, "periodOfSendingRequest/startDate") or date.min
    last = day(query, "periodOfSendingRequest/endDate") or date.max
    statuses, houses = texts(query, "responseStatus"), guids(query, "houseGUID")
    found = [
        (question, (question, write))
        for question, write in view.of_kind(Kind.DEBT_REQUEST)
        if first <= (day(write.element, "requestInfo/sentDate") or first) <= last
        and (not statuses or text(write.element, "responseStatus") in statuses)
        and not (houses and write.houses.isdisjoint(houses))
    ]
    page, cursor = view.page(found, guid(query, "exportSubrequestGUID"))
    if not page:
        raise RefusedError(codes.NOTHING_TO_EXPORT)
    end = DEBTS.nextSubrequestGUID(cursor) if cursor else DEBTS.lastPage("true")
    return [*(_row(view, *held) for held in page), DEBTS.pagedOutput(end)]


def _row(view: View, question: Thing, write: Write) -> Element:
    row = DEBTS.subrequestData(
        DEBTS.subrequestGUID(question.guid), *pick(write.element, "requestInfo responseStatus")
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
