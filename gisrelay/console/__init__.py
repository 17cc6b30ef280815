"""The operator's web console, as a WSGI application. It needs the extra `console`."""

from importlib.util import find_spec

from gisrelay.domain.errors import MissingComponentError

if missing := [name for name in ("flask", "waitress") if find_spec(name) is None]:
    raise MissingComponentError(
        f"the console needs {' and '.join(missing)}: pip install 'gisrelay[console]'"
    )

from gisrelay.console.app import create_app
from gisrelay.console.visit import User

__all__ = ["User", "create_app"]
