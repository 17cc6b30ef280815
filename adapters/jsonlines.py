"""Reads records from a file of JSON lines. A bad line is named, and the others go on."""

import io
import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from gisrelay.domain.catalogue import (
    CommonPhrase,
    JsonPhrase,
    Text,
)
from gisrelay.domain.errors import InvalidRecordError, Problem

MAX_LINE_LENGTH = 1_000_000


def read(stream: io.BufferedReader) -> Iterator[tuple[int, object]]:
    """Yield each line's number, with its value or the `InvalidRecordError` that refuses it."""
    text = _text(stream)
    try:
        yield from _lines(text)
    finally:
        if not stream.closed:  # the stream is the caller's to close
            text.detach()


def _lines(text: io.TextIOWrapper) -> Iterator[tuple[int, object]]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH + 1), ""), start=1):
        if len(line.removesuffix("\n")) > MAX_LINE_LENGTH:
            while (rest := text.readline(MAX_LINE_LENGTH)) and not rest.endswith("\n"):
                continue
            yield number, _refusal(JsonPhrase.LINE_TOO_LONG(most=MAX_LINE_LENGTH))
        # A byte order mark is left inside a file that was joined from several.
        elif line := line.lstrip("\ufeff").strip():
            yield number, parse(line, JsonPhrase.ONE_PER_LINE())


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
        return json.loads(line, parse_float=Decimal, object_pairs_hook=_without_repeats)
    except InvalidRecordError as error:
        return error
    except json.JSONDecodeError as error:
        position = (
            JsonPhrase.LINE_AND_COLUMN(line=error.lineno, column=error.colno)
            if "\n" in line
            else JsonPhrase.COLUMN(column=error.colno)
        )
        cause = error.msg.removesuffix(" at")
        return _refusal(JsonPhrase.MALFORMED(cause=cause, position=position, advice=advice))
    except (RecursionError, ValueError, ArithmeticError):
        return _refusal(JsonPhrase.TOO_DEEP())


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
