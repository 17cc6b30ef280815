"""The errors that the fake answers with."""

CRASHED = "EXP001000"
UNKNOWN_OBJECT = "INT002000"
NOTHING_TO_EXPORT = "INT002012"
UNKNOWN_MESSAGE = "INT002013"
TOTALS_DIFFER = "INT008165"
UNKNOWN_BOOK = "INT016001"
BOOK_NEEDS_PAGING = "INT016041"
HOUSE_EXISTS = "SRV004016"
METER_ARCHIVED = "SRV007037"
FOREIGN_BOOK_ELEMENT = "SRV007079"
BILL_WITHDRAWN = "SRV008070"
BILL_MATCHED = "SRV008071"
BILL_EXISTS = "SRV008096"

# Made up: GIS's own codes for these are not known.
STALE_VERSION = "SRV999001"
METER_IN_USE = "SRV999002"
WINDOW_TOO_LONG = "SRV999003"
BILL_IS_GONE = "SRV999004"
NO_ANSWER = "SRV999005"


class RefusedError(Exception):
    """GIS will not apply this item, or run this export."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code
