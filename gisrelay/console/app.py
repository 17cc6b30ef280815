"""Builds the Flask application from its pages, and guards every request."""

import hashlib
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias
from urllib.parse import urlencode

import jinja2
from flask import Flask, Response, abort, current_app, g, render_template, request, url_for
from itsdangerous import URLSafeTimedSerializer
from werkzeug.exceptions import HTTPException

from gisrelay.api.limited import limited
from gisrelay.console import (
    actions,
    attention,
    board,
    comparing,
    debt_requests,
    downloads,
    handlers,
    incoming,
    input_files,
    lists,
    overview,
    pausing,
    records,
    search,
)
from gisrelay.console.visit import User, Visit
from gisrelay.console.words import LANGUAGES, Words, words_in
from gisrelay.domain.errors import (
    DamagedStreamError,
    NotFoundError,
    SettingsError,
    StorageError,
)
from gisrelay.relay import Relay

Login: TypeAlias = Callable[[dict[str, Any]], User | None]

MIN_SECRET_LENGTH = 16
SIGNING_OUT = "sign_out"
"""The one endpoint that takes a form from a user who may only look."""

LARGE_BODIES = {
    input_files.ADDING: input_files.MAX_BODY_BYTES,
    debt_requests.ANSWERING: debt_requests.MAX_BODY_BYTES,
}
"""The endpoints whose forms take files, with the most bytes that each may be sent."""

_LANGUAGE_COOKIE = "gisrelay-language"
_YEAR_SECONDS = 365 * 86_400
_MAX_FORM_BYTES = 64 * 1024
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
}
_PROBLEMS = {
    NotFoundError: (404, "404"),
    DamagedStreamError: (500, "damaged"),
    StorageError: (503, "database"),
}


def create_app(
    relay: Relay,
    *,
    login: Login,
    secret: str | bytes,
    names: Mapping[str, str] | None = None,
    sign_out: str | None = None,
) -> Flask:
    """Return the console as a WSGI application, which can be mounted under any prefix.

    `login` takes a request's WSGI environ, and returns its user or None. `secret` signs the forms,
    and must be the same in all the host's processes. `names` maps an orgPPAGUID to the name to show
    for that organisation, in place of the one that the settings or GIS give. `sign_out` is the
    address of the host's page for signing out, to which every page then links.
    """
    if len(secret) < MIN_SECRET_LENGTH:
        raise SettingsError(f"the console's secret needs {MIN_SECRET_LENGTH} characters or more")
    signer = URLSafeTimedSerializer(secret, signer_kwargs={"digest_method": hashlib.sha256})
    named = {org.lower(): name for org, name in (names or {}).items()}

    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = _MAX_FORM_BYTES
    app.extensions["gisrelay"] = relay
    app.jinja_options = {
        "autoescape": True,
        "trim_blocks": True,
        "lstrip_blocks": True,
        "undefined": jinja2.StrictUndefined,
    }
    app.jinja_env.globals |= {"in_language": _in_language, "sign_out": sign_out}

    @app.before_request
    def admit() -> None:
        if request.endpoint == "static":
            return
        user = login(request.environ)
        if user is None or not user.name:
            abort(403, "login")
        g.visit = Visit(limited(relay, user.limit), user, _words(), named, signer)
        if user.orgs == ():
            abort(403, "no_orgs")
        if request.method == "POST":
            if not g.visit.may_act and request.endpoint != SIGNING_OUT:
                abort(403, "read_only")
            request.max_content_length = LARGE_BODIES.get(str(request.endpoint), _MAX_FORM_BYTES)
            g.ticket = g.visit.redeem()

    app.context_processor(lambda: {"t": _words(), "visit": g.get("visit")})
    app.after_request(_finish)
    for kind in (HTTPException, *_PROBLEMS):
        app.register_error_handler(kind, _problem)
    for module in (
        overview,
        attention,
        board,
        lists,
        search,
        records,
        actions,
        downloads,
        input_files,
        comparing,
        incoming,
        debt_requests,
        pausing,
        handlers,
    ):
        app.register_blueprint(module.pages)
    return app


def _words() -> Words:
    """Choose the language: by the address, then the cookie, then the browser's preference."""
    wishes = (
        request.args.get("lang"),
        request.cookies.get(_LANGUAGE_COOKIE),
        request.accept_languages.best_match(LANGUAGES),
    )
    language = next((each for each in wishes if each in LANGUAGES), LANGUAGES[0])
    relay: Relay = current_app.extensions["gisrelay"]
    return words_in(language, relay.queries.operation_labels(language))


def _in_language(language: str, own_address: str | None) -> str:
    """Return the address of the current page in another language.

    A page that answers a form leads to its `own_address`, or else to the overview.
    """
    if request.method != "GET":
        address = own_address or url_for("overview.show")
        return f"{address}{'&' if '?' in address else '?'}lang={language}"
    return "?" + urlencode(request.args.to_dict() | {"lang": language})


def _finish(response: Response) -> Response:
    """Add the security headers, and remember a language that was chosen in the address."""
    response.headers.update(_HEADERS)
    if (language := request.args.get("lang", "")) in LANGUAGES:
        path = request.script_root or "/"
        response.set_cookie(
            _LANGUAGE_COOKIE, language, _YEAR_SECONDS, path=path, httponly=True, samesite="Lax"
        )
    return response


def _problem(error: Exception) -> tuple[str, int]:
    """Render an error as a page in the operator's language."""
    if isinstance(error, HTTPException):
        status = error.code or 500
        known = (error.description, str(status), "400")
        name = next(each for each in known if each in _words()["problem"])
    else:
        status, name = next(told for kind, told in _PROBLEMS.items() if isinstance(error, kind))
    return render_template("problem.html", problem=name), status
