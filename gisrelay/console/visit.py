"""One request: who makes it, in which language, and what their forms are signed with."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flask import abort, g, request
from itsdangerous import BadData, URLSafeTimedSerializer

from gisrelay.console.words import Words
from gisrelay.domain.values import GUID
from gisrelay.relay import Relay

_TICKET_SECONDS = 4 * 3600
_LARGEST_POSITION = 2**62


@dataclass(frozen=True, slots=True)
class User:
    """Who is logged in. Actions are recorded under the `name`.

    A login that `is_shared` by several people makes each of them type their name.
    """

    name: str
    may_act: bool = False
    is_shared: bool = False


@dataclass(frozen=True, slots=True)
class Visit:
    """`names` are the organisations' own, by GUID."""

    relay: Relay
    user: User
    words: Words
    names: Mapping[str, str]
    signer: URLSafeTimedSerializer

    @property
    def may_act(self) -> bool:
        """Whether forms are shown and accepted."""
        return self.user.may_act and not self.relay.ports.store.read_only

    def ticket(self, **content: object) -> str:
        """A form's CSRF token. It is good for this user in any process, and carries `content`."""
        return self.signer.dumps([self.user.name, content])

    def redeem(self) -> dict[str, Any]:
        """The content of the posted form's ticket."""
        if not self.may_act:
            abort(403, "read_only")
        try:
            name, content = self.signer.loads(request.form.get("ticket", ""), _TICKET_SECONDS)
        except BadData:
            abort(403, "stale_form")
        if name != self.user.name:
            abort(403, "stale_form")
        return dict(content)


def visit() -> Visit:
    """The current one."""
    current: Visit = g.visit
    return current


def argument(name: str) -> str:
    """A query's text, less what no key holds and PostgreSQL cannot be asked for."""
    return request.args.get(name, "").replace("\x00", "")


def checked_guid(text: str) -> str:
    """A GUID from the address."""
    if not GUID.fullmatch(text):
        abort(404)
    return text.lower()


def chosen_org() -> str | None:
    """The organisation that the page is narrowed to."""
    return checked_guid(org) if (org := argument("org")) else None


def chosen_position() -> int:
    """Where the list's previous page ended, or 0."""
    return min(max(request.args.get("after", 0, type=int), 0), _LARGEST_POSITION)
