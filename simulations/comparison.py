"""Compares what a relay reports with what a fake GIS holds. It shares no code with read-back."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from gisrelay.application.queries.reports import Outcome
from gisrelay.domain.record.events import Status
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis import FakeGis

_NUMBERS = ("LivingPersonsNumber", "TotalSquare", "ResidentialSquare", "HeatedArea", "SharePercent")


@dataclass(slots=True)
class Comparison:
    """The differences between a relay's reports and the accounts that a fake GIS holds.

    Each list holds the keys of records, or the GIS id of an account that matches no record.
    """

    held: int
    confirmed: int = 0
    lost: list[str] = field(default_factory=list)
    doubled: list[str] = field(default_factory=list)
    misreported: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)

    @property
    def agrees(self) -> bool:
        """Whether every report is true. An `unknown` status counts as true."""
        return not (self.lost or self.doubled or self.misreported)


def plain(value: object, name: str = "") -> object:
    """Return content in a form that is equal whether the host wrote it or XML carried it."""
    if isinstance(value, list | tuple):
        return plain(value[0], name) if len(value) == 1 else [plain(each, name) for each in value]
    if isinstance(value, Mapping):
        given = {key: each for key, each in value.items() if each is not None and each != []}
        ignored = ("AccountGUID", "CreationDate")
        return {key: plain(each, key) for key, each in given.items() if key not in ignored} or ""
    text = str(value).strip()
    if name in _NUMBERS:
        return Decimal(text)
    if name.lower().startswith("is"):
        return text.lower() in ("true", "1")
    return text.lower() if "guid" in name.lower() else text


def compare(
    submitted: Mapping[tuple[str, str], Data], outcomes: Iterable[Outcome], gis: FakeGis
) -> Comparison:
    """Compare the relay's outcomes with the accounts in the fake GIS.

    `submitted` is each record's latest data, by organisation and key.
    """
    held = {account.guid: account for account in gis.accounts()}
    found = Comparison(len(held))
    reported = {(outcome.org, outcome.key): outcome for outcome in outcomes}
    owners = Counter(outcome.gis_id for outcome in reported.values())
    unsettled = set()
    for (org, key), data in submitted.items():
        outcome = reported.get((org, key))
        account = held.get(outcome.gis_id or "") if outcome else None
        stored = account is not None and account.org == org and plain(account.data) == plain(data)
        if (
            outcome is None
            or (outcome.gis_id and account is None)
            or outcome.status is Status.PENDING
        ):
            found.lost.append(key)
        elif outcome.status is Status.UNKNOWN:
            found.unknown.append(key)
            unsettled.add((org, key))
        elif stored != (outcome.status is Status.ACCEPTED) or (
            stored and owners[outcome.gis_id] > 1
        ):
            found.misreported.append(key)
        else:
            found.confirmed += 1

    # An account that no outcome names must be the only copy of a record whose status is unknown.
    strays = (account for account in held.values() if not owners[account.guid])
    for account in strays:
        content = plain(account.data)
        twins = [
            name
            for name, data in submitted.items()
            if name[0] == account.org and plain(data) == content
        ]
        if awaited := next((name for name in twins if name in unsettled), None):
            unsettled.remove(awaited)
        elif twins and twins[0][1] not in found.misreported:
            found.doubled.append(twins[0][1])
        elif not twins and account.writes[-1].message_guid:
            found.misreported.append(account.guid)
    return found
