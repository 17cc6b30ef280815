"""Finds the rows that a printed report has beside its records: totals, signatures, numbering."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from gisrelay.adapters.sheets.grid import places
from gisrelay.sheets import shapes
from gisrelay.sheets.headers import Block
from gisrelay.sheets.table import JSON, KEY, Table

_TOTAL = re.compile(
    r"(итого?|всего|общий итог|(grand |sub)?total)([\s:].*)?|.+ итог", re.IGNORECASE | re.DOTALL
)
_SIGNATURE = re.compile(
    r"((ген\.|генеральный|гл\.|главный)\s*)?"
    r"(директор|бухгалтер|руководитель|председатель|начальник|исполнитель|ответственный|составила?"
    r"|проверила?|\(?подпись\)?|м\.\s?п\.)([\s:].*)?|.*___.*",
    re.IGNORECASE | re.DOTALL,
)
_HINT = re.compile(
    r"итог|всего|total|директор|бухгалтер|руководитель|председатель|начальник|исполнитель"
    r"|ответственный|составил|проверил|подпись|м\.\s?п\.|___|^[0-9\s]*$"
)
"""A quick test on a row in lower case, which spares most rows the closer look of `_kind`."""


def drop(block: Block, table: Table) -> Iterator[str]:
    """Remove such rows from the block, and yield a note for each kind that it had."""
    found: dict[str, list[int]] = defaultdict(list)
    for number, row in block.rows.items():
        if _HINT.search(" ".join(row).lower()) and (kind := _kind(block, table, row)):
            found[kind].append(number)
    for kind, numbers in found.items():
        for number in numbers:
            del block.rows[number]
        yield f"{places(block.sheet, numbers)}: taken for {kind}, and not read"


def _kind(block: Block, table: Table, row: Sequence[str]) -> str | None:
    """Name what the row is, unless it may be a record, even a faulty one."""
    texts = [cell.strip() for cell in row]
    if _is_numbering(block, texts):
        return "column numbers"
    if shapes.first_value(block, row, [KEY.field, JSON.field]):
        return None

    naming = next((n for n in block.indexes(*table.needs[0]) if "".join(texts[n : n + 1])), None)
    name = "" if naming is None else texts[naming]
    # A label may stand anywhere in a row with no number. After a number, it is a record's remark.
    labels = texts[: (naming or 0) + 1] if re.search("[0-9]", name) else texts
    # Merged cells give a total the rest of a record, so it counts although the row looks whole.
    is_whole = all(shapes.first_value(block, row, fields) for fields in table.needs)
    if any(map(_TOTAL.fullmatch, texts[: (naming or 0) + 1] if is_whole else labels)):
        return "a total"
    if not is_whole and any(map(_SIGNATURE.fullmatch, labels)):
        return "a signature line"
    return None


def _is_numbering(block: Block, texts: Sequence[str]) -> bool:
    """Return whether the row has rising numbers alone, with one under each known heading."""
    filled = [text for text in texts if text]
    if not all(re.fullmatch("[0-9]{1,3}", text) for text in filled):
        return False
    numbers = list(map(int, filled))
    known = (n for n, column in enumerate(block.columns) if column and column.field)
    return numbers == sorted(set(numbers)) and all("".join(texts[n : n + 1]) for n in known)
