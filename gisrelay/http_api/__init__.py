"""The HTTP API, as a WSGI application. It needs the extra `console`."""

import gisrelay.web  # noqa: F401 - says what to install, before Flask is imported
from gisrelay.http_api.app import create_app
from gisrelay.http_api.tokens import Token

__all__ = ["Token", "create_app"]
