"""The lists of a house's premises, accounts and meters, in which references are looked up."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import ClassVar

from gisrelay.domain.catalogue import RecipePhrase, Text
from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.export import premises
from gisrelay.domain.links import GisNumber, Premises, Way, is_stand_in
from gisrelay.domain.numbered import (
    BLOCK,
    NON_RESIDENTIAL,
    RESIDENTIAL,
    ROOM,
    UNIQUE_NUMBER,
    UNLINKED,
    WHOLE_HOUSE,
    as_element,
    room_number,
)
from gisrelay.domain.recipes.house_list import CodedList, Designation, HouseList
from gisrelay.domain.recipes.lookup import IdLookup
from gisrelay.domain.recipes.metering import office_meters
from gisrelay.domain.recipes.metering.meter_fields import BASICS, NUMBER, described, flattened
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.recipes.spellings import caseless, flag, text
from gisrelay.domain.values import Data, repeated

_ROOT, _VERSION = "MeteringDeviceRootGUID", "MeteringDeviceVersionGUID"
_GIS_NUMBER = "MeteringDeviceGISGKHNumber"
_ACCOUNT_IDS = ("UnifiedAccountNumber", "ServiceID")
_FLATS = (RESIDENTIAL, NON_RESIDENTIAL)
_FLAT_ID, _ROOM_ID = "PremisesGUID", "LivingRoomGUID"

ACCOUNT_KINDS = (
    "isUOAccount",
    "isRSOAccount",
    "isCRAccount",
    "isRCAccount",
    "isOGVorOMSAccount",
    "isTKOAccount",
)

_PARTS = {
    **dict.fromkeys(_FLATS, (_FLAT_ID, "PremisesNum", "PremisesUniqueNumber")),
    BLOCK: ("BlockGUID", "BlockNum", "BlockUniqueNumber"),
    ROOM: (_ROOM_ID, "RoomNumber", "LivingRoomUniqueNumber"),
}
"""The fields that have a part's id, its number and its unique number, by its kind."""


class PremisesList(CodedList):
    """The flats, rooms and blocks that a house has. Each one's code is its own GUID.

    The house's own unique number is kept as an element with no GUID.
    """

    finds = Premises
    operation = "importHouseUOData"
    export = premises.FULL
    way = Way.FLAT
    fields: ClassVar = dict.fromkeys((_FLAT_ID, "PremiseGUID", "BlockGUID"))
    room_fields = (_ROOM_ID,)
    unique_fields: ClassVar = dict.fromkeys((_FLAT_ID, "PremiseGUID", _ROOM_ID))
    unique_id = UNIQUE_NUMBER
    takes_any_kind = "Accommodation"
    takes_closed = False  # an annulled flat is one that was entered by mistake

    _INSIDE = ("ApartmentHouse", "ApartmentHouseInfo", "LivingHouse", *_PARTS)

    def name(self, house: str) -> str:
        return f"of premises in house {house}"

    def query(self, house: str) -> Data:
        return {HOUSE: house}

    def elements(self, rows: Iterable[Data], kind: str = "", holder: str = "") -> Iterator[Data]:
        for row in rows:
            guid = ""
            if kind in _PARTS and _PARTS[kind][0] in row:
                guid, number, unique = (text(row.get(name, "")) for name in _PARTS[kind])
                guid, number = (
                    caseless(guid),
                    room_number(number, holder) if kind == ROOM else number,
                )
                closed = "AnnulmentReason" in row or "TerminationDate" in row
                ids = {UNIQUE_NUMBER: unique} if unique else {}
                yield {"Code": guid, "GUID": guid} | as_element(number, kind, ids, closed=closed)
            elif unique := text(row.get("HouseUniqueNumber", "")):
                ids = {UNIQUE_NUMBER: unique}
                yield {"Code": "", "GUID": ""} | as_element("", WHOLE_HOUSE, ids, closed=False)
            for name in self._INSIDE:
                yield from self.elements(repeated(row.get(name)), name, guid)

    def designation(self, content: Content) -> Designation | None:
        kind = next((n for n in (BLOCK, ROOM) if content.element.startswith(n)), None)
        kind = kind or _FLATS[content.element.startswith("Non")]
        if not (number := text(content.data.get(_PARTS[kind][1], ""))):
            return None
        if kind != ROOM:
            return Designation(number, kind)
        holders = (content.context.get(f"{n}ToUpdate", {}).get(_PARTS[n][0]) for n in _PARTS)
        holder = next(filter(None, holders), "")
        return Designation(room_number(number, UNLINKED if is_stand_in(holder) else holder), kind)

    def numbers_of(self, row: Row) -> tuple[str, str]:
        kind, holder = row.exported.get("kind"), row.exported.get("holder")
        if kind == ROOM:
            return holder.label if holder else "", row.label
        return "" if kind in ("Entrance", "Lift") else row.label, ""

    def field_for(self, kind: str, field: str) -> str:
        return {ROOM: _ROOM_ID, WHOLE_HOUSE: HOUSE}.get(
            kind, _FLAT_ID if field == _ROOM_ID else field
        )

    def not_given(self, house: str) -> Text:
        return RecipePhrase.HOUSE_NOT_GIVEN(house=house)

    def not_found(self, house: str, code: str, matches: int) -> Text:  # noqa: ARG002
        return RecipePhrase.NO_PREMISES(guid=code, house=house)


class AccountLookup(IdLookup):
    """The organisation's accounts by one of GIS's numbers. Their own numbers are not kept."""

    export = "exportAccountData"
    most = 1_000

    def __init__(self, id_name: str, length: int, *, is_shared: bool) -> None:
        self.title = f"of accounts by {id_name}"
        self.id = id_name
        self.length = length
        self.is_shared = is_shared

    def query(self, numbers: Sequence[str]) -> Data:
        return {self.id: list(numbers)}

    def elements(self, rows: Iterable[Data]) -> Iterator[Data]:
        for row in rows:
            yield _account(row) | {"Code": text(row.get(self.id, "")), "Number": ""}


class AccountList(HouseList):
    """The accounts of a house, closed ones too."""

    operation = "importAccountData"
    export = "exportAccountData"
    way = Way.ACCOUNT
    fields: ClassVar = {"AccountGUID": None, "AccountGuid": None} | {n: n for n in _ACCOUNT_IDS}
    unique_fields = fields
    unique_id = "ServiceID"
    lookups = (
        AccountLookup("ServiceID", 13, is_shared=False),
        AccountLookup("UnifiedAccountNumber", 10, is_shared=True),
    )
    is_personal = True

    def name(self, house: str) -> str:
        return f"of accounts in house {house}"

    def query(self, house: str) -> Data:
        return {HOUSE: house}

    def elements(self, rows: Iterable[Data]) -> Iterator[Data]:
        return map(_account, rows)

    def designation(self, content: Content) -> Designation | None:
        number = text(content.data.get("AccountNumber", ""))
        return Designation(number, _kind_of(content.data)) if number else None

    def natural_keys(self, number: str) -> Sequence[str]:
        return [f"{kind} {number}" for kind in ACCOUNT_KINDS]

    def not_given(self, house: str) -> Text:
        return RecipePhrase.ACCOUNTS_NOT_GIVEN(house=house)


def _account(row: Data) -> Data:
    guid, number = caseless(row["AccountGUID"]), text(row.get("AccountNumber", ""))
    ids = {name: text(row[name]) for name in _ACCOUNT_IDS if name in row}
    return {"Code": guid, "GUID": guid} | as_element(
        number, _kind_of(row), ids, closed="Closed" in row
    )


def _kind_of(account: Data) -> str:
    return next((kind for kind in ACCOUNT_KINDS if flag(str(account.get(kind, "")))), "")


class MeterList(CodedList):
    """The meters of a house, archived ones too. Each one's code is its GIS number."""

    finds = GisNumber
    operation = "importMeteringDeviceData"
    export = "exportMeteringDeviceData"
    number_field = _ROOT
    way = Way.SERIAL
    fields: ClassVar = {
        _ROOT: None,
        **dict.fromkeys((f"Linked{_VERSION}", f"Replacing{_VERSION}", _VERSION), _VERSION),
    }
    unique_fields: ClassVar = {field: name for field, name in fields.items() if name}
    unique_id = _GIS_NUMBER
    changing_id = _VERSION

    def name(self, house: str) -> str:
        return f"of meters in house {house}"

    def query(self, house: str) -> Data:
        return {HOUSE: house, "SearchArchived": "true"}

    def elements(self, rows: Iterable[Data]) -> Iterator[Data]:
        for row in rows:
            serial = text(row.get(BASICS, {}).get(NUMBER, ""))
            closed = text(row["StatusRootDoc"]) != "Active"
            ids = {_VERSION: caseless(row[_VERSION]), _GIS_NUMBER: text(row.get(_GIS_NUMBER, ""))}
            numbered = as_element(serial, "", ids, closed=closed)
            yield {"Code": ids[_GIS_NUMBER], "GUID": caseless(row[_ROOT])} | numbered

    def designation(self, content: Content) -> Designation | None:
        serial = text(flattened(described(content.data), content.house).get(NUMBER, ""))
        return Designation(serial) if serial else None

    def in_offices(self, content: Content, offices: Collection[str]) -> Content:
        return office_meters.placed(content, offices)

    def not_given(self, house: str) -> Text:
        return RecipePhrase.METERS_NOT_GIVEN(house=house)

    def not_found(self, house: str, code: str, matches: int) -> Text:
        phrase = RecipePhrase.SEVERAL_METERS if matches else RecipePhrase.NO_METER
        return phrase(house=house, number=code)
