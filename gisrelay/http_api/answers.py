"""Writes answers as JSON, and errors as RFC 9457 problem details in the caller's language."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus

import msgspec
from werkzeug import Response
from werkzeug.datastructures import Headers
from werkzeug.http import parse_accept_header

from gisrelay.domain.catalogue import (
    HTTP_TITLES,
    LANGUAGES,
    ApiPhrase,
    AttachmentPhrase,
    HttpPhrase,
    Language,
    Text,
    joined,
)
from gisrelay.domain.errors import Problem

JSON = "application/json"
PROBLEM_JSON = "application/problem+json"
RETRY_AFTER_SECONDS = 5

HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
"""The headers of every answer."""

ERROR_HEADERS = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": 'Bearer realm="gisrelay"'},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": str(RETRY_AFTER_SECONDS)},
}

# These would advise what only a command or a Python program can do.
_REWORDED = {
    ApiPhrase.ORG_REQUIRED.code: HttpPhrase.ORG_REQUIRED(),
    AttachmentPhrase.NO_FOLDER.code: HttpPhrase.NO_PATHS(),
}

# What Flask and waitress refuse by themselves.
_BY_STATUS = {
    HTTPStatus.NOT_FOUND: HttpPhrase.NO_SUCH_ADDRESS,
    HTTPStatus.METHOD_NOT_ALLOWED: HttpPhrase.OTHER_METHOD,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: HttpPhrase.TOO_MANY_PARTS,
    HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE: HttpPhrase.HEADERS_TOO_LARGE,
    HTTPStatus.INTERNAL_SERVER_ERROR: HttpPhrase.OUR_FAULT,
    HTTPStatus.NOT_IMPLEMENTED: HttpPhrase.OTHER_TRANSFER_ENCODING,
}


@dataclass(frozen=True, slots=True)
class FieldError:
    """One thing that is wrong. `field` names a field, a parameter or a file, or is empty.

    `code` names the cause, and is the same in every language.
    """

    field: str
    code: str
    detail: str


@dataclass(frozen=True, slots=True)
class ProblemDetails:
    """Why a request failed, by RFC 9457. `detail` says all the `errors` in one sentence."""

    type: str
    title: str
    status: int
    detail: str
    errors: list[FieldError]


class RequestError(Exception):
    """A request is to be answered with that status, for those problems."""

    def __init__(self, status: HTTPStatus, *problems: Problem | Text) -> None:
        super().__init__(status)
        self.status = status
        self.problems = [n if isinstance(n, Problem) else Problem("", n) for n in problems]

    @classmethod
    def of_status(cls, code: int) -> "RequestError":
        """Return the error for a request of which only the status is known."""
        status = HTTPStatus(code)
        if phrase := _BY_STATUS.get(status):
            return cls(status, phrase())
        return cls(HTTPStatus.BAD_REQUEST, HttpPhrase.NOT_HTTP())


def language_of(headers: Headers) -> Language:
    """Return the language that a request prefers, whatever its region, or else English."""
    wishes = parse_accept_header(headers.get("Accept-Language"))
    named = (tag[:2].lower() for tag, quality in wishes if quality > 0)
    return next((known for each in named for known in LANGUAGES if known == each), "en")


def explained(problems: Sequence[Problem], language: Language) -> tuple[str, list[FieldError]]:
    """Return the problems as one sentence, and one by one."""
    told = [
        Problem(n.field, _REWORDED[n.text.code]) if n.text.code in _REWORDED else n
        for n in problems
    ]
    errors = [FieldError(n.field, n.text.code, n.text.render(language)) for n in told]
    return joined([each.with_field for each in told]).render(language), errors


def json_answer(value: object, language: Language, kind: str = JSON, status: int = 200) -> Response:
    """Return a value as JSON in UTF-8. A `Decimal` becomes text, so no client rounds it."""
    text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False, separators=(",", ":"))
    # An error may quote half a surrogate pair, for which PHP would refuse the whole answer.
    body = text.encode(errors="replace")
    headers = HEADERS | {"Content-Language": language}
    return Response(body, status, headers, content_type=f"{kind}; charset=utf-8")


def problem_answer(
    error: RequestError, headers: Headers, more: Mapping[str, object] | None = None
) -> Response:
    """Return the answer to a request with those headers. `more` adds members to its body."""
    language, status = language_of(headers), error.status
    title = HTTP_TITLES.text(str(status.value)).render(language)
    details = ProblemDetails(
        "about:blank", title, status.value, *explained(error.problems, language)
    )
    answer = json_answer(
        {**msgspec.to_builtins(details), **(more or {})}, language, PROBLEM_JSON, status
    )
    answer.headers.update(ERROR_HEADERS.get(status, {}))
    return answer


def status_answer(code: int, headers: Headers) -> Response:
    """Return the answer to a request that the server could not pass on to the API."""
    return problem_answer(RequestError.of_status(code), headers)
