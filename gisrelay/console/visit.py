"""The current request: who makes it, in which language, and what its address asks for."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from flask import abort, g, request
from itsdangerous import BadData, URLSafeTimedSerializer

from gisrelay.application.queries.advice import advice
from gisrelay.application.queries.attention_groups import Group
from gisrelay.console.words import Words
from gisrelay.domain.days import first_of_month
from gisrelay.domain.directory.directory import Directory
from gisrelay.domain.org_limit import OrgLimit
from gisrelay.domain.record.ids import RECORD_ID
from gisrelay.domain.values import GUID
from gisrelay.relay import Relay

_TICKET_SECONDS = 4 * 3600
_LARGEST_POSITION = 2**62


@dataclass(frozen=True, slots=True)
class User:
    """The person who is logged in to the console. Actions are recorded under the `name`.

    Only a user who `may_act` is shown forms. A login that `is_shared` by several people makes each
    of them type their own name. A user with `orgs`, a list of orgPPAGUIDs, sees and changes those
    organisations' data alone. Raises `SettingsError` if that is no such list.
    """

    name: str
    may_act: bool = False
    is_shared: bool = False
    orgs: Collection[str] | None = None
    limit: OrgLimit = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "limit", OrgLimit.of(self.orgs))
        object.__setattr__(self, "orgs", self.limit.orgs)


@dataclass(frozen=True, slots=True)
class Visit:
    """What every page needs to serve one request.

    `relay` is limited to the user's organisations already. `names` are those that the host gives to
    organisations, by GUID. They overrule the directory's.
    """

    relay: Relay
    user: User
    words: Words
    names: Mapping[str, str]
    signer: URLSafeTimedSerializer

    @property
    def may_act(self) -> bool:
        """Whether forms are shown and accepted."""
        return self.user.may_act and not self.relay.read_only

    def may_see(self, org: str) -> bool:
        """Return whether the user may see an organisation's data."""
        return self.user.limit.allows(org.lower())

    def org_name(self, org: str) -> str | None:
        """Return the name to show for an organisation, if one is known."""
        return (
            (self.names.get(org) or self._directory().orgs.of(org)) if self.may_see(org) else None
        )

    def own_orgs(self) -> list[str]:
        """Return a limited user's organisations, in the order of their names."""
        return sorted(self.user.orgs or (), key=lambda org: (self.org_name(org) or org).casefold())

    def offered_orgs(self, chosen: str | None) -> list[str]:
        """Return the organisations to choose from, in the order of their names."""
        if self.user.limit.is_set:
            return self.own_orgs()
        known = {*self.relay.queries.known_orgs(), *self.names, *filter(None, [chosen])}
        return sorted(known, key=lambda org: (self.org_name(org) or org).casefold())

    def address(self, house: str) -> str | None:
        """Return a house's address, if it is known."""
        return self._directory().houses.of(house)

    def last_month(self) -> str:
        """Return the month that is being billed, with which pages and forms begin."""
        return first_of_month(self.relay.queries.today(), -1)[:7]

    def _directory(self) -> Directory:
        if "directory" not in g:
            g.directory = self.relay.queries.directory()
        known: Directory = g.directory
        return known

    def ticket(self, **content: object) -> str:
        """Sign `content` as a form's CSRF token, which is good for this user in any process.

        A change of the user's organisations voids it, since it may name what they no longer see.
        """
        return self.signer.dumps(content, self._salt)

    def redeem(self) -> dict[str, Any]:
        """Check the posted form's ticket and return its content, or answer 403."""
        try:
            ticket = request.form.get("ticket", "")
            return dict(self.signer.loads(ticket, _TICKET_SECONDS, salt=self._salt))
        except BadData:
            abort(403, "stale_form")

    @property
    def _salt(self) -> str:
        return json.dumps(["gisrelay console", self.user.name, self.user.orgs])


def visit() -> Visit:
    """Return the current request's `Visit`."""
    current: Visit = g.visit
    return current


def argument(name: str) -> str:
    """Return a parameter of the address, less NULs, which no key holds and PostgreSQL refuses."""
    return request.args.get(name, "").replace("\x00", "")


def typed(name: str) -> str:
    """Return a field of the posted form, with its white space tidied."""
    return tidy(request.form.get(name, ""))


def tidy(text: str) -> str:
    """Return typed text on one line and without NULs, which PostgreSQL refuses."""
    return " ".join(text.replace("\x00", "").split())


def checked_guid(text: str) -> str:
    """Return a GUID from the address in lower case, or answer 404 if it is malformed."""
    if not GUID.fullmatch(text):
        abort(404)
    return text.lower()


def checked_record_id(text: str) -> str:
    """Return a record's id from the address, or answer 404 if it is malformed."""
    return text if RECORD_ID.fullmatch(text) else checked_guid(text)


def checked_org(text: str) -> str:
    """Return an organisation's GUID, or answer 404 if the user may not see it."""
    if not visit().may_see(org := checked_guid(text)):
        abort(404)
    return org


def chosen_org() -> str | None:
    """Return the organisation that the page is narrowed to. A limited user's page always is."""
    if org := argument("org"):
        return checked_org(org)
    return visit().own_orgs()[0] if visit().user.limit.is_set else None


def chosen_group() -> Group:
    """Return the attention group that the address names, or answer 404."""
    if advice(cause := argument("cause")) is None:
        abort(404)
    return Group(cause, argument("operation"), chosen_org())


def chosen_position(name: str = "after") -> int:
    """Return a position from the address, such as where the list's previous page ended, or 0."""
    return min(max(request.args.get(name, 0, type=int), 0), _LARGEST_POSITION)
