"""Builds the Flask application from the endpoints, admits each request, and answers its errors."""

import logging
import traceback
from collections.abc import Iterable
from functools import lru_cache, partial
from http import HTTPStatus

from flask import Flask, request
from werkzeug import Response
from werkzeug.datastructures import Headers
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from gisrelay.domain.catalogue import ApiPhrase, CommonPhrase, HttpPhrase, Text
from gisrelay.domain.errors import (
    DamagedStreamError,
    InvalidRecordError,
    MissingComponentError,
    NotFoundError,
    Problem,
    SchemaError,
    SheetError,
    StaleCursorError,
    StorageError,
)
from gisrelay.http_api import monitoring, openapi, reading, submitting
from gisrelay.http_api.answers import RequestError, json_answer, language_of, problem_answer
from gisrelay.http_api.endpoints import PREFIX, Access, Call, Endpoint
from gisrelay.http_api.parameters import read_arguments
from gisrelay.http_api.tokens import Keyring, Token, bearer
from gisrelay.relay import Relay

logger = logging.getLogger("gisrelay")

# Only these, since some clients put their charset in Content-Encoding.
_COMPRESSIONS = ("gzip", "deflate", "br", "zstd", "compress")


def get_openapi(call: Call) -> dict[str, object]:
    """Give this document."""
    return _document(call.request.script_root)


@lru_cache(maxsize=4)
def _document(root: str) -> dict[str, object]:
    return openapi.document(ENDPOINTS, root)


ENDPOINTS = (
    *submitting.ENDPOINTS,
    *reading.ENDPOINTS,
    *monitoring.ENDPOINTS,
    Endpoint(f"{PREFIX}/openapi.json", get_openapi, dict, access=Access.ANYONE),
)


def create_app(relay: Relay, *, tokens: Iterable[Token]) -> "ApiApp":
    """Return the HTTP API as a WSGI application, which can be mounted under any prefix.

    It gives data only to a request that has one of the `tokens`. It starts no worker.
    """
    return ApiApp(relay, Keyring(tokens))


class ApiApp(Flask):
    """The API's Flask application, which admits the tokens of its `keyring`."""

    def __init__(self, relay: Relay, keyring: Keyring) -> None:
        super().__init__(__name__, static_folder=None)
        self.keyring = keyring
        self._relay = relay
        self.url_map.merge_slashes = False  # many clients would follow its redirect with a GET
        self.register_error_handler(Exception, _answer_error)
        for each in ENDPOINTS:
            self.add_url_rule(
                each.path.replace("{", "<").replace("}", ">"),
                each.name,
                partial(self._answer, each),
                methods=[each.method],
                provide_automatic_options=False,
            )

    def body_limit(self, path: str, headers: Headers) -> int:
        """Return how much of a request's body is worth receiving: none, if it will be refused."""
        try:
            name, _ = self.url_map.bind("").match(path, "POST")
            (endpoint,) = (each for each in ENDPOINTS if each.name == name)
            self._admit(endpoint, headers)
        except (HTTPException, RequestError):
            return 0
        return endpoint.body.max_bytes if endpoint.body else 0

    def _answer(self, endpoint: Endpoint, **in_path: str) -> Response:
        token, language = self._admit(endpoint, request.headers), language_of(request.headers)
        if endpoint.body:
            _receive(endpoint.body.max_bytes)
        arguments = read_arguments(endpoint.parameters, request.query_string, in_path)
        found = endpoint.handler(Call(self._relay, token, language, request, arguments))
        return found if isinstance(found, Response) else json_answer(found, language)

    def _admit(self, endpoint: Endpoint, headers: Headers) -> Token | None:
        """Return the request's token, if it has one. Raises `RequestError` unless it may call."""
        secret = bearer(headers)
        if endpoint.access is Access.ANYONE and not secret:
            return None
        if (token := self.keyring.find(secret)) is None:
            cause = HttpPhrase.WRONG_TOKEN if secret else HttpPhrase.NO_TOKEN
            raise RequestError(HTTPStatus.UNAUTHORIZED, cause())
        if endpoint.access is Access.WRITER and (token.read_only or self._relay.read_only):
            raise RequestError(HTTPStatus.FORBIDDEN, HttpPhrase.READ_ONLY())
        if endpoint.access is Access.UNLIMITED and token.limit.is_set:
            raise RequestError(HTTPStatus.FORBIDDEN, ApiPhrase.CONCERNS_ALL_ORGS())
        return token


def _receive(max_bytes: int) -> None:
    """Read the request's body into its cache. Raises `RequestError` past the limit."""
    if request.headers.get("Content-Encoding", "").lower() in _COMPRESSIONS:
        raise RequestError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, HttpPhrase.COMPRESSED())
    # Werkzeug cuts a body of undeclared length off at its limit, in silence.
    request.max_content_length = max_bytes + 1
    if (request.content_length or 0) > max_bytes or len(request.get_data()) > max_bytes:
        cause = HttpPhrase.BODY_TOO_LARGE(most=max_bytes // 2**20)
        raise RequestError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, cause)


def _answer_error(error: Exception) -> Response:
    answer = problem_answer(_as_request_error(error), request.headers)
    if isinstance(error, MethodNotAllowed):
        answer.allow.update(sorted(error.valid_methods or ()))
    return answer


def _as_request_error(error: Exception) -> RequestError:
    """Return what the caller is told of an error. What concerns the server goes to the log."""
    match error:
        case RequestError():
            return error
        case HTTPException():
            return RequestError.of_status(error.code or HTTPStatus.BAD_REQUEST)
        case InvalidRecordError():
            is_denied = any(n.text.code == ApiPhrase.NOT_YOUR_ORG.code for n in error.problems)
            status = HTTPStatus.FORBIDDEN if is_denied else HTTPStatus.BAD_REQUEST
            return RequestError(status, *error.problems)
        case NotFoundError():  # it was erased while the request ran
            return RequestError(HTTPStatus.NOT_FOUND, HttpPhrase.NO_SUCH_RECORD())
        case StaleCursorError():
            return RequestError(HTTPStatus.GONE, Problem("after", error.text))
        case SheetError():
            return RequestError(HTTPStatus.BAD_REQUEST, _of_a_file(error.text))
        case StorageError() | SchemaError():
            logger.error("%s failed: %s", request.endpoint, error)
            return RequestError(HTTPStatus.SERVICE_UNAVAILABLE, HttpPhrase.UNAVAILABLE())
        case MissingComponentError():  # libgcrypt, for an attachment's hash
            logger.error("%s failed: %s", request.endpoint, error)
            return RequestError(HTTPStatus.INTERNAL_SERVER_ERROR, HttpPhrase.NOT_INSTALLED())
        case DamagedStreamError():
            logger.error("%s failed: %s", request.endpoint, error)
            return RequestError(HTTPStatus.INTERNAL_SERVER_ERROR, HttpPhrase.DAMAGED())
    # Its text may quote personal data.
    trace = "".join(traceback.format_tb(error.__traceback__))
    logger.error("%s failed: %s\n%s", request.endpoint, type(error).__name__, trace)
    return RequestError.of_status(HTTPStatus.INTERNAL_SERVER_ERROR)


def _of_a_file(text: Text) -> Problem:
    """Split an error into the file's name and the cause, so that it has the cause's code."""
    if text.code == CommonPhrase.AT_FIELD.code and isinstance(cause := text.values["cause"], Text):
        return Problem(str(text.values["field"]), cause)
    return Problem("", text)
