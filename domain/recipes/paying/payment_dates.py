"""Words the queries for an organisation's payments by date."""

from collections.abc import Sequence

from gisrelay.domain.days import ONE_DAY, Day
from gisrelay.domain.values import Data

EXPORT = "exportNotificationsOfOrderExecution"
PAGED_EXPORT = f"{EXPORT}Paginal"

ANNULLED = "1"
EVERY_STATUS = ("0", ANNULLED, "2", "3", "4", "5")

_LONGEST_INTERVAL = 7
_SMALLEST_PAGE, _LARGEST_PAGE = 100, 1_000


def queries(first: Day, last: Day, statuses: Sequence[str] = EVERY_STATUS) -> list[Data]:
    """Return the queries for those days. An interval's last day may not count, so they overlap."""
    span = (last - first).days + 1
    return [
        {
            "Notifications": {
                "DaysInterval": str(min(_LONGEST_INTERVAL, span - passed + 1)),
                "AckStatus": list(statuses),
                "DateFrom": (first + ONE_DAY * passed).isoformat(),
            }
        }
        for passed in range(0, span, _LONGEST_INTERVAL - 1)
    ]


def page_of(rows: int) -> Data:
    """Return the field that asks for pages of that many rows, or as near as GIS allows."""
    return {"PageSize": str(min(max(rows, _SMALLEST_PAGE), _LARGEST_PAGE))}
