"""Reads a request's body: a JSON array of records as 1C and PHP write it, or a file."""

import io
import json
from http import HTTPStatus
from itertools import islice
from typing import BinaryIO, NamedTuple

from werkzeug import Request

from gisrelay.adapters import jsonlines
from gisrelay.domain.catalogue import HttpPhrase, Text
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.http_api.answers import RequestError

MAX_RECORDS = 10_000
MAX_RECORDS_BYTES = 16 * 2**20
MAX_FILE_BYTES = 20 * 2**20

FILE_FIELD = "file"

# Clients put any other charset in the header by default, whatever they send.
_CYRILLIC_CHARSETS = ("windows-1251", "cp1251", "ibm866", "cp866", "koi8-r")


class GivenRecord(NamedTuple):
    """An element of the array, or the error that refuses it. `key` is as the caller wrote it."""

    key: str | None
    record: object


def read_records(request: Request) -> list[GivenRecord]:
    """Return the records of a body, whatever its Content-Type. Raises `RequestError`.

    The whole array is read first, so that nothing is stored of one that is cut short or too long.
    """
    text = _decoded(request.get_data(), request.mimetype_params.get("charset", "").lower())
    if not text.lstrip().startswith("["):
        raise _bad(HttpPhrase.NOT_AN_ARRAY())
    try:
        elements = islice(jsonlines.read_array(text), MAX_RECORDS + 1)
        records = [GivenRecord(_key(each.outline), each.value) for each in elements]
    except InvalidRecordError as error:
        raise _bad(HttpPhrase.NOTHING_STORED(cause=error.text)) from None
    if len(records) > MAX_RECORDS:
        cause = HttpPhrase.TOO_MANY_RECORDS(most=MAX_RECORDS)
        raise RequestError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, cause)
    return records


def read_file(request: Request, name: str | None) -> BinaryIO:
    """Return the file that is the body or is in its form, named. Raises `RequestError`."""
    if request.mimetype != "multipart/form-data":
        content = request.get_data()
    elif (
        len(parts := request.files.getlist(FILE_FIELD)) == len(request.files) == 1
        and not request.form
    ):
        content, name = parts[0].read(), name or parts[0].filename
    else:
        raise _bad(HttpPhrase.ONE_PART(field=FILE_FIELD))
    if not name:
        raise _bad(Problem("name", HttpPhrase.NAME_REQUIRED()))
    file = io.BytesIO(content)
    file.name = name
    return file


def _decoded(body: bytes, declared: str) -> str:
    """Return a body as text, by its byte order mark, or a Cyrillic charset, or else as UTF-8."""
    charset: str = json.detect_encoding(body)
    if charset == "utf-8" and declared in _CYRILLIC_CHARSETS:
        charset = declared
        if _is_utf_8_past_ascii(body):
            raise _bad(HttpPhrase.LOOKS_LIKE_UTF_8(charset=charset))
    try:
        return body.decode(charset).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        shown = charset.removesuffix("-sig")
        raise _bad(HttpPhrase.OTHER_CHARSET(charset=shown, byte=error.start + 1)) from None


def _is_utf_8_past_ascii(body: bytes) -> bool:
    try:
        return not body.decode().isascii()
    except UnicodeDecodeError:
        return False


def _key(outline: object) -> str | None:
    key = outline.get("key") if isinstance(outline, dict) else None
    return key if isinstance(key, str) else None


def _bad(problem: Problem | Text) -> RequestError:
    return RequestError(HTTPStatus.BAD_REQUEST, problem)
