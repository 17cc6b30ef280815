"""What belongs to a record in GIS: its ids and natural keys, as rows of the table of claims."""

from collections.abc import Callable

from gisrelay.application.operator.erasure_traces import traces
from gisrelay.domain.content import Identity, ValidatedContent
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Ref

ERASED = "erased "
"""Begins each claim that an erased record leaves."""

NEEDS = "needs "


def id_claim(gis_id: str) -> str:
    """The claim to a GIS row."""
    return f"id {gis_id}"


def key_claim(natural_key: str) -> str:
    """The claim to a natural key."""
    return f"key {natural_key}"


def likeness_claim(likeness: str) -> str:
    """The mark of a record that has no natural key. Others may have the same."""
    return f"like {likeness}"


def child_claim(operation: str, key: str) -> str:
    """The mark of a record that has an unsettled item with a reference to that one."""
    return f"child of {operation} {key}"


def needs_claim(natural_key: str) -> str:
    """The mark of a record that has an unsettled item which lies in that row."""
    return NEEDS + natural_key


def rewrite_claim(gis_id: str) -> str:
    """Return the mark of a record whose request repeats that row from a snapshot."""
    return f"rewrites {gis_id}"


def row_claims(row: Identity) -> set[str]:
    """What no other record may have while this content is in GIS or on its way."""
    found = {id_claim(row.gis_id)} if row.gis_id else set()
    if row.natural_key and not row.closed:
        found.add(key_claim(row.natural_key))
    return found


def claims(record: Record, filed_as: Callable[[Ref], ValidatedContent]) -> set[str]:
    """The natural keys and GIS ids that belong to the record. An erased one only leaves a trace."""
    if record.erased:
        return {ERASED + trace for trace in traces(record)}
    unsettled = record.unsettled
    gis_ids = [record.gis_id, *(item.answers.same_as or item.target for item in unsettled)]
    found = {id_claim(gis_id) for gis_id in gis_ids if gis_id}
    for filed in (filed_as(item.submitted.content) for item in unsettled):
        parents = filter(None, (link.parent for link in filed.content.links))
        found.update(child_claim(parent.operation, parent.key) for parent in parents)
        found.update(map(needs_claim, filed.identity.needs))
    for item in unsettled[:1]:
        found.update(map(rewrite_claim, filed_as(item.outgoing).identity.rewrites))
    for item in filter(None, (*unsettled, record.accepted)):
        # Both spellings, so that a second record with the same references is refused at once.
        for ref in {item.submitted.content, item.content}:
            identity = filed_as(ref).identity
            found |= row_claims(identity)
            found.update(() if identity.natural_key else map(likeness_claim, identity.likeness))
    return found
