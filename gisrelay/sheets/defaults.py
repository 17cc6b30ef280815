"""The values that a user gives once for a whole file, such as the date of its readings."""

from collections.abc import Mapping, Sequence

from gisrelay.domain.catalogue import CommonPhrase, ReaderPhrase, SheetPhrase
from gisrelay.domain.errors import BadValueError, SheetError, cause_of
from gisrelay.sheets import cells
from gisrelay.sheets.building import OfRow
from gisrelay.sheets.columns import JSON, KEY, NOT_SENT, PULLED, Column, Values
from gisrelay.sheets.headings import Headings

_OF_ONE_RECORD = ("", NOT_SENT, KEY.field, JSON.field, PULLED.field)


class Defaults:
    """The `values` for cells that are blank or absent, by field. Raises `SheetError`."""

    def __init__(self, known: Sequence[Headings], given: Mapping[str, str]) -> None:
        self.values: Values = {}
        self._of_lines: Values = {}
        for heading, text in given.items():
            column = next(filter(None, (each.standard(heading) for each in known)), None)
            if column is None:
                hint = known[0].nearest(heading)
                raise SheetError(ReaderPhrase.NO_SUCH_COLUMN(heading=heading, hint=hint))
            try:
                value = _value(column, text)
            except ValueError as error:
                cause = CommonPhrase.AT_FIELD(field=heading, cause=cause_of(error))
                raise SheetError(ReaderPhrase.BAD_DEFAULT(cause=cause)) from None
            self.values |= {column.field: value} if value else {}
            self._of_lines |= {column.field: value} if value and column.per_line else {}

    def fill(self, values: Values, lines: list[OfRow]) -> None:
        """Give a record and each of its lines the values that they lack."""
        if self._of_lines and not lines:
            lines.append(OfRow({}, 0))
        for field, value in self.values.items():
            for each in lines if field in self._of_lines else [values]:
                each.setdefault(field, value)


def _value(column: Column, text: str) -> str:
    if column.field in _OF_ONE_RECORD:
        raise BadValueError(ReaderPhrase.NOT_FOR_A_WHOLE_FILE())
    if not (tidy := cells.tidied(str(text))):
        raise BadValueError(SheetPhrase.NO_VALUE())
    return column.value(tidy)
