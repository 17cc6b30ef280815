"""Attached files: how a record names one, and which of GIS's stores takes it."""

from dataclasses import dataclass

PART_BYTES = 5 * 2**20
"""The most bytes that one call to the file store carries."""

STORES = {
    "appeals": "appeals",
    "bills": "bills",
    "capital-repair": "capitalrepairprograms",
    "debt-requests": "debtreq",
    "house-management": "homemanagement",
    "infrastructure": "rki",
    "inspection": "inspection",
    "licenses": "licenses",
    "msp": "msp",
    "nsi": "nsi",
}
"""Each service's file store. The schemas do not name them; other clients use these."""

STORES_BY_OPERATION = {
    "importCharterData": "agreements",
    "importContractData": "agreements",
    "importNotificationData": "informing",
    "importVotingProtocol": "voting",
}


@dataclass(frozen=True, slots=True)
class File:
    """An attached file's name, GOST hash and store, which together tell it from any other."""

    name: str
    digest: str
    store: str


def store_of(service: str, operation: str) -> str | None:
    """Return the store that an operation's files go to, unless a record names another."""
    return STORES_BY_OPERATION.get(operation) or STORES.get(service)
