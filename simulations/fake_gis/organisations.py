"""What the fake knows of organisations: their names, rights, contracts and houses' addresses."""

import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

MANAGER, SUPPLIER = "1", "2"
"""Codes of book 20, the roles of organisations."""

_LONG_AGO = "2016-01-01"


def derived_guid(*parts: object) -> str:
    """Return a GUID that depends only on the parts, so that it changes no seed's faults."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, "/".join(map(str, parts))))


@dataclass(slots=True)
class Company:
    """An entry of the registry. A sole trader's `name` is a surname, a name and a patronymic.

    A branch has its `head`, and that one's `ogrn`. A foreign company's branch has its НЗА there.
    """

    guid: str
    name: str
    full_name: str
    ogrn: str
    roles: tuple[str, ...]
    is_trader: bool
    kpp: str = ""
    head: str | None = None
    has_account: bool = True  # without one, it has no orgPPAGUID

    @property
    def version(self) -> str:
        """The orgVersionGUID, which changes with the name."""
        return derived_guid("version", self.guid, self.name)


@dataclass(slots=True)
class Delegation:
    """An organisation's grant of rights to our information system."""

    org: str
    status: str
    start: str
    end: str | None


@dataclass(slots=True)
class Contract:
    """One version of a management contract, a charter or a supply contract.

    `excluded` has the day on which a house was taken out of it, and `house_statuses` the status of
    a house that is not approved. A supply contract's `buyer` is shown it too.
    """

    org: str
    kind: str
    houses: list[str]
    root: str
    status: str
    start: str = _LONG_AGO
    end: str | None = None
    terminated: str | None = None
    excluded: Mapping[str, str] = field(default_factory=dict)
    house_statuses: Mapping[str, str] = field(default_factory=dict)
    buyer: str | None = None
    version: str | None = None


class Organisations:
    """The registry of one fake, which starts empty. `addresses` maps FIAS GUIDs to addresses."""

    def __init__(self) -> None:
        self.companies: dict[str, Company] = {}
        self.delegations: list[Delegation] = []
        self.contracts: list[Contract] = []
        self.addresses: dict[str, str] = {}

    def register(
        self,
        org: str,
        name: str,
        *,
        full_name: str | None = None,
        roles: Iterable[str] = (MANAGER,),
        trader: bool = False,
    ) -> Company:
        """Put an organisation into the registry, or rename it, and return its entry."""
        known = self.companies.get(org.lower())
        number = len(self.companies) + 1
        ogrn = known.ogrn if known else f"3{number:014}" if trader else f"1{number:012}"
        company = Company(org.lower(), name, full_name or name, ogrn, tuple(roles), trader)
        self.companies[company.guid] = company
        return company

    def delegate(
        self, org: str, *, status: str = "Accepted", start: str = _LONG_AGO, end: str | None = None
    ) -> None:
        """Let an organisation give us its rights, or show that it once did."""
        self.delegations.append(Delegation(org.lower(), status, start, end))

    def manage(self, org: str, houses: Iterable[str], *, charter: bool = False) -> Contract:
        """Add a management contract or a charter in force. Change the result to make it differ."""
        return self._add(org, "Charter" if charter else "Contract", houses, "Approved")

    def supply(self, org: str, houses: Iterable[str]) -> Contract:
        """Add a supply contract in force. Change the result to make it differ."""
        return self._add(org, "Supply", houses, "Posted")

    def put(self, contract: Contract) -> None:
        """Add a contract that an import has stored, in place of its earlier version."""
        roots = [each.root for each in self.contracts]
        place = roots.index(contract.root) if contract.root in roots else len(roots)
        self.contracts[place : place + 1] = [contract]

    def is_supplier(self, org: str) -> bool:
        """Return whether the organisation has that role in the registry, or a supply contract."""
        has_role = org in self.companies and SUPPLIER in self.companies[org].roles
        return has_role or any((n.org, n.kind) == (org, "Supply") for n in self.contracts)

    def _add(self, org: str, kind: str, houses: Iterable[str], status: str) -> Contract:
        root = derived_guid("contract", len(self.contracts))
        self.contracts.append(Contract(org.lower(), kind, list(houses), root, status))
        return self.contracts[-1]
