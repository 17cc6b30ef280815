"""Reads records from JSON lines or a JSON array. A bad record is named, and the others go on."""

import io
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from typing import Any, NamedTuple

from gisrelay.domain.catalogue import (
    CommonPhrase,
    JsonPhrase,
    Text,
    joined,
)
from gisrelay.domain.errors import InvalidRecordError, Problem

MAX_LINE_LENGTH = 1_000_000
"""Of a file's line, or of an element of its array."""

# Python reads a little deeper than it can then quote in an error. Validation has a lower limit.
_MAX_NESTING = 500

_ARRAY_START = re.compile(r"[\s\ufeff]*\[\s*([{\]]|$)")
_SPACE = re.compile(r"[\s\ufeff]*")
# Finds where a value ends, whatever is wrong with its numbers or its fields.
_SKIMMER = json.JSONDecoder(parse_int=str, parse_float=str)

_SYNTAX_ERRORS = {
    "Expecting value": JsonPhrase.EXPECTING_VALUE,
    "Expecting property name enclosed in double quotes": JsonPhrase.EXPECTING_NAME,
    "Expecting ',' delimiter": JsonPhrase.EXPECTING_COMMA,
    "Expecting ':' delimiter": JsonPhrase.EXPECTING_COLON,
    "Illegal trailing comma before end of object": JsonPhrase.EXPECTING_NAME,
    "Illegal trailing comma before end of array": JsonPhrase.EXPECTING_VALUE,
    "Unterminated string starting at": JsonPhrase.UNTERMINATED_STRING,
    "Invalid control character at": JsonPhrase.CONTROL_CHARACTER,
    "Invalid \\escape": JsonPhrase.INVALID_ESCAPE,
    "Invalid \\uXXXX escape": JsonPhrase.INVALID_ESCAPE,
    "Extra data": JsonPhrase.EXTRA_DATA,
}


class Element(NamedTuple):
    """An array's element that starts on a `line`. Its `value` may be the error that refuses it.

    Its `outline` is read whatever is wrong with it, and has numbers as text.
    """

    line: int
    value: object
    outline: object


def read_array(text: str) -> Iterator[Element]:
    """Yield the elements of an array. Raises `InvalidRecordError` where the array breaks off.

    The text is in memory already, so an element may be of any length.
    """
    return _ArrayReader(io.StringIO(), text, 1, len(text)).elements()


def read(stream: io.BufferedReader) -> Iterator[tuple[int, object]]:
    """Yield the line where each record starts, with its value or the error that refuses it.

    The error is an `InvalidRecordError`. In an array, one of syntax is the last thing yielded.
    """
    text = _text(stream)
    try:
        yield from _lines(text)
    finally:
        if not stream.closed:  # the stream is the caller's to close
            text.detach()


def _lines(text: io.TextIOWrapper) -> Iterator[tuple[int, object]]:
    is_first = True
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH + 1), ""), start=1):
        if is_first and _ARRAY_START.match(line):
            yield from _ArrayReader(text, line, number, MAX_LINE_LENGTH).records()
            return
        is_first = is_first and bool(_SPACE.fullmatch(line))
        if len(line.removesuffix("\n")) > MAX_LINE_LENGTH:
            while (rest := text.readline(MAX_LINE_LENGTH)) and not rest.endswith("\n"):
                continue
            yield number, _refusal(JsonPhrase.LINE_TOO_LONG(most=MAX_LINE_LENGTH))
        # A byte order mark is left inside a file that was joined from several.
        elif line := line.lstrip("\ufeff").strip():
            yield number, parse(line, JsonPhrase.ONE_PER_LINE())


class _ArrayReader:
    """Reads an array through a window that always has room for an element of `max_length`."""

    def __init__(self, text: io.TextIOBase, start: str, line: int, max_length: int) -> None:
        self._max_length = max_length
        self._text, self._window, self._position = text, start, 0
        self._line, self._column = line, 1
        self._is_all_read = False

    def records(self) -> Iterator[tuple[int, object]]:
        """Yield each element's line and value, and last any error that ended the reading."""
        try:
            yield from ((each.line, each.value) for each in self.elements())
        except InvalidRecordError as error:
            yield self._line, error

    def elements(self) -> Iterator[Element]:
        """Yield the elements of the array, and of any arrays that were joined on to it."""
        try:
            while self._peek():
                self._expect("[", "Extra data")
                yield from self._elements()
        except json.JSONDecodeError as error:
            self._advance(error.pos)
            position = JsonPhrase.LINE_AND_COLUMN(line=self._line, column=self._column)
            raise _malformed(error, position, JsonPhrase.REST_UNREAD()) from None
        except InvalidRecordError as error:
            raise _refusal(joined([error.text, JsonPhrase.REST_UNREAD()])) from None

    def _elements(self) -> Iterator[Element]:
        is_first = True
        while self._peek() != "]":
            if not is_first:
                self._expect(",", "Expecting ',' delimiter")
            is_first = False
            self._peek()
            outline, end = self._skim()
            value = parse(self._window[self._position : end], JsonPhrase.REST_UNREAD())
            yield Element(self._line, value, outline)
            self._advance(end)
        self._advance(self._position + 1)

    def _skim(self) -> tuple[object, int]:
        """Return the next element's outline, and where it ends."""
        too_long = self._position + self._max_length + 1
        try:
            outline, end = _SKIMMER.raw_decode(self._window, self._position)
        except RecursionError:
            raise _refusal(JsonPhrase.TOO_DEEP()) from None
        except json.JSONDecodeError as error:
            # A string that runs out of the window is reported at its start.
            end = len(self._window) if error.msg.startswith("Unterminated") else error.pos
            if end < too_long:
                raise
        if end >= too_long:
            raise _refusal(CommonPhrase.TOO_LONG(most=self._max_length))
        return outline, end

    def _expect(self, character: str, otherwise: str) -> None:
        if not (found := self._peek()):
            raise _refusal(JsonPhrase.UNCLOSED_ARRAY())
        if found != character:
            raise json.JSONDecodeError(otherwise, self._window, self._position)
        self._advance(self._position + 1)

    def _peek(self) -> str:
        """Pass over spaces, fill the window, and return the next character, if there is one."""
        while True:
            if space := _SPACE.match(self._window, self._position):
                self._advance(space.end())
            if self._is_all_read or len(self._window) - self._position > 2 * self._max_length:
                return self._window[self._position : self._position + 1]
            more = self._text.read(self._max_length)
            self._window, self._position = self._window[self._position :] + more, 0
            self._is_all_read = not more

    def _advance(self, position: int) -> None:
        if lines := self._window.count("\n", self._position, position):
            self._line += lines
            self._column = position - self._window.rindex("\n", self._position, position)
        else:
            self._column += position - self._position
        self._position = position


def read_one(stream: io.BufferedReader) -> object:
    """Return a file's one value, which may take many lines. Raises `InvalidRecordError`."""
    text = _text(stream).read(MAX_LINE_LENGTH + 1)
    if len(text) > MAX_LINE_LENGTH:
        raise _refusal(CommonPhrase.TOO_LONG(most=MAX_LINE_LENGTH))
    if not text.strip():
        raise _refusal(JsonPhrase.EMPTY_QUERY())
    if isinstance(value := parse(text, JsonPhrase.ONE_PER_FILE()), InvalidRecordError):
        raise value
    return value


def _text(stream: io.BufferedReader) -> io.TextIOWrapper:
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="replace")


def parse(line: str, advice: Text) -> object:
    """Return the value of some JSON, or an `InvalidRecordError` that ends with `advice`."""
    if "\ufffd" in line:
        return _refusal(JsonPhrase.UNDECODABLE())
    try:
        value = json.loads(line, parse_float=Decimal, object_pairs_hook=_without_repeats)
    except InvalidRecordError as error:
        return error
    except json.JSONDecodeError as error:
        position = (
            JsonPhrase.LINE_AND_COLUMN(line=error.lineno, column=error.colno)
            if "\n" in line
            else JsonPhrase.COLUMN(column=error.colno)
        )
        return _malformed(error, position, advice)
    except (RecursionError, ValueError, ArithmeticError):
        return _refusal(JsonPhrase.TOO_DEEP())
    may_be_deep = line.count("[") + line.count("{") > _MAX_NESTING
    return _refusal(JsonPhrase.TOO_DEEP()) if may_be_deep and _is_too_deep(value) else value


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(_MAX_NESTING):
        nested = (
            n.values() if isinstance(n, dict) else n for n in level if isinstance(n, dict | list)
        )
        level = list(chain.from_iterable(nested))
    return bool(level)


def _malformed(error: json.JSONDecodeError, position: Text, advice: Text) -> InvalidRecordError:
    phrase = _SYNTAX_ERRORS.get(error.msg)
    cause = phrase() if phrase else error.msg
    return _refusal(JsonPhrase.MALFORMED(cause=cause, position=position, advice=advice))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise InvalidRecordError(Problem(name[:60], JsonPhrase.GIVEN_TWICE()))
        fields[name] = value
    return fields


def _refusal(cause: Text) -> InvalidRecordError:
    return InvalidRecordError(Problem("", cause))


def spelled(value: object) -> str:
    """Return a value as one line of JSON, with escapes for the characters that cannot be seen."""
    line = json.dumps(value, ensure_ascii=False)
    if line.isprintable() and "\ufffd" not in line:
        return line
    return "".join(c if c.isprintable() and c != "\ufffd" else json.dumps(c)[1:-1] for c in line)
