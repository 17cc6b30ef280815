"""Rule 15, a lookalike is a question: nothing is created beside what may be the same thing.

A lookalike is a row that no record owns, and that has nearly the item's natural key or, where
there is no key to go by, all of its content. `ExportIndex.near` finds the candidates.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from gisrelay.domain.matching.facts import Claims, Subject, Twin
from gisrelay.domain.recipes.lookalikes import differ_in_letters, folded
from gisrelay.domain.recipes.rows import ExportIndex, Held, Row
from gisrelay.domain.record.state import Item

MAX_NAMED = 20
"""How many lookalikes one question names."""


def among(subject: Subject, near: Iterable[Row], claims: Claims) -> list[Row]:
    """Return those of the near rows that no record has claimed, and that may be the item's."""
    return [
        row
        for row in near
        if _is_free(subject, row, claims)
        and ((subject.ours.natural_key and row.natural_key) or subject.is_held_by(row))
        and not claims.has_key_of(row)
    ]


def called_the_same(subject: Subject, rows: ExportIndex) -> list[Row]:
    """Return the live rows that an operator took for a version which was then never accepted.

    The item may have another natural key, and so be nothing like them. That may be a new name for
    the same thing or a mended mistake, so the old answer neither stands nor is forgotten.
    """
    record = subject.record
    since = record.items[record.accepted.number if record.accepted else 0 : subject.item.number - 1]
    named = (rows.by_id(gis_id) for item in since if (gis_id := item.answers.same_as))
    return [row for row in named if row and not row.closed]


def takes_a_new_row(subject: Subject, own: Row) -> bool:
    """Return whether the item is created anew beside its own row, as after a service's deletion.

    Such a row comes back only with the content that it had.
    """
    ours, recipe = subject.ours, subject.recipe
    if not (own.closed and recipe.own_book) or ours.amends or subject.content.adopt:
        return False
    return not subject.is_held_by(replace(own, closed=False))


def ended_since_sent(subject: Subject, alike: Iterable[Row]) -> list[Row]:
    """Return the similar rows that an item with no natural key may have made, and that have ended.

    A log that a restore has lost may have sent a payment, and then annulled it.
    """
    if subject.ours.natural_key or subject.ours.closed or not subject.item.may_be_stored:
        return []
    return [row for row in alike if row.closed and row.reported_by_us]


def equal_records_may_explain(subject: Subject) -> bool:
    """Return whether other records with equal content may explain the item's lookalikes.

    They cannot if the item has a natural key, or if it may have made such a row itself.
    """
    return not (subject.ours.natural_key or subject.item.may_be_stored)


def has_unknown_row(twin: Item) -> bool:
    """Return whether an item has been in an import, and GIS's id for its row is not known."""
    return bool(twin.transport_guid) and not (twin.settled and twin.settled.gis_id)


def not_made_by(twins: Collection[Twin], ours: Row, lookalikes: Sequence[Row]) -> list[Row]:
    """Return the lookalikes that the twins cannot account for.

    Each twin may have made one row with its content, though not a row that a twin saw before.
    """
    spare = Counter(twin.view for twin in twins)
    old = {gis_id for twin in twins for gis_id in twin.saw}
    made = Counter(row.seen_by(ours).view for row in lookalikes if row.gis_id not in old)
    return [
        row
        for row in lookalikes
        if row.gis_id in old or made[view := row.seen_by(ours).view] > spare[view]
    ]


def may_have_been_renewed(subject: Subject, row: Row) -> bool:
    """Return whether an ending finds its row ended, perhaps only to go on under a new id.

    GIS does that to a bill that staff correct. Accepting the ending would leave the new row live.
    """
    ours = subject.ours
    is_ours = row.gis_id == subject.record.live_id and not ours.gis_id
    return subject.recipe.renews_id and ours.closed and row.closed and is_ours


def was_read_by_id_alone(subject: Subject) -> bool:
    """Return whether the export could not have shown a successor of the item's row."""
    return not (subject.ours.natural_key or subject.item.reads.witness)


def successors(subject: Subject, ended: Row, alike: Iterable[Row], claims: Claims) -> list[Row]:
    """Return the unclaimed live rows that may have replaced the record's ended row."""
    return [
        row
        for row in alike
        if not row.closed
        and row.natural_key == ended.natural_key
        and _is_free(subject, row, claims)
    ]


def described(ours: Row, named: Sequence[Row], erased: Collection[str | None]) -> Held:
    """Return what an operator is shown of the lookalikes. An erased record's row gets no label."""
    labels = ("" if row.gis_id in erased else row.label or row.natural_key or "" for row in named)
    our_key, keys = ours.natural_key, filter(None, (row.natural_key for row in named))
    other_letters = any(
        our_key and folded(our_key) == folded(key) and differ_in_letters(our_key, key)
        for key in keys
    )
    return Held(labels=tuple(labels), other_letters=other_letters)


def _is_free(subject: Subject, row: Row, claims: Claims) -> bool:
    """Return whether no other record owns the row, and no operator has called it another thing."""
    return not (row.gis_id in subject.item.answers.distinct or claims.owner_of(row))
