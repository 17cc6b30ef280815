"""The accounts that the fake GIS holds, with every write that it ever applied."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element
from gisrelay.domain.values import Data

_NOT_STORED = ("TransportGUID", "AccountGUID", "CreationDate")


@dataclass(frozen=True, slots=True)
class Write:
    """One item applied to one account. A write through the portal has no GUIDs."""

    account: str
    at: float
    message_guid: str | None
    transport_guid: str | None
    element: Element
    houses: frozenset[str]
    data: Data


@dataclass(slots=True)
class Account:
    """An account and its past."""

    guid: str
    org: str
    serial: int
    writes: list[Write] = field(default_factory=list)

    @property
    def data(self) -> Data:
        """What it holds now."""
        return self.writes[-1].data

    @property
    def number(self) -> str | None:
        """The organisation's own number for it."""
        return self.data.get("AccountNumber")


class Register:
    """Like GIS, it does not notice that two accounts have one number."""

    def __init__(self) -> None:
        self.accounts: dict[str, Account] = {}
        self.writes: list[Write] = []
        self.house_of: dict[str, str] = {}  # of premises and rooms
        self._reserved: set[tuple[str, str]] = set()
        self._ever_in: dict[tuple[str, str], dict[str, Account]] = defaultdict(dict)

    def houses(self, item: Element) -> frozenset[str]:
        """The houses that an item's accommodations lie in."""
        places = [(place[0].text or "").lower() for place in item.iterfind("{*}Accommodation")]
        return frozenset(self.house_of.get(place, place) for place in places)

    def reserve(self, org: str, guid: str) -> None:
        """Let the first item that names this id create the account, as if it had been there."""
        self._reserved.add((org, guid))

    def store(
        self, org: str, item: Element, *, new_guid: str, at: float, message_guid: str | None
    ) -> Account | None:
        """Create or update an account. None if the item names one that does not exist."""
        named = (item.findtext("{*}AccountGUID") or "").lower()
        guid = named or new_guid
        if guid not in self.accounts and (not named or (org, named) in self._reserved):
            self.accounts[guid] = Account(guid, org, len(self.accounts) + 1)
        account = self.accounts.get(guid)
        if account is None or account.org != org:
            return None

        kept = deepcopy(item)
        for child in list(kept):
            if xml.name(child) in _NOT_STORED:
                kept.remove(child)
        closing = account.writes and item.find("{*}Closed") is not None
        houses = account.writes[-1].houses if closing else self.houses(item)
        transport_guid = item.findtext("{*}TransportGUID") if message_guid else None
        write = Write(
            account.guid, at, message_guid, transport_guid, kept, houses, xml.content(kept)
        )
        account.writes.append(write)
        self.writes.append(write)
        for house in houses:
            self._ever_in[org, house][account.guid] = account
        return account

    def as_of(self, org: str, house: str, moment: float) -> list[tuple[Account, Write]]:
        """The house's accounts as they stood at that moment."""
        found = []
        for account in self._ever_in[org, house].values():
            write = next((each for each in reversed(account.writes) if each.at <= moment), None)
            if write and house in write.houses:
                found.append((account, write))
        return found
