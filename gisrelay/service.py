"""The worker, the console and the HTTP API in one process. It needs the extra `console`."""

import secrets
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Self
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from gisrelay.console import standalone
from gisrelay.domain.errors import RelayError, SettingsError
from gisrelay.http_api import Token, create_app
from gisrelay.http_api.answers import status_answer
from gisrelay.relay import Relay
from gisrelay.web.server import WebServer

if TYPE_CHECKING:
    from werkzeug.datastructures import Headers

_API_ROOTS = ("api", "health", "metrics")


class Service:
    """Listens at `url` and starts the relay's worker. Requests are answered during `run_until`.

    The API admits the `tokens`. The console admits the `console_token`, and nobody without one. It
    answers to a loopback name, to `host` and to the `allowed_hosts`. `console_orgs` limit it to
    those orgPPAGUIDs, and `console_names` are what it calls organisations.

    Closing the service lets the requests in hand finish, and then stops the worker.
    """

    def __init__(
        self,
        relay: Relay,
        *,
        tokens: Iterable[Token],
        console_token: str | None = None,
        host: str = "127.0.0.1",
        port: int = 8765,
        allowed_hosts: Collection[str] = (),
        console_orgs: Collection[str] | None = None,
        console_names: Mapping[str, str] | None = None,
    ) -> None:
        self._relay = relay
        self._api = create_app(relay, tokens=tokens)
        if console_token and (twin := self._api.keyring.find(console_token)):
            raise SettingsError(
                f"the console's token is the same as {twin.name}; each needs its own"
            )
        never_shown = secrets.token_urlsafe(24)
        self._console = standalone.token_app(
            relay, console_token or never_shown, [host, *allowed_hosts], console_names, console_orgs
        )
        with ExitStack() as stack:
            # The port first, so that a second service that cannot have it starts no worker.
            server = WebServer(self._dispatch, host, port, self._body_limit, status_answer)
            self._server = stack.enter_context(server)
            relay.start()
            stack.pop_all()
        self.url = server.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run_until(self, is_over: Callable[[], object]) -> None:
        """Answer requests until `is_over` returns true. Raises `RelayError` if the worker ends."""
        self._server.run_until(lambda: is_over() or self._has_worker_ended())
        if self._has_worker_ended():
            raise RelayError("the worker has stopped")

    def close(self) -> None:
        """Answer the requests in hand, and stop the worker."""
        try:
            self._server.close()
        finally:
            self._relay.stop()

    def _has_worker_ended(self) -> bool:
        try:
            return self._relay.wait(0)
        except RelayError:
            raise
        except Exception as error:
            # Its text may quote personal data.
            raise RelayError(f"the worker has died of {type(error).__name__}") from error

    def _dispatch(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        app: WSGIApplication = self._api if _is_for_api(environ["PATH_INFO"]) else self._console
        return app(environ, start_response)

    def _body_limit(self, path: str, headers: "Headers") -> int:
        if _is_for_api(path):
            return self._api.body_limit(path, headers)
        return standalone.body_limit(self._console, path, headers)


def _is_for_api(path: str) -> bool:
    return path.lstrip("/").partition("/")[0] in _API_ROOTS
