"""Builds the parts of a meter from its rows: where it stands, what it measures, and its links."""

import re
from collections.abc import Iterator, Sequence

from gisrelay.domain.catalogue import HousingPhrase, SheetPhrase
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.recipes.metering.meter_fields import (
    COLLECTIVE,
    ELECTRIC,
    ENERGY,
    IN_AN_OFFICE,
    LINKED,
    NOT_LINKED,
    ONE_RATE,
    PLACE_OF,
    RATIO,
    SENSORS,
    TARIFFS,
    VOLUMES,
)
from gisrelay.domain.values import Data, repeated
from gisrelay.sheets.building import (
    from_lines,
    leaves,
    one_of,
    picked,
    reference,
    refuse_all_but,
    require,
    unique,
)
from gisrelay.sheets.columns import CLEAR, Values
from gisrelay.sheets.kinds.meter_columns import (
    ACCOUNTS,
    ANY_ACCOUNT,
    FLAT,
    FLATS,
    INDIVIDUAL,
    IS_LINKED,
    IS_VOLUME,
    KIND,
    KINDS,
    LINK_PLACE,
    LINKS,
    MAY_BE_OF_A_HOUSE,
    OF_A_HOUSE,
    OF_A_ROOM,
    OTHER_FLAT,
    PREMISES_KIND,
    RESOURCE,
    ROOM,
    ROOMS,
    TARIFF_COUNT,
)

_PREMISE, _ROOM, _ACCOUNT, _LINK = FLATS[-1], ROOMS[-1], ACCOUNTS[-1], LINKS[-1]
_NON_RESIDENTIAL = "non-residential"
_RESOURCES_BOOK = 2
_OF_A_DIAL = (RESOURCE, *TARIFFS, TARIFF_COUNT, RATIO, "Unit")
_GIS_ACCOUNT = re.compile(r"[0-9]{2}[^\W\d]{2}[0-9]{6}(-[0-9]{2})?")  # an ЕЛС or a ServiceID
_OF_ACCOUNTS = (*ACCOUNTS, ANY_ACCOUNT)
_OF_A_FLAT = (*FLATS, OTHER_FLAT, PREMISES_KIND, *_OF_ACCOUNTS)
_OF_A_KIND = {
    COLLECTIVE: tuple(SENSORS),
    OF_A_HOUSE: _OF_ACCOUNTS,
    OF_A_ROOM: (*FLATS, PREMISES_KIND, *ROOMS, *_OF_ACCOUNTS),
}


def place_of(values: Values, lines: Sequence[Values]) -> Data:
    """Return the element that says what kind of meter it is, where it stands, and for whom."""
    cells = values | {field: value for line in lines for field, value in line.items()}
    kind = _kind(cells)
    of_any = (*_OF_A_FLAT, *ROOMS, *SENSORS)
    refuse_all_but(cells, of_any, _OF_A_KIND.get(kind, _OF_A_FLAT), KINDS.spellings[kind])
    if kind == COLLECTIVE:
        return {kind: picked(values, *SENSORS)}

    device: Data = {}
    if kind == OF_A_ROOM:
        device[_ROOM] = _listed(lines, ROOMS, values)
    elif kind != OF_A_HOUSE:
        require(values, named := one_of(values, *FLATS) or FLAT)
        own = _flat(values[FLAT], values) if named == FLAT else reference(values, named)[_PREMISE]
        others = (_flat(line[OTHER_FLAT], values) for line in lines if OTHER_FLAT in line)
        device[_PREMISE] = unique([own, *others])
    device[_ACCOUNT] = _listed(lines, _OF_ACCOUNTS, values)
    is_in_an_office = kind == INDIVIDUAL and values.get(PREMISES_KIND) == _NON_RESIDENTIAL
    return {IN_AN_OFFICE if is_in_an_office else kind: device}


def dials_of(values: Values, lines: Sequence[Values]) -> Data:
    """Return what the meter measures, with the base values. A resource may fill several rows."""
    dials: dict[str, Values] = {}

    def merge(line: Values) -> Data:
        require(line, RESOURCE)
        dial = dials.setdefault(line[RESOURCE], line)
        for field in line.keys() & set(_OF_A_DIAL):
            if dial.setdefault(field, line[field]) != line[field]:
                raise InvalidRecordError(Problem(field, SheetPhrase.TWO_VALUES()))
        return {}

    from_lines((each for each in lines if picked(each, *_OF_A_DIAL)), merge)
    if not dials:
        require({}, RESOURCE)
    if IS_VOLUME in values:
        return {VOLUMES: from_lines(dials.values(), _volume)}
    if ENERGY not in dials:
        return {ONE_RATE: from_lines(dials.values(), _one_rate)}
    if len(dials) > 1:
        raise InvalidRecordError(Problem(RESOURCE, HousingPhrase.ELECTRICITY_ALONE()))
    return {ELECTRIC: from_lines(dials.values(), _electric)[0]}


def links_of(values: Values, lines: Sequence[Values]) -> Data:
    """Return the meter's links to others, or nothing if the rows do not say."""
    given = [*picked(values, LINK_PLACE), *(n for line in lines for n in picked(line, *LINKS))]
    if values.get(IS_LINKED) == "false":
        if given:
            raise InvalidRecordError(Problem(given[0], HousingPhrase.LINKS_CONTRADICT()))
        return {NOT_LINKED: "true"}
    if not (given or IS_LINKED in values):
        return {}
    require(values, LINK_PLACE)
    others = {_LINK: _listed(lines, LINKS, values)} if given[1:] else {}
    return {LINKED: picked(values, LINK_PLACE) | others}


def rows_of(meter: Data, kind: str, device: Data) -> list[dict[str, object]]:
    """Return what the rows say of a meter's parts: the reverse of the three functions above."""
    own: dict[str, object] = {KIND: INDIVIDUAL if kind == IN_AN_OFFICE else kind}
    own |= {PREMISES_KIND: _NON_RESIDENTIAL} if kind == IN_AN_OFFICE else {}
    own |= {IS_LINKED: "false"} if NOT_LINKED in meter else {}
    own |= {LINK_PLACE: meter[LINKED].get(LINK_PLACE)} if LINKED in meter else {}
    own |= {name: device[name] for name in SENSORS if name in device}
    flats, rooms = (list(_each(device, field)) for field in (_PREMISE, _ROOM))
    for named in (*flats[:1], *rooms):
        if (word := named.pop("kind", "residential")) != "residential":
            own[PREMISES_KIND] = word
        if number := named.pop(f"{_ROOM}:flat", None):
            own[FLAT] = number
    own |= flats[0] if flats else {}
    columns = (
        [{OTHER_FLAT: each.get(FLAT)} for each in flats[1:]],
        [{ROOM: each["room"]} if "room" in each else each for each in rooms],
        list(_each(device, _ACCOUNT)),
        list(_each(meter.get(LINKED, {}), _LINK)),
        [
            {RESOURCE: ENERGY, TARIFFS[0]: dial.get("MeteringValue")} | leaves(dial)
            for name in (ONE_RATE, ELECTRIC, VOLUMES)
            for dial in repeated(meter.get(name))
        ],
    )
    rows = [dict(own) for _ in range(max(1, *map(len, columns)))]
    for column in columns:
        for row, line in zip(rows, column, strict=False):
            row.update(line)
    return rows


def device_of(basics: Data) -> tuple[str, Data]:
    """Return the kind of a meter, with the fields that go with that kind."""
    return next(((kind, basics[kind] or {}) for kind in PLACE_OF if kind in basics), ("", {}))


def _kind(cells: Values) -> str:
    """Return the kind that the cells give or show. One that lost its flat is not the house's."""
    has_flat = bool(picked(cells, *FLATS))
    if cells.get(KIND) == INDIVIDUAL and MAY_BE_OF_A_HOUSE in cells and not has_flat:
        return OF_A_HOUSE
    if KIND not in cells and picked(cells, *ROOMS):
        return OF_A_ROOM
    if KIND not in cells and (has_flat or picked(cells, *_OF_ACCOUNTS)):
        return INDIVIDUAL
    require(cells, KIND)
    return cells[KIND]


def _flat(number: str, values: Values) -> Data:
    return {"flat": number, "kind": values.get(PREMISES_KIND, "residential")}


def _listed(lines: Sequence[Values], fields: Sequence[str], values: Values) -> list[object]:
    """Return the references that the lines give in any of those columns. There must be one."""

    def named(line: Values) -> Data:
        field = one_of(line, *fields)
        if field == ANY_ACCOUNT:
            way = "number" if _GIS_ACCOUNT.fullmatch(line[field]) else "account"
            return {field: {way: line[field]}}
        if field == ROOM:
            require(values, *[FLAT] * bool(picked(values, *FLATS)))
            flat = {"flat": values[FLAT]} if FLAT in values else {}
            return {field: flat | {"room": line[ROOM]}}
        return reference(line, str(field))

    found = from_lines((each for each in lines if picked(each, *fields)), named)
    if not found:
        require({}, fields[0])
    return unique([value for each in found for value in each.values()])


def _each(part: Data, field: str) -> Iterator[dict[str, object]]:
    return (leaves({field: each}) for each in repeated(part.get(field)))


def _electric(line: Values) -> Data:
    count = int(line.get(TARIFF_COUNT, 0))
    is_used = line.get(TARIFFS[2], CLEAR) != CLEAR and not count
    require(line, *TARIFFS[: 3 if is_used else count])
    return _tariffs(line, count or len(TARIFFS)) | picked(line, RATIO, "Unit")


def _one_rate(line: Values) -> Data:
    _refuse_electric(line)
    value = {"MeteringValue": line[TARIFFS[0]]} if _tariffs(line, 1) else {}
    return _resource(line) | value | picked(line, "Unit")


def _volume(line: Values) -> Data:
    if given := picked(line, *TARIFFS):
        raise InvalidRecordError(Problem(min(given), HousingPhrase.NOT_WITH_VOLUMES()))
    if line[RESOURCE] == ENERGY:
        return _resource(line) | picked(line, "Unit", TARIFF_COUNT, RATIO)
    _refuse_electric(line)
    return _resource(line) | picked(line, "Unit")


def _tariffs(line: Values, count: int) -> Data:
    """Return the base values of that many tariffs. Programs write 0 for those that it lacks."""
    if extra := [each for each in TARIFFS[count:] if line.get(each, "0") not in ("0", CLEAR)]:
        raise InvalidRecordError(Problem(extra[0], HousingPhrase.BEYOND_THE_TARIFFS(count=count)))
    return picked(line, *TARIFFS[:count])


def _refuse_electric(line: Values) -> None:
    if extra := [each for each in (TARIFF_COUNT, RATIO) if line.get(each, "1") != "1"]:
        raise InvalidRecordError(Problem(extra[0], SheetPhrase.ONLY_FOR_ELECTRICITY()))


def _resource(line: Values) -> Data:
    return {RESOURCE: {"book": _RESOURCES_BOOK, "code": line[RESOURCE]}}
