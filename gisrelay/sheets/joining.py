"""Joins the rows of an account that has several premises, which offices write a row each.

Taken one by one, each row would replace the last, and GIS would be left with one of the premises.
So such rows make one record together, or are refused together.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gisrelay.domain.catalogue import (
    SheetPhrase,
)
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.values import Data
from gisrelay.sheets import accounts
from gisrelay.sheets.accounts import PLACES, SHARE
from gisrelay.sheets.table import ADDRESS, HOUSE, KEY, ORG, Values, picked

_IDENTITY = ("AccountNumber", "kind", HOUSE.field)


class AccountRow(NamedTuple):
    """A row's place in the file, the values of its good cells and the problems of the rest."""

    sheet: str
    number: int
    values: Values
    problems: Sequence[Problem]


def groups(parts: Iterable[AccountRow], org: str | None) -> Iterator[list[AccountRow]]:
    """Yield each set of rows that are about one account and do not name the same premises."""
    by_key: dict[tuple[str | None, str | None], list[AccountRow]] = defaultdict(list)
    for part in parts:
        key = part.values.get(KEY.field) or part.values.get("AccountNumber")
        by_key[part.values.get(ORG.field, org), key].append(part)

    for (_, key), rows in by_key.items():
        # Accounts that share a number differ in these fields. A row that only lacks one of them
        # is a faulty row of the same account.
        telling = [field for field in _IDENTITY if len(_distinct(rows, field)) > 1]
        by_account: dict[tuple[str | None, ...], list[AccountRow]] = defaultdict(list)
        for row in rows:
            by_account[tuple(map(row.values.get, telling))].append(row)
        for group in by_account.values():
            if key and len({_place(row) for row in group}) > 1:
                yield group


def joined(group: Sequence[AccountRow]) -> tuple[Values, list[Data]]:
    """Return the account's own values, and its premises. Raises `InvalidRecordError`."""
    rows = ", ".join(str(row.number) for row in group[:10]) + ", …" * (len(group) > 10)
    if any(row.problems for row in group):
        cause = SheetPhrase.JOINED_ROW_REFUSED(rows=rows)
        raise InvalidRecordError(Problem("AccountNumber", cause))

    values = {field: value for row in group for field, value in row.values.items()}
    own = [field for field in values if field not in (*PLACES, SHARE, ADDRESS.field)]
    unclear = [field for field in own if len(_distinct(group, field)) > 1]
    # If only some rows close the account, they may be its history and not its premises.
    if len({"CloseDate" in row.values for row in group}) > 1:
        unclear.append("CloseDate")
    premises = {_place(row): row.values for row in group if picked(row.values, *PLACES, SHARE)}
    if any(premises.get(_place(row), {}).get(SHARE) != row.values.get(SHARE) for row in group):
        unclear.append(SHARE)
    if unclear:
        cause = SheetPhrase.JOINED_ROWS_DIFFER(rows=rows)
        raise InvalidRecordError(*(Problem(field, cause) for field in dict.fromkeys(unclear)))
    if () in premises:
        cause = SheetPhrase.SHARE_WITHOUT_PREMISES(rows=rows)
        raise InvalidRecordError(Problem(SHARE, cause))

    common = {field: values[field] for field in own}
    return common, [accounts.accommodation(common | row) for row in premises.values()]


def _place(row: AccountRow) -> tuple[tuple[str, str], ...]:
    return tuple((field, row.values[field]) for field in PLACES if field in row.values)


def _distinct(rows: Iterable[AccountRow], field: str) -> set[str]:
    return {row.values[field] for row in rows if field in row.values}
