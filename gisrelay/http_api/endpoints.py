"""Declares an endpoint. Routing, access, limits and the OpenAPI document all follow from that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, auto
from http import HTTPStatus
from typing import Any

from werkzeug import Request

from gisrelay.api.limited import limited
from gisrelay.domain.catalogue import Language
from gisrelay.domain.org_limit import OrgLimit
from gisrelay.http_api.parameters import Parameter
from gisrelay.http_api.tokens import Token
from gisrelay.relay import Relay

PREFIX = "/api/v1"


class Access(Enum):
    """Who may call an endpoint."""

    ANYONE = auto()
    READER = auto()  # any token
    WRITER = auto()  # a token that is not read-only
    UNLIMITED = auto()  # a token that has all organisations


@dataclass(frozen=True, slots=True)
class Call:
    """One admitted request."""

    whole_relay: Relay
    token: Token | None
    language: Language
    request: Request
    arguments: Mapping[str, Any]

    @property
    def relay(self) -> Relay:
        """The relay, limited to the token's organisations. With no token, it has none."""
        return limited(self.whole_relay, self.token.limit if self.token else OrgLimit(()))

    @property
    def org(self) -> str | None:
        """The orgPPAGUID that the parameter `org` is or names. Raises `InvalidRecordError`."""
        return None if self["org"] is None else self.relay.queries.org_guid(self["org"])

    def __getitem__(self, name: str) -> Any:  # noqa: ANN401
        """Return the value of one of the endpoint's parameters."""
        return self.arguments[name]


@dataclass(frozen=True, slots=True)
class Body:
    """What an endpoint takes: the most bytes, and a JSON schema for each media type.

    `components` are the schemas that those refer to, by name.
    """

    max_bytes: int
    schemas: Mapping[str, Mapping[str, object]]
    components: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Endpoint:
    """One operation of the API. The `handler` gives it its name and its description.

    The handler returns an `answer`, which is a type that becomes JSON, or else a media type.
    `errors` are its own statuses, beside those of any endpoint. A parameter whose name is in
    braces in the `path` is taken from there.
    """

    path: str
    handler: Callable[[Call], object]
    answer: object
    parameters: Sequence[Parameter] = ()
    _: KW_ONLY
    access: Access = Access.READER
    body: Body | None = None
    errors: Mapping[HTTPStatus, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The name in routes, and in generated clients."""
        return self.handler.__name__

    @property
    def method(self) -> str:
        """The HTTP method."""
        return "POST" if self.body else "GET"

    def is_in_path(self, parameter: Parameter) -> bool:
        """Return whether the parameter is a part of the path, and not of the query."""
        return f"{{{parameter.name}}}" in self.path
