"""Decides which row a reference by flat, account or serial number means.

There are two witnesses: a copy of GIS's list of the house, and what GIS has accepted from our own
records. Whichever saw a row last is believed.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gisrelay.domain.catalogue import LinkPhrase, Text
from gisrelay.domain.links import DeadEnd, Mention, Numbered, UniqueNumber, Way, dead_end
from gisrelay.domain.recipes.lookalikes import folded
from gisrelay.domain.values import Data, Instant, own_error

ANY_TIME = float("-inf")

RESIDENTIAL, NON_RESIDENTIAL = "ResidentialPremises", "NonResidentialPremises"
BLOCK, ROOM, WHOLE_HOUSE = "Block", "LivingRoom", "House"
KINDS = {"residential": RESIDENTIAL, "non-residential": NON_RESIDENTIAL, "block": BLOCK}
"""The kinds of premises, by the words that a reference has for them."""

UNIQUE_NUMBER = "UniqueNumber"
"""The name, among the ids of a house or of premises, of the number that the portal shows."""

UNLINKED = "?"
"""As the holder of a room, it is a flat whose reference is still to be followed."""

_IN = "\tin "
_MOST_NAMED = 5

_THINGS = {
    Way.FLAT: LinkPhrase.A_FLAT,
    Way.ACCOUNT: LinkPhrase.AN_ACCOUNT,
    Way.SERIAL: LinkPhrase.A_METER,
}
_THINGS_OF_KIND = {
    RESIDENTIAL: LinkPhrase.A_RESIDENTIAL_FLAT,
    NON_RESIDENTIAL: LinkPhrase.AN_OFFICE,
    BLOCK: LinkPhrase.A_BLOCK,
}
_UNIQUE_THINGS = {
    Way.FLAT: LinkPhrase.UNIQUE_PREMISES,
    Way.ACCOUNT: LinkPhrase.UNIQUE_ACCOUNT,
    Way.SERIAL: LinkPhrase.UNIQUE_METER,
}


class Candidate(NamedTuple):
    """A row that a number may mean. `number` is empty if the witness does not know it.

    If the row is one of our own, it has its `record` and `key`, and when it was `accepted_at`.
    """

    gis_id: str
    number: str
    kind: str
    closed: bool
    ids: Mapping[str, str]
    record: str = ""
    key: str = ""
    accepted_at: Instant = 0
    house: str = ""  # whose list has the row

    def id(self, name: str | None) -> str | None:
        """Return the id of that name, or the main id for None."""
        return self.ids.get(name) if name else self.gis_id


class FoundRow(NamedTuple):
    """The id that a number means, and the kind of its row.

    It has a `field` if the id belongs in another than its reference stood in, as a room's may.
    """

    id: str
    kind: str
    field: str = ""


@dataclass(frozen=True, slots=True)
class Room(Numbered):
    """A room of a `flat` that has been found. Its `number` is a `room_number`."""

    flat: str = ""


class Listing:
    """The rows of a cached list, indexed. It need not show the writes after `lags_to`."""

    def __init__(
        self,
        by_id: Mapping[str, Candidate] | None = None,
        ordered_at: Instant = ANY_TIME,
        lags_to: Instant = ANY_TIME,
    ) -> None:
        self.by_id = by_id or {}
        self.ordered_at = ordered_at
        self.lags_to = lags_to
        self._alike: dict[str | None, dict[str, list[Candidate]]] = {}

    def resembling(self, number: str, id_name: str | None = None) -> list[Candidate]:
        """Return the rows with that number or id, or with one that people would take for it."""
        if id_name not in self._alike:
            alike = defaultdict(list)
            for row in self.by_id.values():
                alike[folded(row.ids.get(id_name, "") if id_name else row.number)].append(row)
            self._alike[id_name] = alike
        return self._alike[id_name].get(folded(number), [])

    def having(self, id_name: str, number: str) -> list[Candidate]:
        """Return the rows whose id of that name is exactly the number."""
        return [each for each in self.resembling(number, id_name) if each.id(id_name) == number]

    def nearly_having(self, id_name: str, number: str) -> list[Candidate]:
        """Return the rows whose id of that name resembles the number, each numbered by that id."""
        return [n._replace(number=n.ids.get(id_name, "")) for n in self.resembling(number, id_name)]


def room_number(number: str, holder: str) -> str:
    """Return what tells a room from the house's others: its number, and its flat's id if any."""
    return f"{number}{_IN}{holder}"


def own_number(number: str) -> str:
    """Return a row's number as people write it: a `room_number` loses its flat."""
    return number.partition(_IN)[0]


def is_of_kind(wanted: Numbered, kind: str) -> bool:
    """Return whether a reference may mean a row of that kind. An office has no rooms."""
    if wanted.kind:
        return kind == KINDS[wanted.kind]
    return not (wanted.room and kind == NON_RESIDENTIAL)


def as_element(number: str, kind: str, ids: Mapping[str, str], *, closed: bool) -> Data:
    """Return what a cached list keeps of a row, besides its `Code` and `GUID`."""
    return {"Number": number, "Kind": kind, "Ids": dict(ids), "Closed": closed}


def listed_in(elements: Iterable[Data], house: str = "") -> dict[str, Candidate]:
    """Return the rows of a cached list that a number can name, by their ids."""
    return {
        each["GUID"]: Candidate(
            each["GUID"], each["Number"], each["Kind"], each["Closed"], each["Ids"], house=house
        )
        for each in elements
        if "Number" in each
    }


def as_last_seen(ours: Candidate, listed: Candidate | None, lags_to: Instant) -> Candidate:
    """Return one of our rows as it now stands. The list need not show writes after `lags_to`."""
    if listed is None:
        return ours
    if ours.accepted_at < lags_to:
        number, ids = listed.number or ours.number, {**ours.ids, **listed.ids}
        return listed._replace(number=number, ids=ids, record=ours.record, key=ours.key)
    ours = ours._replace(ids={**listed.ids, **ours.ids}, house=listed.house)
    if ours.number:
        return ours
    return ours._replace(
        number=listed.number, kind=listed.kind, closed=ours.closed or listed.closed
    )


def contenders(rows: Collection[Candidate]) -> list[Candidate]:
    """Return the live rows among those with one number, or the closed ones if none is live."""
    return [each for each in rows if not each.closed] or list(rows)


def several(wanted: Numbered, rows: Sequence[Candidate]) -> DeadEnd:
    """Return the refusal of a number that several rows have, with how to name each of them."""
    cause = LinkPhrase.SEVERAL_ROWS(**_about(wanted), count=len(rows))
    named = rows[:_MOST_NAMED]
    choices = "; ".join(_how_to_name(each, wanted, rows) for each in named)
    return _naming(cause, LinkPhrase.WRITE_ONE_OF(cause=cause, choices=choices), named)


def shared(wanted: UniqueNumber, rows: Sequence[Candidate], id_name: str) -> DeadEnd:
    """Return the refusal of a number of GIS's that several rows share, with each one's own id."""
    cause = LinkPhrase.SEVERAL_ROWS(**_about(wanted), count=len(rows))
    named = sorted(rows, key=lambda each: each.id(id_name) or "")[:_MOST_NAMED]
    choices = "; ".join(
        _with_kind(
            {"number": own} if (own := n.id(id_name)) and own != wanted.number else n.gis_id, n
        )
        for n in named
    )
    return _naming(cause, LinkPhrase.WRITE_ONE_OF(cause=cause, choices=choices), named)


def nobody(wanted: Numbered | UniqueNumber, similar: Sequence[Candidate]) -> DeadEnd:
    """Return the refusal of a number that no row has. It names the `similar` numbers."""
    phrase = LinkPhrase.NO_ROW_IN_HOUSE if wanted.house else LinkPhrase.NO_ROW_OF_OURS
    if isinstance(wanted, UniqueNumber) and not wanted.house:
        phrase = LinkPhrase.NO_ROW_IN_GIS
    cause, named = phrase(**_about(wanted)), similar[:_MOST_NAMED]
    if not named:
        return dead_end(cause)
    numbers = ", ".join(sorted({repr(own_number(each.number)) for each in named}))
    return _naming(cause, LinkPhrase.NEAR_MISS(cause=cause, numbers=numbers), named)


def annulled(wanted: Numbered | UniqueNumber) -> DeadEnd:
    """Return the refusal of a number that only annulled rows have."""
    return dead_end(LinkPhrase.ROW_ANNULLED(**_about(wanted)))


def found(
    wanted: Numbered | UniqueNumber, row: Candidate, id_name: str | None
) -> FoundRow | DeadEnd:
    """Return the id of the row that the field needs, or the refusal of a row that lacks it."""
    if gis_id := row.id(id_name):
        return FoundRow(gis_id, row.kind)
    return dead_end(LinkPhrase.ROW_LACKS_ID(**_about(wanted), id=str(id_name)))


def in_wrong_field(wanted: UniqueNumber, right: str) -> DeadEnd:
    """Return the refusal of a number whose row is of a kind that another field takes."""
    return dead_end(LinkPhrase.OTHER_FIELD(number=wanted.number, field=wanted.field, right=right))


def _about(wanted: Numbered | UniqueNumber) -> dict[str, str | Text]:
    if isinstance(wanted, UniqueNumber):
        thing = _UNIQUE_THINGS[wanted.way](number=wanted.number)
    elif isinstance(wanted, Room):
        thing = LinkPhrase.A_ROOM(number=wanted.room)
        thing = LinkPhrase.IN_FLAT(room=thing, flat=wanted.flat) if wanted.flat else thing
    elif wanted.kind:
        thing = _THINGS_OF_KIND[KINDS[wanted.kind]](number=wanted.number)
    else:
        thing = _THINGS[wanted.way](number=wanted.number)
    return {"thing": thing, "house": wanted.house}


def _how_to_name(row: Candidate, wanted: Numbered, rows: Sequence[Candidate]) -> str:
    word = next((word for word, kind in KINDS.items() if kind == row.kind), None)
    if word and [each.kind for each in rows].count(row.kind) == 1:
        return json.dumps({wanted.way.value: wanted.number, "kind": word}, ensure_ascii=False)
    is_ours = row.key and not row.closed
    return _with_kind({"ref": row.key} if is_ours else row.id(wanted.id) or row.gis_id, row)


def _with_kind(written: object, row: Candidate) -> str:
    return json.dumps(written, ensure_ascii=False) + (f" ({row.kind})" if row.kind else "")


def _naming(plain: Text, full: Text, rows: Iterable[Candidate]) -> DeadEnd:
    names = {name.lower() for each in rows for name in (each.gis_id, each.record, each.number)}
    return DeadEnd([own_error(full)], Mention(plain, tuple(sorted(names - {""}))))
