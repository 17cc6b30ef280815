"""Refuses a version that conflicts with the key's earlier versions or with another record."""

from collections.abc import Collection
from dataclasses import replace

from gisrelay.application.claims import id_claim, row_claims
from gisrelay.application.intake import meter_conflicts
from gisrelay.application.intake.validation import Submission, blaming
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.content import Content, Identity, ValidatedContent
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.links import is_stand_in
from gisrelay.domain.recipes.default_recipe import DefaultRecipe
from gisrelay.domain.recipes.meters import Meters
from gisrelay.domain.recipes.readings import Readings
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.record import decisions
from gisrelay.domain.record.state import Record


class RivalError(InvalidRecordError):
    """The row belongs to another record, which the message names by its key."""

    def __init__(self, field: str, rival: str, key: str) -> None:
        cause = "already belongs to the record {}; one GIS row has one key"
        super().__init__(Problem(field, cause.format(f"with key {key!r}")))
        self.keyless = Problem(field, cause.format(f"that `gisrelay history {rival}` shows"))


def text_to_store(error: InvalidRecordError) -> str:
    """Return the error's text without another record's key, which an erasure would miss."""
    return str(InvalidRecordError(error.keyless) if isinstance(error, RivalError) else error)


def refuse_conflicts(uow: UnitOfWork, record: Record | None, submission: Submission) -> None:
    """Raise `InvalidRecordError` if the submission may not be the record's next item."""
    filed = submission.filed
    with blaming(submission.form):
        _check_version(uow, record, submission.form, filed.content, amends=submission.amends)
    _refuse_early_rivals(uow, submission.org, submission.operation, record, filed)


def refuse_retry(uow: UnitOfWork, record: Record) -> None:
    """Raise `InvalidRecordError` if an operator may not submit the record's item again."""
    submitted = (record.blocker or record.shown).submitted
    filed = uow.vault.filed(submitted.content)
    if submitted.refused:  # any other item passed this check when it was stored
        form = uow.ports.recipes.form(submitted)
        _check_version(uow, record, form, filed.content, amends=submitted.amends)
    _refuse_early_rivals(uow, record.org, record.operation, record, filed)


def _refuse_early_rivals(
    uow: UnitOfWork, org: str, operation: str, record: Record | None, filed: ValidatedContent
) -> None:
    """Refuse rivals before references are followed, unless a parent has had several rows."""
    try:
        refuse_rivals(uow, org, operation, record, filed.identity)
    except InvalidRecordError:
        parents = filter(None, (link.parent for link in filed.content.links))
        streams = filter(None, (uow.tx.records.find(org, p.operation, p.key) for p in parents))
        if not any(item.submitted.ends for each in streams for item in uow.record(each).items):
            raise
        refuse_rivals(uow, org, operation, record, replace(filed.identity, natural_key=None))


def refuse_rivals(
    uow: UnitOfWork, org: str, operation: str, record: Record | None, row: Identity
) -> None:
    """Raise `InvalidRecordError` if the row is another record's, or this record has another row."""
    if (recipe := uow.ports.recipes.get(operation)) is None:
        return
    id_field = _field(recipe.id_field)
    if (
        record
        and record.is_sure_of_its_row
        and record.present_id(row.gis_id) not in (None, record.gis_id)
    ):
        cause = f"is {row.gis_id}, but GIS holds this record as {record.gis_id}"
        if not is_stand_in(row.gis_id):
            raise InvalidRecordError(Problem(id_field, cause))

    for claim in sorted(row_claims(row)):
        if rival := uow.tx.records.rival(record.id if record else "", org, operation, claim):
            by_id = row.gis_id and claim == id_claim(row.gis_id)
            field = id_field if by_id else _field(recipe.natural_key_field)
            raise RivalError(field, rival, uow.vault.text(uow.record(rival).key))


def _field(name: str | None) -> str:
    return f"data.{name}" if name else "data"


def _check_version(
    uow: UnitOfWork, record: Record | None, form: DefaultRecipe, later: Content, *, amends: bool
) -> None:
    if record:
        _check_change(uow, record, form, later, amends=amends)
    if isinstance(form, Meters):
        meter_conflicts.check_meter(
            uow, record, decisions.replaced_by(record, amends=amends), later
        )
    elif isinstance(form, Readings) and record:
        meter_conflicts.check_reading(uow, record, later)


def _check_change(
    uow: UnitOfWork, record: Record, form: DefaultRecipe, later: Content, *, amends: bool
) -> None:
    """Check against the last version that GIS holds, or will before this one's turn comes."""
    dropped = decisions.replaced_by(record, amends=amends)
    staying = [
        each for each in (record.accepted, *record.unsettled) if each and each not in dropped
    ]
    if isinstance(form, Recipe) and form.guards_unsent:
        for item in dropped:
            form.check_change(uow.vault.content(item.submitted.content), later, None)
    if not staying or staying[-1].submitted.ends or later.adopt:
        return
    if amends and not isinstance(form, Recipe):  # it names its own row
        return
    earlier = uow.vault.content(staying[-1].submitted.content)
    form.check_change(earlier, later, _ids(uow, record) if staying[-1].settled else None)


def _ids(uow: UnitOfWork, record: Record) -> Collection[str]:
    return list(filter(None, [record.gis_id, *uow.vault.ids(record.ids).values()]))
