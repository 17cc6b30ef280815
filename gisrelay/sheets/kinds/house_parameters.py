"""The extended parameters (`OGFData`) of a house or a part: in one cell, or a row for each.

The portal's rows name a parameter and its value in words. The workbook's hidden lists give their
codes, and the parameter's name ends with its type.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from gisrelay.adapters.sheets.grid import Grid
from gisrelay.application.ports import Ports
from gisrelay.domain.book_names import name_key
from gisrelay.domain.catalogue import HousingPhrase
from gisrelay.domain.errors import BadValueError, InvalidRecordError, Problem, cause_of
from gisrelay.domain.values import Data, repeated
from gisrelay.sheets import cells
from gisrelay.sheets.building import from_lines, require, unique
from gisrelay.sheets.columns import Column, Values

FIELD = "OGFData"
NAME = Column("parameter", "Параметр", per_line=True)
VALUE = Column("parameter value", "Значение", str, per_line=True)
PARAMETER_LIST = ("Код", "Параметр", "Код справочника")
VALUE_LIST = ("Код справочника", "Код записи", "Значение")

_TYPES = cells.Choice(
    {
        "StringValue": "строка|text",
        "FloatValue": "вещественное|decimal",
        "DateTimeValue": "дата|date",
        "IntegerValue": "целое|integer|год",
        "BooleanValue": "логическое|boolean",
        "NsiCode": "код|code|перечислимый",
    }
)
_READERS: dict[str, Callable[[str], str]] = {
    "StringValue": cells.text,
    "FloatValue": lambda cell: cells.signed(cell.removesuffix("%").rstrip()),
    "DateTimeValue": lambda cell: _at_midnight(cells.moment(cell)),
    "IntegerValue": cells.signed,
    "BooleanValue": cells.true_or_false,
    "NsiCode": cells.text,
}
_PARAMETER = re.compile(r"([0-9]+)\s+(\w+)\s+(\S.*)", re.DOTALL)
_TYPE_IN_NAME = re.compile(r".*\((\w+)(?:, множественный)?\)[^()]*", re.DOTALL)
_BETWEEN = re.compile(r";\s*(?=[0-9]+\s+\w+\s+\S)")


def parameters_of(values: Values, lines: Sequence[Values]) -> Data:
    """Return the field that a record's cell and its lines give, which may be nothing."""
    try:
        found = list(map(_parameter, _BETWEEN.split(values[FIELD]))) if FIELD in values else []
    except ValueError as error:
        raise InvalidRecordError(Problem(FIELD, cause_of(error))) from None
    found += from_lines((n for n in lines if FIELD in n), lambda line: _parameter(line[FIELD]))
    return {FIELD: unique(found)} if found else {}


def written(parameters: object) -> str:
    """Return parameters as one cell has them: the reverse of `parameters_of`."""
    return "; ".join(
        f"{each['Code']} {_TYPES.spelled(kind, 'ru')} {value}"
        for each in repeated(parameters)
        for kind, value in each.get("Value", {}).items()
    )


class ListedParameters:
    """Gives the portal's rows of parameters their codes, from the lists in the same file."""

    def __init__(self, _ports: Ports, grids: Sequence[Grid]) -> None:
        self._parameters: dict[str, tuple[str, str, str]] = {}  # its code, type and list of values
        self._values: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
        for grid in grids:
            header: tuple[str, ...] = ()
            for row in grid.rows.values():
                first, second, third, *_ = (*map(str.strip, row[:3]), "", "")
                if not first.isdigit():
                    header = (first, second, third) if first else header
                elif header == VALUE_LIST:
                    self._values[first][name_key(third)] = second, third
                elif header == PARAMETER_LIST and (typed := _TYPE_IN_NAME.fullmatch(second)):
                    self._parameters[name_key(second)] = first, typed[1], third

    def __call__(self, _org: str, _values: Values, lines: Sequence[Values]) -> None:
        """Add to each line of a parameter that has a value what `parameters_of` reads."""
        from_lines((each for each in lines if VALUE.field in each), self._coded)

    def _coded(self, line: Values) -> Data:
        require(line, NAME.field)
        name, value = line[NAME.field], line[VALUE.field]
        if (found := self._parameters.get(name_key(name))) is None:
            cause = HousingPhrase.UNLISTED_PARAMETER(cell=name)
            raise InvalidRecordError(Problem(NAME.field, cause))
        code, kind, listed = found
        try:
            text = f"{code} {kind} {self._code_of(value, listed) if listed else value}"
            _parameter(text)
        except ValueError as error:
            raise InvalidRecordError(Problem(VALUE.field, cause_of(error))) from None
        line[FIELD] = text
        return line

    def _code_of(self, value: str, listed: str) -> str:
        if found := self._values[listed].get(name_key(value)):
            return found[0]
        names = "; ".join(name for _, name in self._values[listed].values())
        raise BadValueError(HousingPhrase.UNLISTED_VALUE(cell=value, values=names))


def _parameter(text: str) -> Data:
    """Read a code, a type and a value. Raises `BadValueError`."""
    if not (parts := _PARAMETER.fullmatch(text)):
        raise BadValueError(HousingPhrase.NOT_A_PARAMETER(cell=text))
    kind = _TYPES(parts[2])
    return {"Code": parts[1], "Value": {kind: _READERS[kind](parts[3])}}


def _at_midnight(moment: str) -> str:
    return moment if "T" in moment or not moment else f"{moment}T00:00:00+03:00"
