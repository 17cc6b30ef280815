"""Reads records from a file of JSON lines. A bad line is named, and the others go on."""

import io
import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from gisrelay.domain.errors import InvalidRecordError, Problem

MAX_LINE_LENGTH = 1_000_000


def read(stream: io.BufferedReader) -> Iterator[tuple[int, object]]:
    """Each line's number, with its value or with the `InvalidRecordError` that it earns."""
    text = _text(stream)
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH + 1), ""), start=1):
        if len(line.removesuffix("\n")) > MAX_LINE_LENGTH:
            while (rest := text.readline(MAX_LINE_LENGTH)) and not rest.endswith("\n"):
                continue
            yield number, _bad(f"is longer than {MAX_LINE_LENGTH} characters; one record a line")
        # A byte order mark is left inside a file that was joined from several.
        elif line := line.lstrip("\ufeff").strip():
            yield number, parse(line, "each line must be one whole record")


def read_one(stream: io.BufferedReader) -> object:
    """A file's one value, on any number of lines. Raises `InvalidRecordError`."""
    text = _text(stream).read(MAX_LINE_LENGTH + 1)
    if len(text) > MAX_LINE_LENGTH:
        raise _bad(f"is longer than {MAX_LINE_LENGTH} characters")
    if not text.strip():
        raise _bad("is empty; a query with no fields is {}")
    if isinstance(value := parse(text, "the file must hold one JSON object"), InvalidRecordError):
        raise value
    return value


def _text(stream: io.BufferedReader) -> io.TextIOWrapper:
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="replace")


def parse(line: str, advice: str) -> object:
    """The value of some JSON, or the `InvalidRecordError` that it earns."""
    if "\ufffd" in line:
        return _bad("has text that was lost in decoding; save the file as UTF-8 from its source")
    try:
        return json.loads(line, parse_float=Decimal, object_pairs_hook=_without_repeats)
    except InvalidRecordError as error:
        return error
    except json.JSONDecodeError as error:
        row = f"line {error.lineno}, " if "\n" in line else ""
        cause = f"{error.msg.removesuffix(' at')} at {row}column {error.colno}"
        return _bad(f"is not JSON ({cause}); {advice}")
    except (RecursionError, ValueError, ArithmeticError):
        return _bad("is nested too deeply, or has a number that is too long")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise InvalidRecordError(Problem(name[:60], "is given twice"))
        fields[name] = value
    return fields


def _bad(cause: str) -> InvalidRecordError:
    return InvalidRecordError(Problem("", cause))
