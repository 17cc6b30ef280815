"""Finds the rows that are no records: a report's totals, signatures and numbering, and samples."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from gisrelay.adapters.sheets.grid import places
from gisrelay.domain.catalogue import ReaderPhrase, Text
from gisrelay.sheets.blocks import Block
from gisrelay.sheets.columns import ADDRESS, DUE, JSON, KEY, ORG, Values
from gisrelay.sheets.row_reader import RowReader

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


def drop(block: Block) -> Iterator[Text]:
    """Remove such rows from the block, and yield a note for each kind that it had."""
    found: dict[ReaderPhrase, list[int]] = defaultdict(list)
    for number, row in block.rows.items():
        if _HINT.search(" ".join(row).lower()) and (kind := _kind(block, row)):
            found[kind].append(number)
    if samples := _samples(block):
        found[ReaderPhrase.A_SAMPLE] = samples
    for kind, numbers in found.items():
        for number in numbers:
            del block.rows[number]
        yield ReaderPhrase.TAKEN_FOR(where=places(block.sheet, numbers), kind=kind())


def _samples(block: Block) -> list[int]:
    """Return the rows that are as the template had them.

    A sample is told by its address. Without that, it takes all the samples, whole and on top.
    """
    samples, indexes = block.headings.table.samples, block.indexes(ADDRESS.field)
    top = dict(islice(block.rows.items(), len(samples)))
    bare = [{n: value for n, value in each.items() if n != ADDRESS.field} for each in samples]
    if list(_values_of(block, top).values()) == bare:
        return list(top)
    addresses = {each.get(ADDRESS.field) for each in samples}
    rows = {
        number: row
        for at in indexes[:1]
        for number, row in block.rows.items()
        if "".join(row[at : at + 1]) in addresses
    }
    kept = [{n: value for n, value in each.items() if block.has(n)} for each in samples]
    return [number for number, values in _values_of(block, rows).items() if values in kept]


def _values_of(block: Block, rows: dict[int, list[str]]) -> dict[int, Values]:
    """Return each row's values, less those that a user may have filled in all the way down."""
    read = map(RowReader(replace(block, rows=rows)).read, rows)
    return {
        row.number: {n: value for n, value in row.values.items() if n not in (ORG.field, DUE.field)}
        for row in read
    }


def _kind(block: Block, row: Sequence[str]) -> ReaderPhrase | None:
    """Name what the row is, unless it may be a record, even a faulty one."""
    texts, needs = [cell.strip() for cell in row], block.headings.needs
    if _is_numbering(block, texts, is_first=row is next(iter(block.rows.values()))):
        return ReaderPhrase.COLUMN_NUMBERS
    if block.first_value(row, [KEY.field, JSON.field]):
        return None

    naming = next((n for n in block.indexes(*needs[0]) if "".join(texts[n : n + 1])), None)
    name = "" if naming is None else texts[naming]
    # A label may stand anywhere in a row with no number. After a number, it is a record's remark.
    labels = texts[: (naming or 0) + 1] if re.search("[0-9]", name) else texts
    # Merged cells give a total the rest of a record, so it counts although the row looks whole.
    is_whole = block.is_whole(row)
    needed = ("".join(texts[n : n + 1]) for fields in needs for n in block.indexes(*fields))
    if any(map(_TOTAL.fullmatch, [*(texts[: (naming or 0) + 1] if is_whole else labels), *needed])):
        return ReaderPhrase.A_TOTAL
    if not is_whole and any(map(_SIGNATURE.fullmatch, labels)):
        return ReaderPhrase.A_SIGNATURE
    return None


def _is_numbering(block: Block, texts: Sequence[str], *, is_first: bool) -> bool:
    """Return whether the row has rising numbers alone, with one under each known heading.

    A flat with its area looks the same, so a row that could be a record must count one by one,
    from 1 or as the first row.
    """
    filled = [text for text in texts if text]
    if not (filled and all(re.fullmatch("[0-9]{1,3}", text) for text in filled)):
        return False
    numbers = list(map(int, filled))
    known = (n for n, column in enumerate(block.columns) if column and column.field)
    if numbers != sorted(set(numbers)) or not all("".join(texts[n : n + 1]) for n in known):
        return False
    is_counting = len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1
    return (is_counting and (is_first or numbers[0] == 1)) or not block.is_whole(texts)
