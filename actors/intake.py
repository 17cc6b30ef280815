"""Takes the host's records in: checks them, and stores those that say something new."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from gisrelay.actors.ports.gateway import Codec
from gisrelay.actors.ports.store import Kind
from gisrelay.actors.projections import id_claim, row_claims
from gisrelay.actors.turn import Turn
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.recipes.recipe import Identity, Recipe
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Submitted
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Content, guid

MAX_KEY_LENGTH = 200


@dataclass(frozen=True, slots=True)
class Submission:
    """A record that has passed every check that needs no database."""

    org: str
    recipe: Recipe
    key: str
    content: Content


@dataclass(frozen=True, slots=True)
class Receipt:
    """The item that stands for a submission. It is not `new` if nothing had changed."""

    record: str
    item: int
    new: bool


def check(
    codec: Codec, recipe: Recipe, *, org: object, key: object, data: object, context: object
) -> Submission:
    """Check a record as the host gave it. Raises `InvalidRecordError`."""
    org, key = guid(org, "org"), checked_key(key)
    if not isinstance(data, Mapping):
        raise InvalidRecordError(Problem("data", "is required, and must be an object"))
    if not isinstance(context, Mapping | None):
        raise InvalidRecordError(Problem("context", "must be an object"))
    checked = codec.checked_item(recipe, data)
    content = Content(checked, recipe.context(checked, dict(context or {})))
    return Submission(org, recipe, key, content)


def store(turn: Turn, submission: Submission) -> Receipt:
    """Store a submission. Raises `InvalidRecordError` before writing anything."""
    org, recipe, content = submission.org, submission.recipe, submission.content
    known = turn.tx.records.find(org, recipe.operation, submission.key)
    record = turn.record(known) if known else None
    if record:
        latest = record.items[-1]
        if decisions.is_repeat(record, turn.vaulted.content(latest.content), content):
            return Receipt(record.id, latest.number, new=False)

    refuse_rivals(turn, org, recipe, record, recipe.identity(content.data))
    stream = known or turn.ports.ids.guid()
    submitted = Submitted(
        item=len(record.items) + 1 if record else 1,
        org=org,
        operation=recipe.operation,
        house=recipe.house(content),
        key=record.key if record else turn.vaulted.put_text(stream, Kind.KEY, submission.key),
        content=turn.vaulted.put_content(stream, content),
    )
    turn.change_record(stream, record, decisions.submit(record, submitted))
    return Receipt(stream, submitted.item, new=True)


def refuse_rivals(
    turn: Turn, org: str, recipe: Recipe, record: Record | None, row: Identity
) -> None:
    """A GIS row belongs to one record, and a record has one row."""
    id_field = f"data.{recipe.id_field}"
    if record and record.is_sure_of_its_row and row.gis_id not in (None, record.gis_id):
        cause = f"is {row.gis_id}, but GIS holds this record as {record.gis_id}"
        raise InvalidRecordError(Problem(id_field, cause))

    for claim in sorted(row_claims(row)):
        if rival := turn.tx.records.rival(
            record.id if record else "", org, recipe.operation, claim
        ):
            by_id = row.gis_id and claim == id_claim(row.gis_id)
            field = id_field if by_id else f"data.{recipe.natural_key_field}"
            key = turn.vaulted.text(turn.record(rival).key)
            cause = f"already belongs to the record with key {key!r}; one GIS row has one key"
            raise InvalidRecordError(Problem(field, cause))


def checked_key(key: object) -> str:
    """A record's key as it is stored."""
    if isinstance(key, int) and not isinstance(key, bool):
        key = str(key)
    if not isinstance(key, str | None):
        cause = f"must be text or a whole number, not {str(key)[:40]}"
    elif key is None or not key.strip():
        cause = "is required"
    elif len(key) > MAX_KEY_LENGTH:
        cause = f"is longer than {MAX_KEY_LENGTH} characters"
    elif any(unicodedata.category(character) in ("Cc", "Cs") for character in key):
        cause = "has a control character, or bytes that are not text"
    else:
        return key
    raise InvalidRecordError(Problem("key", cause))
