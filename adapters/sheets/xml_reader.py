"""Streams XML to handlers of its elements, in memory that does not grow with the XML."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import NoReturn, TypeAlias
from xml.parsers import expat

from gisrelay.adapters.sheets.grid import check_limit
from gisrelay.domain.catalogue import LimitPhrase, WorkbookPhrase
from gisrelay.domain.errors import SheetError

CHUNK_BYTES = 2**22
MAX_VALUE_BYTES = CHUNK_BYTES - 1
MAX_ROW_ELEMENTS = 2_000_000
MAX_DEPTH = 1_000
MAX_NAMES = 10_000

Attributes: TypeAlias = dict[str, str]
"""An attribute that has a namespace is under that namespace, a space and its name."""


class XmlReader:
    """Calls `starts` and `ends` by each element's name, whatever its namespace.

    Excel's Strict format differs from the usual one in little but its namespaces. Characters gather
    in `text`, which a handler clears where a value starts, and joins where it ends.
    """

    def __init__(
        self,
        starts: Mapping[str, Callable[[Attributes], object]],
        ends: Mapping[str, Callable[[], object]] = {},
        skipped: Iterable[str] = (),
    ) -> None:
        """`skipped` has the names or namespaces of elements to pass over, with all inside them."""
        self.text: list[str] = []
        skips = frozenset(skipped)
        self._start_of = cache(
            lambda name: starts.get(local(name)) if skips.isdisjoint(name.split()) else self._skip
        )
        self._end_of = cache(lambda name: ends.get(local(name)))
        self._depth = self._skipped_depth = self._elements = self._elements_before_row = 0

    def parse(self, chunks: Iterable[bytes]) -> None:
        """Read a document, in chunks of `CHUNK_BYTES`. Raises `SheetError` past a limit."""
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self.text.append
        # Declarations would multiply what has been counted.
        parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_declaration
        for chunk in chunks:
            before = self._elements
            parser.Parse(chunk, False)
            in_row = self._elements - self._elements_before_row
            in_value = len(chunk) if self._elements == before else sum(map(len, self.text))
            check_limit(in_value, MAX_VALUE_BYTES, LimitPhrase.VALUE_BYTES)
            check_limit(in_row, MAX_ROW_ELEMENTS, LimitPhrase.ROW_ELEMENTS)
            check_limit(self._depth, MAX_DEPTH, LimitPhrase.XML_DEPTH)
            check_limit(len(parser.intern), MAX_NAMES, LimitPhrase.XML_NAMES)
        parser.Parse(b"", True)

    def row_ended(self) -> None:
        """Start the count towards `MAX_ROW_ELEMENTS` anew."""
        self._elements_before_row = self._elements
        self.text.clear()

    def start_value(self, _: Attributes) -> None:
        self.text.clear()

    def _start(self, name: str, attributes: Attributes) -> None:
        self._depth += 1
        self._elements += 1
        if (handler := self._start_of(name)) and not self._skipped_depth:
            handler(attributes)

    def _end(self, name: str) -> None:
        if self._skipped_depth:
            if self._skipped_depth == self._depth:
                self._skipped_depth = 0
        elif handler := self._end_of(name):
            handler()
        self._depth -= 1

    def _skip(self, _: Attributes) -> None:
        self._skipped_depth = self._depth


def local(name: str) -> str:
    """Return the name of an element or an attribute without its namespace."""
    return name.rpartition(" ")[2]


def by_local_names(attributes: Attributes) -> Attributes:
    """Return attributes under their names alone."""
    return {local(name): value for name, value in attributes.items()}


def positive(spelled: str) -> int:
    """Return a count or a position from an attribute. Raises `ValueError` if it is below 1."""
    if (number := int(spelled)) < 1:
        raise ValueError(f"{number} is not positive")
    return number


def _refuse_declaration(*_: object) -> NoReturn:
    raise SheetError(WorkbookPhrase.ENTITIES())
