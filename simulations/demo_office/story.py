"""The demo's script: last month in two organisations, and what has gone wrong since."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from io import BytesIO

from gisrelay.adapters.soap.xml import Element
from gisrelay.api.input_files.reports import Choices
from gisrelay.application.ports import Subscription
from gisrelay.application.queries.reports import Outcome
from gisrelay.domain.days import MOSCOW, day_of, first_of_month
from gisrelay.domain.debt_answers import DebtAnswer
from gisrelay.simulations import month as kinds
from gisrelay.simulations.demo_office import tables
from gisrelay.simulations.demo_office.tables import Row
from gisrelay.simulations.demo_office.town import (
    HOUSES,
    LESNAYA,
    MIRA,
    ORGS,
    RECHNAYA,
    SADOVAYA,
    SHKOLNY,
    Flat,
    House,
)
from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.fake_gis.elements import HOUSES as HOUSE_ELEMENTS
from gisrelay.simulations.fake_gis.elements import replacing
from gisrelay.simulations.fake_gis.organisations import derived_guid
from gisrelay.simulations.fake_gis.register import Thing
from gisrelay.simulations.matches import MATCHES
from gisrelay.simulations.sandbox import Sandbox

DEADLINES = (
    {"operation": "readings", "day": 20, "months_after": 0},
    {"operation": "bills", "day": 24, "months_after": 0},
    {"operation": "payments", "day": 10},
)
"""Invented dates, not the law's. The first two have passed on whatever day the demo is opened."""

ACCOUNTANT = "Вера Образцова"

_FLATS = [flat for house in HOUSES for flat in house.flats]
_REJECTED_ACCOUNT = Flat(LESNAYA, 7)
_MISCOUNTED = (Flat(LESNAYA, 3), Flat(LESNAYA, 10))
_UNREAD = (Flat(MIRA, 2), Flat(MIRA, 5))
_UNBILLED = Flat(RECHNAYA, 9)
_NOT_BOOKED = Flat(SADOVAYA, 5)


class Story:
    """Plays the month before `now` in a sandbox, whose time must not have moved yet."""

    def __init__(self, box: Sandbox, now: float) -> None:
        self._box = box
        self._relay = box.relay
        self._portal = box.gis.portal
        self._now = now
        self._month = date.fromisoformat(first_of_month(day_of(now), -1))
        self._is_over = False

    def play(self) -> None:
        """Live through the month, up to `now`."""
        self._box.machine.scheduler.time = self._box.host.booted_at = self._morning(1)
        self._box.gis.organisations.addresses.update({n.guid: n.address for n in HOUSES})
        self._fetch_incoming(())  # a round on each of the month's days would take seconds
        self._relay.on_outcome("учёт")(self._book)
        # The month's days end at the 26th and the last hours follow, which even February allows.
        scenes: list[tuple[float, Callable[[], None]]] = [
            (self._morning(3), self._place_houses),
            (self._morning(4), self._open_accounts),
            (self._morning(5), self._install_meters),
            (self._morning(18), self._send_readings),
            (self._morning(22), self._send_bills),
            (self._morning(25), self._catch_up),
            (self._morning(26), self._take_payments),
            (self._now - 30 * 3600, self._hang_a_message),
            (self._now - 20 * 3600, self._lose_an_outcome),
            (self._now - 3 * 3600, self._pause_a_house),
            (self._now - 50 * 60, self._meet_the_portal),
            (self._now - 20 * 60, self._answer_a_request),
        ]
        for moment, scene in scenes:
            self._box.advance(moment - self._box.now)
            scene()
            self._relay.run_until_idle()
        self._is_over = True
        self._box.advance(self._now - self._box.now)

    def _place_houses(self) -> None:
        for house in HOUSES:
            building = kinds.Month(house.org, house.guid).building().record
            self._relay.submit_many(kinds.HOUSES, [building | {"key": house.address}])
        self._submit(_FLATS, lambda flat: [tables.premises(flat)], kinds.HOUSES)
        water = {
            "MainMunicipalServiceName": "Холодная вода",
            "MunicipalServiceRef": {"book": 3, "code": "1"},
            "MunicipalResourceRef": {"book": 2, "code": "1"},
        }
        for org in ORGS.values():
            self._relay.org(org).submit("importMunicipalServices", key="Холодная вода", data=water)

    def _open_accounts(self) -> None:
        """GIS rejects one account, so its meter, reading and bill will wait for it."""
        self._box.fault(Fault.LOST_ACK)
        self._box.fault(Fault.REJECT_ITEM, account=_REJECTED_ACCOUNT.account)
        self._submit(_FLATS, lambda flat: [tables.account(flat)], kinds.ACCOUNTS)

    def _install_meters(self) -> None:
        self._submit(_FLATS, lambda flat: [tables.meter(flat)], kinds.METERS)

    def _send_readings(self) -> None:
        """Two meters get no reading, and one house's readings are left until they are late."""
        flats = [n for n in _FLATS if n not in _UNREAD and n.house != RECHNAYA]
        self._submit(flats, lambda flat: [tables.reading(flat, self._day(17))], kinds.READINGS)

    def _send_bills(self) -> None:
        """An uploaded file has a mistyped row and two wrong totals. GIS shuts one house to us."""
        self._box.gis.deny(SHKOLNY.org, SHKOLNY.guid)
        flats = (*SADOVAYA.flats, *LESNAYA.flats)
        rows = [row for flat in flats for row in self._bill(flat)]
        rows[-1]["Тариф"] = "42,3О"
        self._upload(f"Квитанции {self._month:%m.%Y}.csv", SADOVAYA, rows)
        others = [n for n in (*RECHNAYA.flats, *SHKOLNY.flats) if n != _UNBILLED]
        self._submit(others, self._bill, kinds.BILLS)

    def _catch_up(self) -> None:
        """One house's bills and another's readings go after their deadlines."""
        self._submit(MIRA.flats, self._bill, kinds.BILLS)
        rows = [tables.reading(flat, self._day(17)) for flat in RECHNAYA.flats]
        self._upload("Показания Речная.csv", RECHNAYA, rows)

    def _take_payments(self) -> None:
        """The cash desk and a bank take money."""
        self._submit(SADOVAYA.flats[:8], self._payment, kinds.PAYMENTS)
        for flat in SADOVAYA.flats[8:13]:
            bill = self._held("bill", tables.bill_number(flat, self._month))
            paid = self._portal.report_payment(bill.guid, str(tables.total(flat)))
            match = {"payment": paid.guid, "bill": bill.guid}
            key = f"Оплата {bill.number}"
            self._relay.org(SADOVAYA.org).submit(MATCHES, key=key, data=match)

    def _hang_a_message(self) -> None:
        self._box.fault(Fault.HANG_RUNNING, on=kinds.PAYMENTS)
        self._submit(MIRA.flats[:4], self._payment, kinds.PAYMENTS)

    def _lose_an_outcome(self) -> None:
        """GIS crashes on an update, and staff edit the account before it is read back."""
        flat = Flat(RECHNAYA, 4)
        self._box.fault(Fault.CRASH, stored=1)
        row = tables.account(flat) | {"Общая площадь": flat.area + 3}
        self._submit([flat], lambda _: [row], kinds.ACCOUNTS)
        self._box.run_for(600, until=lambda: not self._box.unplayed)
        self._edit_in_portal(flat, TotalSquare=str(flat.area + 5))

    def _meet_the_portal(self) -> None:
        """Staff, residents and an agency work in the portal, and a comparison shows the edits."""
        for flat in (Flat(SADOVAYA, 2), Flat(SADOVAYA, 11)):
            self._edit_in_portal(flat, TotalSquare=str(flat.area - 4))
        self._relay.org(SADOVAYA.org).order_diff(kinds.ACCOUNTS, house=SADOVAYA.guid)

        flat = Flat(RECHNAYA, 2)
        self._portal.type_in(flat.house.org, self._changed(flat, AccountNumber="021102"))
        row = tables.account(flat) | {"Номер ЛС": "21102"}
        self._submit([flat], lambda _: [row], kinds.ACCOUNTS)

        for flat in (*SADOVAYA.flats[:4], *MIRA.flats[2:4]):
            value = str(100 + flat.water * 3 / 2)
            self._portal.enter_reading(self._held("meter", flat.serial).guid, value, by=flat.payer)
        soon = date.fromisoformat(day_of(self._now)) + timedelta(days=1)
        for house in (MIRA, LESNAYA):
            self._portal.raise_debt_request(house.org, house.guid, respond_by=soon)
        self._fetch_incoming(self._relay.ports.subscriptions)

    def _answer_a_request(self) -> None:
        request = self._box.gis.held("debt-request")[0]
        answer = DebtAnswer(has_debt=False, executor=derived_guid("demo", ACCOUNTANT))
        form = self._relay.operator(ACCOUNTANT).once(request.guid)
        form.answer_debt_request(request.org, request.guid, answer)

    def _pause_a_house(self) -> None:
        operator = self._relay.operator(ACCOUNTANT, "Сверяем кассу за месяц")
        operator.pause(org=LESNAYA.org, house=LESNAYA.guid, operation=kinds.PAYMENTS)
        self._submit(LESNAYA.flats[:2], self._payment, kinds.PAYMENTS)

    def _book(self, outcome: Outcome) -> None:
        """Stand for the accounting program. It fails on one outcome, but a retry will work."""
        is_its_account = (outcome.operation, outcome.key) == (kinds.ACCOUNTS, _NOT_BOOKED.account)
        if is_its_account and not self._is_over:
            raise TimeoutError("лицевой счёт открыт другим пользователем")

    def _fetch_incoming(self, feeds: tuple[Subscription, ...]) -> None:
        machine = self._box.machine
        machine.ports = replace(machine.ports, subscriptions=feeds)

    def _bill(self, flat: Flat) -> list[Row]:
        return tables.bill(flat, self._month, miscounted_by=100 * (flat in _MISCOUNTED))

    def _payment(self, flat: Flat) -> list[Row]:
        return [tables.payment(flat, self._day(25))]

    def _submit(
        self, flats: Sequence[Flat], rows_of: Callable[[Flat], Iterable[Row]], operation: str
    ) -> None:
        """Submit the flats' rows as a billing program would, in a file for each organisation."""
        for org in ORGS.values():
            if rows := [row for flat in flats if flat.house.org == org for row in rows_of(flat)]:
                file = BytesIO(tables.as_csv(rows))
                file.name = "rows.csv"
                done = self._relay.submit_rows(operation, file, org=org).store_all()
                assert not done.refused, done.refused

    def _upload(self, name: str, house: House, rows: Sequence[Row]) -> None:
        files = self._relay.input_files
        file_id = files.drafts.add(name, tables.as_csv(rows), Choices(house.org), ACCOUNTANT)
        files.drafts.confirm(file_id, files.details(file_id).file.revision, ACCOUNTANT)

    def _edit_in_portal(self, flat: Flat, **fields: str) -> None:
        guid = self._held("account", flat.account).guid
        self._portal.type_in(flat.house.org, self._changed(flat, **fields, AccountGUID=guid))

    def _changed(self, flat: Flat, **fields: str) -> Element:
        """Return the flat's account as GIS holds it, with other values in those fields."""
        changes = (HOUSE_ELEMENTS(name, value) for name, value in fields.items())
        return replacing(self._held("account", flat.account).element, *changes)

    def _held(self, kind: str, number: str) -> Thing:
        return next(each for each in self._box.gis.held(kind) if each.number == number)

    def _day(self, number: int) -> date:
        return self._month.replace(day=number)

    def _morning(self, day: int) -> float:
        return datetime.combine(self._day(day), time(10, 15), MOSCOW).timestamp()
