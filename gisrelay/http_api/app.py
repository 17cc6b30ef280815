"""Builds the Flask application from the endpoints, admits each request, and answers its errors."""

import logging
import traceback
from collections.abc import Iterable
from functools import partial
from http import HTTPStatus

from flask import Flask, request
from werkzeug import Response
from werkzeug.datastructures import Headers
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from gisrelay.domain.catalogue import ApiPhrase, HttpPhrase
from gisrelay.domain.errors import (
    DamagedStreamError,
    InvalidRecordError,
    SchemaError,
    SheetError,
    StorageError,
)
from gisrelay.http_api import monitoring
from gisrelay.http_api.answers import RequestError, json_answer, language_of, problem_answer
from gisrelay.http_api.endpoints import Access, Call, Endpoint
from gisrelay.http_api.parameters import read_query
from gisrelay.http_api.tokens import Keyring, Token, bearer
from gisrelay.relay import Relay

logger = logging.getLogger("gisrelay")

ENDPOINTS = (*monitoring.ENDPOINTS,)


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
        in_query = [each for each in endpoint.parameters if not endpoint.is_in_path(each)]
        arguments = read_query(request.query_string, in_query) | in_path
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
        case SheetError():
            return RequestError(HTTPStatus.BAD_REQUEST, error.text)
        case StorageError() | SchemaError():
            logger.error("%s failed: %s", request.endpoint, error)
            return RequestError(HTTPStatus.SERVICE_UNAVAILABLE, HttpPhrase.UNAVAILABLE())
        case DamagedStreamError():
            logger.error("%s failed: %s", request.endpoint, error)
            return RequestError(HTTPStatus.INTERNAL_SERVER_ERROR, HttpPhrase.DAMAGED())
    # Its text may quote personal data.
    trace = "".join(traceback.format_tb(error.__traceback__))
    logger.error("%s failed: %s\n%s", request.endpoint, type(error).__name__, trace)
    return RequestError.of_status(HTTPStatus.INTERNAL_SERVER_ERROR)
