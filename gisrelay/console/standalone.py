"""Serves the console without a host: its own HTTP server, and a token in place of a login."""

import getpass
import hmac
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import urlencode, urlsplit

from flask import Flask, abort, redirect, render_template, request, url_for
from werkzeug import Response
from werkzeug.datastructures import Headers
from werkzeug.exceptions import HTTPException
from werkzeug.http import parse_cookie

from gisrelay.console.app import LARGE_BODIES, SIGNING_OUT, create_app
from gisrelay.console.visit import User
from gisrelay.relay import Relay
from gisrelay.web.server import LOOPBACK_NAMES, WebServer

_SIGN_OUT = "/sign-out"
_IS_SIGNED_IN = "gisrelay.is_signed_in"


def token_app(
    relay: Relay,
    token: str,
    hosts: Collection[str] = (),
    names: Mapping[str, str] | None = None,
    orgs: Collection[str] | None = None,
) -> Flask:
    """Return a console that admits whoever has opened any of its pages with the right `?token=`.

    It answers only to a loopback name or one of the `hosts`. With `orgs`, it has those
    organisations alone.
    """
    session = hmac.new(token.encode(), b"session", "sha256").hexdigest()
    # Browsers send a host's cookies to all its ports, so two consoles need two names.
    cookie = "gisrelay-" + hmac.new(token.encode(), b"cookie", "sha256").hexdigest()[:8]
    allowed = {*LOOPBACK_NAMES, *map(str.lower, hosts)}
    user = User(_system_user(), may_act=True, is_shared=True, orgs=orgs)

    def login(_: dict[str, Any]) -> User:
        # Another name may be a stranger's site that resolves to this machine.
        if _host_name() not in allowed:
            abort(400, "host")
        # A plus that was pasted into the address arrives as a space.
        if _is_same(request.args.get("token", "").replace(" ", "+"), token.replace(" ", "+")):
            abort(swap_token_for_cookie())
        if not is_signed_in(request.cookies):
            abort(403, "token")
        return user

    def is_signed_in(cookies: Mapping[str, str]) -> bool:
        return _is_same(cookies.get(cookie, ""), session)

    def swap_token_for_cookie() -> Response:
        response = redirect(_without_token(), 303)
        response.set_cookie(cookie, session, httponly=True, samesite="Lax")
        return response

    def sign_out() -> str | Response:
        if request.method != "POST":
            return render_template("sign_out.html")
        response = redirect(url_for("overview.show"), 303)
        response.delete_cookie(cookie)
        return response

    app = create_app(relay, login=login, secret=token, names=names, sign_out=_SIGN_OUT)
    app.add_url_rule(_SIGN_OUT, SIGNING_OUT, sign_out, methods=["GET", "POST"])
    app.extensions[_IS_SIGNED_IN] = is_signed_in
    return app


@contextmanager
def serve(app: Flask, host: str, port: int) -> Iterator[str]:
    """Serve a `token_app` in a thread while the block runs, and yield its address."""
    stopping = threading.Event()
    with WebServer(app, host, port, partial(body_limit, app)) as server:
        thread = threading.Thread(
            target=server.run_until, args=[stopping.is_set], name="gisrelay-console", daemon=True
        )
        thread.start()
        try:
            yield server.url
        finally:
            stopping.set()
            thread.join()


def body_limit(app: Flask, path: str, headers: Headers) -> int:
    """Return the most that a server should take in for a `token_app`: little, unless uploading."""
    usual = int(app.config["MAX_CONTENT_LENGTH"])
    try:
        endpoint, _ = app.url_map.bind("").match(path, "POST")
    except HTTPException:
        return usual
    is_signed_in = app.extensions[_IS_SIGNED_IN](parse_cookie(headers.get("Cookie")))
    return LARGE_BODIES.get(endpoint, usual) if is_signed_in else usual


def _without_token() -> str:
    """Return the address of the requested page less its token, or else that of the overview."""
    if request.endpoint is None or request.method != "GET":
        return url_for("overview.show")
    kept = urlencode({name: value for name, value in request.args.items() if name != "token"})
    return url_for(request.endpoint, **request.view_args or {}) + (kept and f"?{kept}")


def _host_name() -> str | None:
    try:
        return urlsplit(f"//{request.headers.get('Host', '')}").hostname
    except ValueError:
        return None


def _is_same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def _system_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "operator"
