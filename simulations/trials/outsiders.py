"""What residents, banks, agencies and staff do in GIS during a billing month."""

from datetime import date
from typing import assert_never

from gisrelay.simulations.fake_gis import FakeGis
from gisrelay.simulations.fake_gis.register import Kind
from gisrelay.simulations.trials.steps import CANARY, Deed, Outsider, house_guid, org_guid
from gisrelay.simulations.trials.truth import is_ended

_PAID_ON = date(2025, 12, 25)  # the day of the month's own payments
_EDITED_BOOKS = (2, 21, 50)


def act(gis: FakeGis, step: Outsider) -> None:
    """Do the deed, to every thing that it fits."""
    match step.deed:
        case Deed.ENTER_READINGS:
            for meter in gis.held(Kind.METER):
                if not is_ended(meter.data):
                    # No two are equal, so that each can be told when it arrives.
                    value = 1000 + len(gis.register.writes)
                    gis.portal.enter_reading(meter.guid, str(value), by=CANARY)
        case Deed.PAY_AT_A_BANK:
            for bill in gis.held(Kind.BILL):
                gis.portal.report_payment(bill.guid, "100", on=_PAID_ON)
        case Deed.MATCH_PAYMENTS | Deed.UNMATCH_PAYMENTS:
            for bill in gis.held(Kind.BILL):
                gis.portal.match_payment(bill.guid, matched=step.deed is Deed.MATCH_PAYMENTS)
        case Deed.ASK_ABOUT_DEBTS:
            gis.portal.raise_debt_request(org_guid(step.org), house_guid(step.org))
        case Deed.EDIT_BOOKS:
            for book in _EDITED_BOOKS:
                gis.books.put(book, "1", "Новая редакция")
        case _:
            assert_never(step.deed)
