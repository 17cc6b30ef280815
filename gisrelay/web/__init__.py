"""The HTTP server under the console and the API. Importing this checks for the extra `console`."""

from importlib.util import find_spec

from gisrelay.domain.errors import MissingComponentError

if missing := [name for name in ("flask", "waitress") if find_spec(name) is None]:
    raise MissingComponentError(
        f"serving HTTP needs {' and '.join(missing)}: pip install 'gisrelay[console]'"
    )
