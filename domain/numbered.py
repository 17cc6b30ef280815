"""Decides which row a reference by flat, account or serial number means.

There are two witnesses: a copy of GIS's list of the house, and what GIS has accepted from our own
records. Whichever saw a row last is believed.
"""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from gisrelay.domain.catalogue import LinkPhrase, Text
from gisrelay.domain.links import DeadEnd, Mention, Numbered, Way, dead_end
from gisrelay.domain.values import Data, Instant, own_error

_MOST_NAMED = 5

_THINGS = {
    Way.FLAT: LinkPhrase.A_FLAT,
    Way.ACCOUNT: LinkPhrase.AN_ACCOUNT,
    Way.SERIAL: LinkPhrase.A_METER,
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

    def id(self, name: str | None) -> str | None:
        """Return the id of that name, or the main id for None."""
        return self.ids.get(name) if name else self.gis_id


def as_element(number: str, kind: str, ids: Mapping[str, str], *, closed: bool) -> Data:
    """Return what a cached list keeps of a row, besides its `Code` and `GUID`."""
    return {"Number": number, "Kind": kind, "Ids": dict(ids), "Closed": closed}


def listed_in(elements: Iterable[Data]) -> dict[str, Candidate]:
    """Return the rows of a cached list that a number can name, by their ids."""
    return {
        each["GUID"]: Candidate(
            each["GUID"], each["Number"], each["Kind"], each["Closed"], each["Ids"]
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
    ours = ours._replace(ids={**listed.ids, **ours.ids})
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
    choices = "; ".join(_how_to_name(each, wanted.id) for each in named)
    return _naming(cause, LinkPhrase.WRITE_ONE_OF(cause=cause, choices=choices), named)


def nobody(wanted: Numbered, similar: Sequence[Candidate]) -> DeadEnd:
    """Return the refusal of a number that no row has. It names the `similar` numbers."""
    phrase = LinkPhrase.NO_ROW_IN_HOUSE if wanted.house else LinkPhrase.NO_ROW_OF_OURS
    cause, named = phrase(**_about(wanted)), similar[:_MOST_NAMED]
    if not named:
        return dead_end(cause)
    numbers = ", ".join(sorted({repr(each.number) for each in named}))
    return _naming(cause, LinkPhrase.NEAR_MISS(cause=cause, numbers=numbers), named)


def annulled(wanted: Numbered) -> DeadEnd:
    """Return the refusal of a number that only annulled rows have."""
    return dead_end(LinkPhrase.ROW_ANNULLED(**_about(wanted)))


def lacks_id(wanted: Numbered) -> DeadEnd:
    """Return the refusal of a row that lacks the id which the field needs."""
    return dead_end(LinkPhrase.ROW_LACKS_ID(**_about(wanted), id=str(wanted.id)))


def _about(wanted: Numbered) -> dict[str, str | Text]:
    return {"thing": _THINGS[wanted.way](number=wanted.number), "house": wanted.house}


def _how_to_name(row: Candidate, id_name: str | None) -> str:
    written = {"ref": row.key} if row.key and not row.closed else row.id(id_name) or row.gis_id
    return json.dumps(written, ensure_ascii=False) + (f" ({row.kind})" if row.kind else "")


def _naming(plain: Text, full: Text, rows: Iterable[Candidate]) -> DeadEnd:
    names = {name.lower() for each in rows for name in (each.gis_id, each.record, each.number)}
    return DeadEnd([own_error(full)], Mention(plain, tuple(sorted(names - {""}))))
