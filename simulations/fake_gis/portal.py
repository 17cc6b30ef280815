"""What people and other systems do in GIS without the relay's knowledge."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import date, timedelta
from decimal import Decimal

from gisrelay.adapters.soap.xml import Element
from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.context import ImportContext
from gisrelay.simulations.fake_gis.elements import (
    ACCOUNT,
    BILL_NUMBER,
    BOOK,
    DEBTS,
    DIAL,
    HOUSES,
    PAYMENTS,
    READINGS,
    copy,
    every,
    pick,
    replacing,
    text,
    today,
)
from gisrelay.simulations.fake_gis.kinds import (
    accounts,
    acknowledgments,
    debts,
    meters,
    payments,
    readings,
)
from gisrelay.simulations.fake_gis.processing import Processor
from gisrelay.simulations.fake_gis.register import Kind, Thing

BANK_ORG = "ba000000-0000-4000-8000-000000000001"

_TIME_TO_ANSWER = timedelta(days=5)
_METER_FLAGS = ("RemoteMeteringMode", "TemperatureSensor", "PressureSensor")


class Portal:
    """Changes the fake as a user of GIS's web portal would. An unknown id raises KeyError.

    `visit` takes the fake's lock, and gives its present time.
    """

    def __init__(
        self, processor: Processor, visit: Callable[[], AbstractContextManager[float]]
    ) -> None:
        self._processor = processor
        self._register = processor.register
        self._visit = visit

    def type_in(self, org: str, item: Element) -> Thing | None:
        """Enter or change an account, as staff do. Return None if it names an unknown account."""
        with self._visit() as now:
            try:
                stored = accounts.store(self._import_context(org, item, now))
            except RefusedError:
                return None
            return self._register.accounts[stored.guid or ""]

    def type_in_meter(self, org: str, house: str, device: Element) -> Thing | None:
        """Enter a `DeviceDataToCreate` or `DeviceDataToUpdate`. Return None if GIS refuses it."""
        item = HOUSES.MeteringDevice(copy(device))
        HOUSES.importMeteringDeviceDataRequest(HOUSES.FIASHouseGuid(house), item)
        with self._visit() as now:
            try:
                stored = meters.store(self._import_context(org, item, now))
            except RefusedError:
                return None
            return self._register.named[stored.guid or ""]

    def install_meter(
        self,
        org: str,
        house: str,
        resources: Sequence[str] = ("1",),
        *,
        guid: str | None = None,
        gis_number: str = "",
        serial: str = "",
        as_volume: bool = False,
    ) -> Thing:
        """Enter a house's collective meter of those resources, given by their codes in book 2."""
        with self._visit() as now:
            context = self._import_context(org, HOUSES.DeviceDataToCreate(), now)
            meter, version = context.add(Kind.METER, guid), context.new_guid()
            meter.gis_number = gis_number
            passport = HOUSES(
                meters.PASSPORT,
                HOUSES.MeteringDeviceNumber(serial or f"P-{meter.serial}"),
                HOUSES.MeteringDeviceStamp("СВ"),
                HOUSES.MeteringDeviceModel("СВ-15"),
                HOUSES.FactorySealDate("2018-11-15"),
                *(HOUSES(name, "false") for name in _METER_FLAGS),
                HOUSES.CollectiveDevice(),
            )
            starts = (
                _start(code, context.books.guid(2, code), as_volume=as_volume) for code in resources
            )
            context.item.extend([passport, HOUSES.NotLinkedWithMetering("true"), *starts])
            context.write(meter, replacing(context.item, HOUSES(meters.VERSION, version)), [house])
            self._register.named[version] = meter
            return meter

    def enter_reading(
        self,
        meter_guid: str,
        *values: str,
        on: date | None = None,
        resource: str | None = None,
        by: str = "Образцов Олег Петрович",
        by_org: str | None = None,
    ) -> Thing:
        """Enter a resident's reading, or with `by_org` another organisation's.

        Give a value for each tariff. `resource` is a code of book 2, for a meter that measures
        several.
        """
        with self._visit() as now:
            meter = self._register.things[Kind.METER][meter_guid]
            resource = resource or meters.resources(meter.element)[0]
            measured = [
                start
                for start in every(meter.element, "*")
                if text(start, "MunicipalResource/Code") == resource
            ]
            value = READINGS.CurrentValue(
                *(DIAL.MunicipalResource(*pick(each, "MunicipalResource/*")) for each in measured),
                *_dials(meter, values),
                DIAL.ReadingsSource(by),
                *([DIAL.orgPPAGUID(by_org)] if by_org else []),
                READINGS.DateValue(str(on or today(now))),
            )
            return readings.enter(self._import_context(meter.org, value, now), meter)

    def report_payment(
        self, paid: str, amount: str, *, on: date | None = None, by_org: str = BANK_ORG
    ) -> Thing:
        """Report, as a bank, roubles paid for a bill or an account, named by any of GIS's ids."""
        with self._visit() as now:
            thing = self._register.named[paid]
            payment = PAYMENTS.SupplierNotificationOfOrderExecution(
                PAYMENTS.OrderDate(str(on or today(now))),
                BILL_NUMBER.PaymentDocumentID(thing.guid)
                if thing.kind is Kind.BILL
                else ACCOUNT.ServiceID(accounts.service_id(self._register.accounts[thing.guid])),
                PAYMENTS.Amount(amount),
            )
            return payments.report(self._import_context(thing.org, payment, now), by=by_org)

    def annul_payment(self, gis_id: str) -> None:
        """Annul a payment, as the bank or the member of staff who reported it."""
        with self._visit() as now:
            payment = self._register.things[Kind.PAYMENT][gis_id]
            held = replacing(payment.element, PAYMENTS.CancellationDate(str(today(now))))
            self._import_context(payment.org, held, now).write(payment, held)

    def match_payment(
        self,
        bill_id: str,
        *,
        matched: bool = True,
        payment: str | None = None,
        amount: str | None = None,
    ) -> None:
        """Match a payment to a bill, which then cannot be withdrawn, or undo that.

        The `amount` in roubles, or else the rest of the payment, pays up one line after another.
        With no `payment`, the bill is matched to one that no export shows.
        """
        with self._visit() as now:
            bill, marked = self._register.things[Kind.BILL][bill_id], self._register.matched
            if payment is None:
                (marked.add if matched else marked.discard)(bill.guid)
                return
            paid = self._register.things[Kind.PAYMENT][payment]
            context = self._import_context(bill.org, PAYMENTS.Match(), now)
            if matched:
                kopecks = None if amount is None else int(Decimal(amount) * 100)
                acknowledgments.match_by_hand(context, paid, bill, kopecks)
            else:
                acknowledgments.cancel(context, paid, bill)

    def raise_debt_request(
        self, org: str, house: str, *, sent: date | None = None, respond_by: date | None = None
    ) -> Thing:
        """Ask an organisation, as an agency, about debts in a house."""
        with self._visit() as now:
            sent = sent or today(now)
            context = self._import_context(org, DEBTS.subrequestData(), now)
            return debts.ask(context, house, sent, respond_by or sent + _TIME_TO_ANSWER)

    def _import_context(self, org: str, item: Element, now: float) -> ImportContext:
        return self._processor.import_context(org, item, now, message_guid=None)


def _start(code: str, guid: str, *, as_volume: bool) -> Element:
    resource = BOOK.Code(code), BOOK.GUID(guid)
    if as_volume:
        return HOUSES.MunicipalResources(HOUSES.MunicipalResource(*resource))
    if code == "3":
        return HOUSES.MunicipalResourceEnergy(DIAL.MeteringValueT1("0"))
    return HOUSES.MunicipalResourceNotEnergy(
        DIAL.MunicipalResource(*resource), DIAL.MeteringValue("0")
    )


def _dials(meter: Thing, values: tuple[str, ...]) -> list[Element]:
    if readings.form(meter.element) == readings.ONE_RATE:
        (value,) = values
        return [DIAL.MeteringValue(value)]
    return [DIAL(f"MeteringValueT{tariff}", value) for tariff, value in enumerate(values, 1)]
