"""Says what people call a record by: its number, its flat and its payer's surname.

The terms are read from stored content by the schema's field names, so a rebuild needs no recipe.
"""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from gisrelay.domain.content import Content
from gisrelay.domain.links import Way, is_stand_in
from gisrelay.domain.recipes.lookalikes import folded
from gisrelay.domain.values import NUMBER_SIGN, repeated

_MAX_SPELLING = 100  # a row of PostgreSQL's index is limited in size
_IGNORED = str.maketrans("", "", f"{NUMBER_SIGN}#\x00")


class TermKind(StrEnum):
    """What a term is to its record."""

    ACCOUNT = "account"
    SERIAL = "serial"
    BILL = "bill"
    CONTRACT = "contract"
    FLAT = "flat"
    SURNAME = "surname"
    UNIFIED_ACCOUNT = "unified account"
    GIS_NUMBER = "gis number"
    PREMISES_ID = "premises id"  # leads from a flat's record to the accounts in that flat


class Term(NamedTuple):
    """One thing that a record is called by, as it was written."""

    kind: TermKind
    text: str


_SERIAL, _BASICS = "MeteringDeviceNumber", "BasicChatacteristicts"
_PLACE = "Accommodation"
_PATHS: Mapping[str, Mapping[tuple[str, ...], TermKind]] = {
    "AccountNumber": {(): TermKind.ACCOUNT},
    "PayerInfo": {("Ind", "Surname"): TermKind.SURNAME},
    _PLACE: {("PremisesGUID",): TermKind.PREMISES_ID},
    "PremisesNum": {(): TermKind.FLAT},
    "BlockNum": {(): TermKind.FLAT},
    "LoadObject": {("ApartmentNumber",): TermKind.FLAT},
    "PaymentDocumentNumber": {(): TermKind.BILL},
    "DeviceDataToCreate": {(_BASICS, _SERIAL): TermKind.SERIAL},
    "DeviceDataToUpdate": {
        ("UpdateBeforeDevicesValues", _BASICS, _SERIAL): TermKind.SERIAL,
        ("UpdateAfterDevicesValues", _SERIAL): TermKind.SERIAL,
    },
    "SupplyResourceContract": {
        ("IsContract", "ContractNumber"): TermKind.CONTRACT,
        ("IsNotContract", "ContractNumber"): TermKind.CONTRACT,
    },
}
"""For each top field of a record's data, the paths within it that lead to a term."""

_IDS = {
    "UnifiedAccountNumber": TermKind.UNIFIED_ACCOUNT,
    "MeteringDeviceGISGKHNumber": TermKind.GIS_NUMBER,
}

EXPORTED_AS: Mapping[TermKind, tuple[str, ...]] = {
    TermKind.ACCOUNT: ("AccountNumber",),
    TermKind.SERIAL: (_SERIAL,),
    TermKind.CONTRACT: ("ContractNumber",),
    TermKind.FLAT: ("PremisesNum", "BlockNum", "ApartmentNumber"),
}
"""The fields in which a term tells its record's row from the others of an export."""


def spelled(text: str) -> str:
    """Return a term or a query without its case, spaces, number sign and leading zeros."""
    return folded(text.translate(_IGNORED))[:_MAX_SPELLING]


def terms_in(submitted: Content, outgoing: Content) -> list[Term]:
    """Return the terms of one version, given as the host wrote it and as it goes to GIS."""
    flats = [
        Term(TermKind.FLAT, link.numbered.number)
        for link in submitted.links
        if link.numbered and link.numbered.way is Way.FLAT and _PLACE in link.place
    ]
    if not flats and _PATHS.keys().isdisjoint(outgoing.data):
        return []
    found = [
        Term(kind, text)
        for field, paths in _PATHS.items()
        if field in outgoing.data
        for path, kind in paths.items()
        if not (flats and kind is TermKind.PREMISES_ID)  # the flat's number finds it already
        for text in texts_at(outgoing.data[field], path)
    ]
    return [each for each in (*found, *flats) if each.text and not is_stand_in(each.text)]


def terms_among(ids: Mapping[str, str]) -> list[Term]:
    """Return the terms among the further ids that GIS gave a record."""
    return [Term(kind, ids[name]) for name, kind in _IDS.items() if name in ids]


def texts_at(value: object, path: tuple[str, ...]) -> Iterator[str]:
    """Yield each text that the path of field names leads to."""
    for each in repeated(value):
        if path and isinstance(each, dict):
            yield from texts_at(each.get(path[0]), path[1:])
        elif not path and isinstance(each, str):
            yield each.strip()
