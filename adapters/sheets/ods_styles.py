"""Translates OpenDocument's styles into Excel's number formats, which `cell_text` understands."""

from collections.abc import Callable
from functools import partial

from gisrelay.adapters.sheets.archive import MAX_SETTINGS_ELEMENTS
from gisrelay.adapters.sheets.cell_text import DATE_FORMAT, MAX_FORMAT_LENGTH
from gisrelay.adapters.sheets.grid import check_limit
from gisrelay.adapters.sheets.xml_reader import Attributes, by_local_names
from gisrelay.domain.catalogue import LimitPhrase

_MAX_ANCESTORS = 50

# Each kind of data style, with its format if its parts do not matter.
_DATA_STYLES = {
    "number-style": "",
    "currency-style": "General",
    "text-style": "",
    "boolean-style": "General",
    "percentage-style": "0%",
    "date-style": DATE_FORMAT,
    "time-style": "[h]:mm:ss",
}


class OdsStyles:
    """Gathers the styles of a document, through the handlers that `starts` and `ends` give."""

    def __init__(self, text: Callable[[], str]) -> None:
        """`text` takes the characters that have been read since it was last called."""
        self._text = text
        self.hidden_tables: set[str] = set()
        self._cell_styles: dict[str, tuple[str, str]] = {}  # the data style, and the parent
        self._formats: dict[str, str] = {}
        self._first_sections: dict[str, str] = {}
        self._name = ""
        self._is_in_parts = False
        self._count = 0

    def starts(self) -> dict[str, Callable[[Attributes], object]]:
        return {
            "style": self._start_style,
            "table-properties": self._table_properties,
            "number": self._digits,
            "fraction": lambda _: self._add("?/?"),
            "scientific-number": lambda _: self._add("0E+0"),
            "text": lambda _: self._text(),
            "map": self._map,
        } | {kind: partial(self._start_data_style, fixed) for kind, fixed in _DATA_STYLES.items()}

    def ends(self) -> dict[str, Callable[[], object]]:
        return {"text": self._end_literal} | dict.fromkeys(_DATA_STYLES, self._end_data_style)

    def number_format(self, cell_style: str) -> str:
        """Return the format of a cell's style, or of the nearest of its ancestors that has one."""
        for _ in range(_MAX_ANCESTORS):
            data_style, cell_style = self._cell_styles.get(cell_style, ("", ""))
            if data_style or not cell_style:
                break
        return self._formats.get(self._first_sections.get(data_style, data_style), "")

    def _named(self, attributes: Attributes) -> Attributes:
        self._count += 1
        check_limit(self._count, MAX_SETTINGS_ELEMENTS, LimitPhrase.SETTINGS_ELEMENTS)
        style = by_local_names(attributes)
        self._name = style.get("name", "")
        return style

    def _start_style(self, attributes: Attributes) -> None:
        style = self._named(attributes)
        if style.get("family") == "table-cell":
            data_style, parent = style.get("data-style-name"), style.get("parent-style-name")
            self._cell_styles[self._name] = data_style or "", parent or ""

    def _table_properties(self, attributes: Attributes) -> None:
        if by_local_names(attributes).get("display") == "false":
            self.hidden_tables.add(self._name)

    def _start_data_style(self, fixed_format: str, attributes: Attributes) -> None:
        self._named(attributes)
        self._formats[self._name] = fixed_format
        self._first_sections.pop(self._name, None)
        self._is_in_parts = not fixed_format

    def _end_data_style(self) -> None:
        self._is_in_parts = False

    def _digits(self, attributes: Attributes) -> None:
        number = by_local_names(attributes)
        if number.get("grouping") == "true" or int(number.get("decimal-places", "0")):
            self._add("#,##0.00")
        else:
            width = int(number.get("min-integer-digits", "1"))
            self._add("0" * min(width, MAX_FORMAT_LENGTH + 1) or "#")

    def _end_literal(self) -> None:
        self._add('"{}"'.format(self._text().replace('"', '"\\""')))

    def _add(self, code: str) -> None:
        if self._is_in_parts:
            self._formats[self._name] += code
            length = len(self._formats[self._name])
            check_limit(length, MAX_FORMAT_LENGTH, LimitPhrase.FORMAT_LENGTH)

    def _map(self, attributes: Attributes) -> None:
        """Note the style for positive numbers, which is the first that a data style refers to."""
        if self._name in self._formats:
            applied = by_local_names(attributes).get("apply-style-name", "")
            self._first_sections.setdefault(self._name, applied)
