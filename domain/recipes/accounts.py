"""Personal accounts (лицевые счета)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.links import is_stand_in
from gisrelay.domain.recipes.comparing import Shape, caseless, day, flag, number, reduced, text
from gisrelay.domain.recipes.form import Part
from gisrelay.domain.recipes.recipe import Asked, Recipe
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.values import GUID, Data, repeated

_ID, _NUMBER = "AccountGUID", "AccountNumber"
_OTHER_IDS = ("UnifiedAccountNumber", "ServiceID")
_GROUNDS = ("SupplyResourceContract", "SocialHireContract", "TKOContract")
_PLACES = (HOUSE, "PremisesGUID", "LivingRoomGUID")

KINDS = (
    "isUOAccount",
    "isRSOAccount",
    "isCRAccount",
    "isRCAccount",
    "isOGVorOMSAccount",
    "isTKOAccount",
)

_REFERENCE: Shape = {"Code": text, "GUID": caseless}  # its Name is only a label

# Left out: CreationDate, which GIS ignores, and AccountReasons, which comes back in another form.
COMPARED: dict[str, Shape] = {
    **dict.fromkeys(KINDS, flag),
    "AccountNumber": text,
    "LivingPersonsNumber": number,
    "TotalSquare": number,
    "ResidentialSquare": number,
    "HeatedArea": number,
    "Closed": {"CloseReason": _REFERENCE, "CloseDate": day, "Description": text},
    "Accommodation": {**dict.fromkeys(_PLACES, caseless), "SharePercent": number},
    "PayerInfo": {
        "IsRenter": flag,
        "isAccountsDivided": flag,
        "Org": {"orgVersionGUID": caseless},
        "Ind": {
            "Surname": text,
            "FirstName": text,
            "Patronymic": text,
            "Sex": text,
            "DateOfBirth": day,
            "SNILS": text,
            "ID": {"Type": _REFERENCE, "Series": text, "Number": text, "IssueDate": day},
        },
    },
}


class Accounts(Recipe):
    """An account is known by its number and kind, among those that are not closed."""

    operation = "importAccountData"
    export = "exportAccountData"
    row_elements = ("exportAccountResult",)
    in_example = (_NUMBER, "Accommodation")
    id_field = _ID
    natural_key_field = _NUMBER
    referred_as: ClassVar = {_ID: None, "AccountGuid": None, **{name: name for name in _OTHER_IDS}}
    reads_by_house = True
    known_by = f"{_NUMBER} with its kind, such as {KINDS[0]}; or {_ID}"
    reopens = True
    replaces_whole = True

    def checked(self, content: Content) -> Content:
        places = _houses(content.data)
        implied = next(filter(None, places), None)
        if not (house := content.house or implied):
            cause = f"is required, since data.Accommodation has no {HOUSE}"
            raise InvalidRecordError(Problem(f"context.{HOUSE}", cause))
        if places and None not in places and house not in places:
            cause = f"is {house}, but data.Accommodation puts the account in {implied}"
            raise InvalidRecordError(Problem(f"context.{HOUSE}", cause))
        return replace(content, house=house)

    def personal(self, content: Content) -> set[str]:
        person = content.data.get("PayerInfo", {}).get("Ind", {})
        values = [content.data.get(_NUMBER), *person.values(), *person.get("ID", {}).values()]
        return {text(value) for value in values if isinstance(value, str)}

    def query(self, parts: Sequence[Part]) -> Data:
        return {HOUSE: parts[0].content.house}

    def ours(self, content: Content) -> Row:
        return _row(content.data)

    def theirs(self, data: Data, asked: Asked) -> Iterator[Row]:  # noqa: ARG002
        yield _row(data)


def _row(data: Data) -> Row:
    kind = next((kind for kind in KINDS if kind in data and flag(str(data[kind]))), None)
    account_number = text(str(data.get(_NUMBER, "")))
    gis_id = caseless(str(data.get(_ID)))
    # GIS ignores Accommodation in an item that closes the account.
    accommodation = [] if "Closed" in data else repeated(data.get("Accommodation"))
    return Row(
        fields=reduced({**data, "Accommodation": accommodation}, COMPARED),
        gis_id=gis_id if GUID.fullmatch(gis_id) else None,
        natural_key=f"{kind} {account_number}" if account_number else None,
        closed="Closed" in data,
        places=frozenset(
            caseless(str(place[name]))
            for place in accommodation
            for name in _PLACES
            if isinstance(place, dict) and name in place
        ),
        compared_in_full=not _has_grounds(data),
        ids={name: text(data[name]) for name in _OTHER_IDS if name in data},
    )


def _has_grounds(data: Data) -> bool:
    """Whether AccountReasons has anything that an import sets. GIS adds other entries itself."""
    reasons = data.get("AccountReasons")
    return isinstance(reasons, dict) and not reasons.keys().isdisjoint(_GROUNDS)


def _houses(data: Data) -> list[str | None]:
    """The house of each accommodation. None for premises, rooms and references: they name none."""
    houses = (place.get(HOUSE) for place in data.get("Accommodation", ()))
    return [None if is_stand_in(house) else house for house in houses]
