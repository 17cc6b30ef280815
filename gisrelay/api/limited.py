"""A relay for a caller who may see only some organisations, such as a user of the console.

The limit travels in `Ports.limit`, and is applied where a caller's words are looked up:

    an organisation or a house    `queries/directory.py`
    a submitted record's org      `intake/validation.py`, and `sheets/naming.py` for a row's
    an id                         `queries/lookup.py`
    an input file                 `intake/input_files.py`
    filters                       `queries/filters.py`
    pauses                        `queries/visible_pauses.py`

So code that is handed this relay needs no check of its own. A query that reads tables by itself
takes its `org` from `Ports.limit`.
"""

from dataclasses import replace

from gisrelay.domain.errors import RelayError
from gisrelay.domain.org_limit import OrgLimit
from gisrelay.relay import Relay

OBEYING = frozenset(
    {"ports", "sheets", "queries", "input_files", "read_only", "org", "houses", "book"}
    | {"submit_many", "submit_each", "submit_file", "submit_rows"}
    | {"summary", "results", "outcomes", "incoming", "feeds", "history", "audit", "operator"}
)
"""The members of `Relay` that obey a limit. Any other is refused, so a new one starts closed."""


class LimitedRelay(Relay):
    """A view of a relay in which other organisations' data does not exist. It is cheap to make."""

    def __init__(self, whole: Relay, limit: OrgLimit) -> None:
        whole.ports.limit.refuse_if_set()
        ports = replace(whole.ports, limit=limit)
        shared = (whole._start_worker, whole._connect, whole._process_metrics)  # noqa: SLF001
        super().__init__(ports, *shared, whole.sheets)
        self._workers = whole._workers  # noqa: SLF001 - so that an action wakes the worker

    def __getattribute__(self, name: str) -> object:
        if not (name.startswith("_") or name in OBEYING):
            raise RelayError(
                f"a relay that is limited to some organisations has no {name!r}; "
                f"{__name__}.OBEYING lists what it has"
            )
        return super().__getattribute__(name)


def limited(relay: Relay, limit: OrgLimit) -> Relay:
    """Return the relay as a caller with that limit may use it."""
    return LimitedRelay(relay, limit) if limit.is_set else relay
