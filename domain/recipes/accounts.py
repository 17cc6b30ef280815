"""Personal accounts (лицевые счета)."""

from gisrelay.domain.errors import InvalidRecordError, Problem, suggest
from gisrelay.domain.recipes.comparing import (
    Shape,
    caseless,
    day,
    flag,
    number,
    repeated,
    text,
    view,
)
from gisrelay.domain.recipes.recipe import Identity, Recipe, Row
from gisrelay.domain.values import GUID, Content, Data, guid

HOUSE = "FIASHouseGuid"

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
COMPARED: Shape = {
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
    item_element = "Account"
    row_element = "exportAccountResult"
    id_field = "AccountGUID"
    natural_key_field = "AccountNumber"

    def context(self, data: Data, given: Data) -> Data:
        for name in given:
            if name != HOUSE:
                cause = f"unknown field; {suggest(str(name), [HOUSE])}"
                raise InvalidRecordError(Problem(f"context.{name}", cause))

        places = _houses(data)
        implied = next((place for place in places if place), None)
        if not (given.get(HOUSE) or implied):
            cause = f"is required, since data.Accommodation has no {HOUSE}"
            raise InvalidRecordError(Problem(f"context.{HOUSE}", cause))
        house = guid(given.get(HOUSE) or implied, f"context.{HOUSE}")
        if places and None not in places and house not in places:
            cause = f"is {house}, but data.Accommodation puts the account in {implied}"
            raise InvalidRecordError(Problem(f"context.{HOUSE}", cause))
        return {HOUSE: house}

    def house(self, content: Content) -> str:
        return str(content.context[HOUSE])

    def query(self, house: str) -> Data:
        return {HOUSE: house}

    def identity(self, data: Data) -> Identity:
        kind = next((kind for kind in KINDS if kind in data and flag(str(data[kind]))), None)
        account_number = text(str(data.get("AccountNumber", "")))
        gis_id = caseless(str(data.get(self.id_field)))
        return Identity(
            gis_id=gis_id if GUID.fullmatch(gis_id) else None,
            natural_key=f"{kind} {account_number}" if account_number else None,
            closed="Closed" in data,
        )

    def personal(self, data: Data) -> set[str]:
        person = data.get("PayerInfo", {}).get("Ind", {})
        values = [data.get("AccountNumber"), *person.values(), *person.get("ID", {}).values()]
        return {text(value) for value in values if isinstance(value, str)}

    def row(self, data: Data) -> Row:
        identity = self.identity(data)
        # GIS ignores Accommodation in an item that closes the account.
        accommodation = [] if identity.closed else repeated(data.get("Accommodation"))
        return Row(
            identity.gis_id,
            identity.natural_key,
            identity.closed,
            view=view({**data, "Accommodation": accommodation}, COMPARED),
            compared_in_full=not _has_grounds(data),
            places=frozenset(
                caseless(str(place[name]))
                for place in accommodation
                for name in _PLACES
                if isinstance(place, dict) and name in place
            ),
        )


def _has_grounds(data: Data) -> bool:
    """Whether AccountReasons has anything that an import sets. GIS adds other entries itself."""
    reasons = data.get("AccountReasons")
    return isinstance(reasons, dict) and not reasons.keys().isdisjoint(_GROUNDS)


def _houses(data: Data) -> list[str | None]:
    """The house of each accommodation; None for premises and rooms, which do not name theirs."""
    places = repeated(data.get("Accommodation"))
    return [place.get(HOUSE) for place in places if isinstance(place, dict)]
