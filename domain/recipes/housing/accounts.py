"""The recipe for personal accounts (лицевые счета)."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from gisrelay.domain.catalogue import RecipePhrase, Text
from gisrelay.domain.content import HOUSE, Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.links import Way, is_stand_in
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.housing import payers
from gisrelay.domain.recipes.housing.built_in_lists import ACCOUNT_KINDS, AccountList
from gisrelay.domain.recipes.pulling import PulledRecord, Surroundings, as_written
from gisrelay.domain.recipes.recipe import Asked, Recipe
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.recipes.spellings import (
    CODED,
    Shape,
    caseless,
    day,
    flag,
    number,
    reduced,
    text,
)
from gisrelay.domain.values import GUID, Data, repeated

_ID, _NUMBER = "AccountGUID", "AccountNumber"
_OTHER_IDS = ("UnifiedAccountNumber", "ServiceID")
_GROUNDS = ("SupplyResourceContract", "SocialHireContract", "TKOContract")
_PAYER, _WHERE, _SHARE = "PayerInfo", "Accommodation", "SharePercent"
_PLACES = (HOUSE, "PremisesGUID", "LivingRoomGUID")

KINDS = ACCOUNT_KINDS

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
    referred_as = AccountList.fields
    house_list = AccountList()
    reads_by_house = True
    known_by = f"{_NUMBER} with its kind, such as {KINDS[0]}; or {_ID}"
    reopens = True
    replaces_whole = True
    can_clear = True
    places_are_premises = True

    def checked(self, content: Content) -> Content:
        places = _houses(content.data)
        implied = next(filter(None, places), None)
        if not (house := content.house or implied):
            cause = RecipePhrase.ACCOUNT_NEEDS_HOUSE()
            raise InvalidRecordError(Problem(f"context.{HOUSE}", cause))
        if places and None not in places and house not in places:
            cause = RecipePhrase.ACCOUNT_ELSEWHERE(house=house, other=str(implied))
            raise InvalidRecordError(Problem(f"context.{HOUSE}", cause))
        return replace(content, data=content.data | {_PAYER: _payer(content.data)}, house=house)

    def paths(self, content: Content) -> set[str]:
        """Leave the premises out: an account must lie somewhere, so they are never cleared."""
        return super().paths(content) - {f"{_WHERE}.{name}" for name in _PLACES}

    def still_ours(self, sent: Content, theirs: Row) -> set[str]:
        """Leave out the payer and the shares, if GIS now has another payer or other premises."""
        others = [_PAYER] if payers.names_another(_payer(sent.data), _payer(theirs.data)) else []
        named = _places(sent.data)
        others += [_WHERE] if named and not _places(theirs.data) <= named else []
        return {path for path in self.paths(sent) if not merging.lies_in(path, others)}

    def refusal(self, content: Content, theirs: Row) -> Text | None:
        reopens = any(path.partition(".")[0] == "Closed" for path in content.cleared)
        stays_closed = theirs.closed and not reopens and "Closed" not in content.data
        if stays_closed and not _places(content.data) <= _places(theirs.data):
            return RecipePhrase.ACCOUNT_CLOSED()
        return None

    def completed(self, content: Content, theirs: Row) -> Content:
        given, cleared = content.data, content.cleared
        if merging.lies_in("Closed.CloseDate", cleared):
            cleared = (*cleared, "Closed")
        kept = merging.without(theirs.data, [*cleared, *KINDS])
        data = merging.overlaid(given, kept)
        data[_PAYER] = payers.completed(_payer(given), _payer(theirs.data), cleared)
        if "Closed" in given and not _is_same_closing(given, kept):
            data["Closed"] = given["Closed"]
        if "AccountReasons" in given:  # a contract is named in one of two ways, never in both
            data["AccountReasons"] = kept.get("AccountReasons", {}) | given["AccountReasons"]
        if places := _accommodation(given.get(_WHERE, []), kept.get(_WHERE, [])):
            data[_WHERE] = places
        return replace(content, data=data)

    def loses(self, content: Content, theirs: Row) -> Collection[str]:
        return payers.withheld(_payer(content.data), _payer(theirs.data), content.cleared)

    def item(self, part: Part) -> Data:
        # Older schemas want premises even in an item that closes the account.
        return {_WHERE: [{HOUSE: part.content.house}]} | super().item(
            replace(part, content=_housed(part.content))
        )

    def personal(self, content: Content) -> set[str]:
        person = content.data.get("PayerInfo", {}).get("Ind", {})
        values = [content.data.get(_NUMBER), *person.values(), *person.get("ID", {}).values()]
        return {text(value) for value in values if isinstance(value, str)}

    def query(self, parts: Sequence[Part]) -> Data:
        return {HOUSE: parts[0].content.house}

    def wider_query(self, parts: Sequence[Part]) -> Data | None:
        """Ask by id, since an account that has moved is in another house's export."""
        ids = sorted({part.gis_id for part in parts if part.gis_id})
        return {_ID: ids} if ids else None

    def ours(self, content: Content) -> Row:
        return _row(_housed(content).data)

    def theirs(self, data: Data, asked: Asked) -> Iterator[Row]:  # noqa: ARG002
        imported = _as_imported(data)
        hidden = payers.withheld({}, _payer(imported), ())
        yield replace(_row(data), data=imported, hidden=tuple(hidden))

    def as_record(self, theirs: Row, around: Surroundings) -> PulledRecord:
        """Leave out a payer that GIS shows only in part, so that an edit asks before losing it."""
        data = as_written(merging.without(theirs.data, theirs.hidden))
        for place in data.get(_WHERE, ()):
            if flat := place.get("PremisesGUID"):
                place["PremisesGUID"] = around.reference(Way.FLAT, flat)
        kind = next((each for each in KINDS if each in data), "")
        with_kind = f"{theirs.label} {kind.removeprefix('is').removesuffix('Account')}"
        keys = [theirs.label, with_kind, around.in_house(with_kind)]
        return PulledRecord(keys if theirs.label else [], data)


def _payer(data: Data) -> Data:
    payer: Data = data.get(_PAYER) or {}
    return payer


def _housed(content: Content) -> Content:
    """Return the content with the whole house as the premises of an open account that has none."""
    places = content.data.get(_WHERE, [] if "Closed" in content.data else [{}])
    if all(place.keys() & _PLACES for place in places):
        return content
    housed = [
        place if place.keys() & _PLACES else {HOUSE: content.house} | place for place in places
    ]
    return replace(content, data=content.data | {_WHERE: housed})


def _accommodation(given: list[Data], held: list[Data]) -> list[Data]:
    """Return the given premises with the shares that GIS has, or GIS's with the given share."""
    if len(given) <= 1 and not any(place.keys() & _PLACES for place in given):
        return [place | (given[0] if given else {}) for place in held] or given
    shares = {_place(each): {_SHARE: each[_SHARE]} for each in held if _SHARE in each}
    return [shares.get(_place(each), {}) | each for each in given]


def _places(data: Data) -> set[str]:
    return set(filter(None, map(_place, data.get(_WHERE, []))))


def _place(accommodation: Data) -> str:
    return next((caseless(accommodation[name]) for name in _PLACES if name in accommodation), "")


def _is_same_closing(given: Data, held: Data) -> bool:
    shape: dict[str, Shape] = {"Closed": {"CloseReason": CODED, "CloseDate": day}}
    return reduced(given, shape) == reduced(held, shape)


def _as_imported(exported: Data) -> Data:
    """Return what an import must carry for GIS to go on holding an exported account."""
    data = _importable(exported, COMPARED)
    if grounds := _grounds(exported):
        data["AccountReasons"] = grounds
    return data


def _importable(exported: Data, shape: Mapping[str, Shape]) -> Data:
    """Return the fields that the shape names. An empty object stays, to show what is withheld."""
    data: Data = {}
    for name, inner in shape.items():
        values = [
            (day(each) if inner is day else each)
            if callable(inner)
            else _importable(each if isinstance(each, dict) else {}, inner)
            for each in repeated(exported.get(name))
            if not callable(inner) or inner(each)
        ]
        if values:
            data[name] = values if name == _WHERE else values[0]
    return data


def _row(data: Data) -> Row:
    kind = next((kind for kind in KINDS if kind in data and flag(str(data[kind]))), None)
    account_number = text(str(data.get(_NUMBER, "")))
    gis_id = caseless(str(data.get(_ID)))
    # GIS ignores Accommodation in an item that closes the account.
    accommodation = [] if "Closed" in data else repeated(data.get("Accommodation"))
    grounds = _grounds(data)
    return Row(
        fields=reduced({**data, "Accommodation": accommodation}, COMPARED),
        gis_id=gis_id if GUID.fullmatch(gis_id) else None,
        natural_key=f"{kind} {account_number}" if account_number else None,
        label=account_number,
        closed="Closed" in data,
        places=frozenset(
            caseless(str(place[name]))
            for place in accommodation
            for name in _PLACES
            if isinstance(place, dict) and name in place
        ),
        compared_in_full=not grounds,
        traces=frozenset(grounds),
        ids={name: text(data[name]) for name in _OTHER_IDS if name in data},
    )


def _grounds(data: Data) -> Data:
    """Return the entries of AccountReasons that an import sets. GIS adds others itself."""
    if not isinstance(reasons := data.get("AccountReasons"), dict):
        return {}
    return {name: reasons[name] for name in _GROUNDS if name in reasons}


def _houses(data: Data) -> list[str | None]:
    """Return each accommodation's house, or None where it names premises, a room or a reference."""
    houses = (place.get(HOUSE) for place in data.get("Accommodation", ()))
    return [None if is_stand_in(house) else house for house in houses]
