"""The lists of a house's premises, accounts and meters, in which references are looked up."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from gisrelay.domain.catalogue import RecipePhrase, Text
from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.export import premises
from gisrelay.domain.links import GisNumber, Premises, Way
from gisrelay.domain.numbered import as_element
from gisrelay.domain.recipes.house_list import CodedList, Designation, HouseList
from gisrelay.domain.recipes.metering.meter_fields import BASICS, NUMBER, described, flattened
from gisrelay.domain.recipes.spellings import caseless, flag, text
from gisrelay.domain.values import Data, repeated

_ROOT, _VERSION = "MeteringDeviceRootGUID", "MeteringDeviceVersionGUID"
_GIS_NUMBER = "MeteringDeviceGISGKHNumber"
_ACCOUNT_IDS = ("UnifiedAccountNumber", "ServiceID")
_FLATS = ("ResidentialPremises", "NonResidentialPremises")


class PremisesList(CodedList):
    """The flats, rooms and blocks that a house has. Each one's code is its own GUID."""

    finds = Premises
    operation = "importHouseUOData"
    export = premises.FULL
    way = Way.FLAT
    fields: ClassVar = {"PremisesGUID": None, "PremiseGUID": None}
    takes_closed = False  # an annulled flat is one that was entered by mistake

    _IDS = ("PremisesGUID", "BlockGUID", "LivingRoomGUID")
    _INSIDE = (
        "ApartmentHouse",
        "ApartmentHouseInfo",
        "LivingHouse",
        *_FLATS,
        "Block",
        "LivingRoom",
    )

    def name(self, house: str) -> str:
        return f"of premises in house {house}"

    def query(self, house: str) -> Data:
        return {HOUSE: house}

    def elements(self, rows: Iterable[Data], kind: str = "") -> Iterator[Data]:
        for row in rows:
            numbered: Data = {}
            if kind in _FLATS:
                closed = "AnnulmentReason" in row or "TerminationDate" in row
                numbered = as_element(text(row.get("PremisesNum", "")), kind, {}, closed=closed)
            for guid in (caseless(row[name]) for name in self._IDS if name in row):
                yield {"Code": guid, "GUID": guid} | numbered
            for name in self._INSIDE:
                yield from self.elements(repeated(row.get(name)), name)

    def designation(self, content: Content) -> Designation | None:
        number = text(content.data.get("PremisesNum", ""))
        return Designation(number, _FLATS[content.element.startswith("Non")]) if number else None

    def not_given(self, house: str) -> Text:
        return RecipePhrase.HOUSE_NOT_GIVEN(house=house)

    def not_found(self, house: str, code: str, matches: int) -> Text:  # noqa: ARG002
        return RecipePhrase.NO_PREMISES(guid=code, house=house)


class AccountList(HouseList):
    """The accounts of a house, closed ones too. `kinds` are the flags that tell their kinds."""

    operation = "importAccountData"
    export = "exportAccountData"
    way = Way.ACCOUNT
    fields: ClassVar = {"AccountGUID": None, "AccountGuid": None} | {n: n for n in _ACCOUNT_IDS}
    is_personal = True

    def __init__(self, kinds: Sequence[str]) -> None:
        self._kinds = kinds

    def name(self, house: str) -> str:
        return f"of accounts in house {house}"

    def query(self, house: str) -> Data:
        return {HOUSE: house}

    def elements(self, rows: Iterable[Data]) -> Iterator[Data]:
        for row in rows:
            guid, number = caseless(row["AccountGUID"]), text(row.get("AccountNumber", ""))
            ids = {name: text(row[name]) for name in _ACCOUNT_IDS if name in row}
            numbered = as_element(number, self._kind(row), ids, closed="Closed" in row)
            yield {"Code": guid, "GUID": guid} | numbered

    def designation(self, content: Content) -> Designation | None:
        number = text(content.data.get("AccountNumber", ""))
        return Designation(number, self._kind(content.data)) if number else None

    def natural_keys(self, number: str) -> Sequence[str]:
        return [f"{kind} {number}" for kind in self._kinds]

    def not_given(self, house: str) -> Text:
        return RecipePhrase.ACCOUNTS_NOT_GIVEN(house=house)

    def _kind(self, data: Data) -> str:
        return next((kind for kind in self._kinds if flag(str(data.get(kind, "")))), "")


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
    changing_id = _VERSION

    def name(self, house: str) -> str:
        return f"of meters in house {house}"

    def query(self, house: str) -> Data:
        return {HOUSE: house, "SearchArchived": "true"}

    def elements(self, rows: Iterable[Data]) -> Iterator[Data]:
        for row in rows:
            serial = text(row.get(BASICS, {}).get(NUMBER, ""))
            closed = text(row["StatusRootDoc"]) != "Active"
            numbered = as_element(serial, "", {_VERSION: caseless(row[_VERSION])}, closed=closed)
            yield {"Code": text(row.get(_GIS_NUMBER, "")), "GUID": caseless(row[_ROOT])} | numbered

    def designation(self, content: Content) -> Designation | None:
        serial = text(flattened(described(content.data), content.house).get(NUMBER, ""))
        return Designation(serial) if serial else None

    def not_given(self, house: str) -> Text:
        return RecipePhrase.METERS_NOT_GIVEN(house=house)

    def not_found(self, house: str, code: str, matches: int) -> Text:
        phrase = RecipePhrase.SEVERAL_METERS if matches else RecipePhrase.NO_METER
        return phrase(house=house, number=code)
