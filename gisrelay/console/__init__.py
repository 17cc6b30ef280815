"""The operator's web console, as a WSGI application. It needs the extra `console`."""

import gisrelay.web  # noqa: F401 - says what to install, before Flask is imported
from gisrelay.console.app import create_app
from gisrelay.console.visit import User

__all__ = ["User", "create_app"]
