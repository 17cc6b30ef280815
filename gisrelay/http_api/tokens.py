"""The API's bearer tokens: what each may do, and which one a request has."""

import hmac
import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from hashlib import sha256

from werkzeug.datastructures import Headers

from gisrelay import credentials
from gisrelay.domain.errors import InvalidRecordError, SettingsError
from gisrelay.domain.org_limit import OrgLimit
from gisrelay.relay import Relay
from gisrelay.settings import ApiSettings

VARIABLE = "GISRELAY_API_TOKEN"
MIN_LENGTH = 16

_FITS_A_HEADER = re.compile(f"[!-~]{{{MIN_LENGTH},}}")


@dataclass(frozen=True, slots=True)
class Token:
    """A secret that admits a caller to the API. Raises `SettingsError` if it is too short.

    One that is `read_only` cannot submit. One with `orgs`, a list of orgPPAGUIDs, sees and changes
    those organisations' data alone. Errors call it by its `name`.
    """

    secret: str = field(repr=False)
    _: KW_ONLY
    read_only: bool = False
    orgs: Collection[str] | None = None
    name: str = "a token"
    limit: OrgLimit = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.secret, str) and _FITS_A_HEADER.fullmatch(self.secret)):
            raise SettingsError(
                f"{self.name} needs {MIN_LENGTH} characters or more, all ASCII and no spaces; "
                "`openssl rand -hex 32` makes a good one"
            )
        object.__setattr__(self, "limit", OrgLimit.of(self.orgs))
        object.__setattr__(self, "orgs", self.limit.orgs)


class Keyring:
    """The tokens that the API admits. Raises `SettingsError` if two have the same secret."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self._tokens: list[tuple[bytes, Token]] = []
        for token in tokens:
            if twin := self.find(token.secret):
                raise SettingsError(f"{token.name} is the same as {twin.name}; each needs its own")
            self._tokens.append((_digest(token.secret), token))

    def find(self, secret: str) -> Token | None:
        """Return the token with that secret, in a time that tells nothing of any secret."""
        given = _digest(secret)
        found = [token for digest, token in self._tokens if hmac.compare_digest(digest, given)]
        return found[0] if found else None


def bearer(headers: Headers) -> str:
    """Return the secret that a request gives, or empty text."""
    scheme, _, secret = headers.get("Authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def configured_tokens(settings: ApiSettings, relay: Relay) -> Iterator[Token]:
    """Yield the token in the environment, and those of the settings. Raises `SettingsError`."""
    if (secret := os.environ.get(VARIABLE)) is not None:
        yield Token(secret, name=f"${VARIABLE}")
    for name, given in settings.tokens.items():
        place = f"api.tokens.{name}"
        try:
            orgs = given.orgs and [relay.queries.org_guid(n, f"{place}.orgs") for n in given.orgs]
        except InvalidRecordError as error:
            raise SettingsError(str(error)) from None
        secret = credentials.secret(given.secret, f"{place}.secret") or ""
        yield Token(secret, read_only=given.read_only, orgs=orgs, name=place)


def _digest(secret: str) -> bytes:
    """Return a hash, since `compare_digest` does not hide the length of what it compares."""
    return sha256(secret.encode(errors="replace")).digest()
