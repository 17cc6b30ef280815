"""The organisations that one user, or one token, is limited to."""

from collections.abc import Iterable
from dataclasses import dataclass

from gisrelay.domain.catalogue import ApiPhrase
from gisrelay.domain.errors import (
    ActionError,
    InvalidRecordError,
    NotFoundError,
    Problem,
    SettingsError,
)
from gisrelay.domain.values import GUID


@dataclass(frozen=True, slots=True)
class OrgLimit:
    """The orgPPAGUIDs whose data a caller may see and change. None stands for all of them.

    Another organisation is refused in the same words whether or not the database knows it.
    """

    orgs: tuple[str, ...] | None = None

    @classmethod
    def of(cls, orgs: Iterable[object] | None) -> "OrgLimit":
        """Return the limit that a host has given as a list of GUIDs. Raises `SettingsError`."""
        if orgs is None:
            return cls()
        if isinstance(orgs, str | bytes) or not isinstance(orgs, Iterable):
            raise SettingsError(ApiPhrase.ORGS_NOT_A_LIST(value=f"{orgs!r:.60}"))
        given = [str(each).strip() for each in orgs]
        for each in given:
            if not GUID.fullmatch(each):
                raise SettingsError(ApiPhrase.ORGS_NOT_GUIDS(value=f"{each!r:.60}"))
        return cls(tuple(sorted({each.lower() for each in given})))

    @property
    def is_set(self) -> bool:
        """Whether any organisation is out of reach."""
        return self.orgs is not None

    def allows(self, org: str | None) -> bool:
        """Return whether an organisation is within the limit. None, for all of them, is not."""
        return self.orgs is None or org in self.orgs

    def checked(self, org: str, field: str) -> str:
        """Return an organisation that input names. Raises `InvalidRecordError` about `field`."""
        if not self.allows(org):
            raise InvalidRecordError(Problem(field, ApiPhrase.NOT_YOUR_ORG(org=org)))
        return org

    def each(self, org: str | None = None) -> tuple[str | None, ...]:
        """Return the values of a query's `org` that together cover one organisation, or all.

        Raises `NotFoundError` for an organisation outside the limit.
        """
        if org is None:
            return (None,) if self.orgs is None else self.orgs
        if not self.allows(org):
            raise NotFoundError(ApiPhrase.NOT_YOUR_ORG(org=org))
        return (org,)

    def one(self, org: str | None) -> str | None:
        """Return the `org` for a query that takes one, or None for all. Raises `NotFoundError`."""
        if len(found := self.each(org)) != 1:
            raise NotFoundError(ApiPhrase.NAME_YOUR_ORG())
        return found[0]

    def refuse_if_set(self) -> None:
        """Raise `ActionError` under a limit, ahead of something that concerns all organisations."""
        if self.is_set:
            raise ActionError(ApiPhrase.CONCERNS_ALL_ORGS())
