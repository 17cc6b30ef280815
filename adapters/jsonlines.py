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
    encoding = json.detect_encoding(stream.peek(4)[:4])
    text = io.TextIOWrapper(stream, encoding, errors="replace")
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH + 1), ""), start=1):
        if len(line.removesuffix("\n")) > MAX_LINE_LENGTH:
            while (rest := text.readline(MAX_LINE_LENGTH)) and not rest.endswith("\n"):
                continue
            yield number, _bad(f"is longer than {MAX_LINE_LENGTH} characters; one record a line")
        # A byte order mark is left inside a file that was joined from several.
        elif line := line.lstrip("\ufeff").strip():
            yield number, _parse(line)


def _parse(line: str) -> object:
    if "\ufffd" in line:
        return _bad("has text that was lost in decoding; save the file as UTF-8 from its source")
    try:
        return json.loads(line, parse_float=Decimal, object_pairs_hook=_without_repeats)
    except InvalidRecordError as error:
        return error
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        return _bad(f"is not JSON ({cause}); each line must be one whole record")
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
