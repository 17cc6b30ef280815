"""Refuses a version that conflicts with the key's earlier versions or with another record.

This module loads the facts. The rules are the recipe's, and those of `domain/intake/rivals.py`.
"""

from collections.abc import Collection, Iterator, Sequence

from msgspec import structs

from gisrelay.application.claims import child_claim, id_claim, key_claim, row_claims
from gisrelay.application.intake.validation import Submission, blaming
from gisrelay.application.references import parent_version, subject
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain import days
from gisrelay.domain.catalogue import PullPhrase
from gisrelay.domain.content import Content, Identity, ValidatedContent
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.intake import rivals
from gisrelay.domain.links import Parent
from gisrelay.domain.matching import differences
from gisrelay.domain.recipes.default_recipe import DefaultRecipe
from gisrelay.domain.recipes.recipe import ChildGuard, Recipe, Subject
from gisrelay.domain.record import decisions
from gisrelay.domain.record.events import Submitted
from gisrelay.domain.record.state import Item, Record


def refuse_conflicts(uow: UnitOfWork, record: Record | None, submission: Submission) -> None:
    """Raise `InvalidRecordError` if the submission may not be the record's next item."""
    validated, recipe = submission.validated, submission.recipe
    with blaming(recipe):
        _check_version(uow, record, recipe, validated.content, amends=submission.amends)
    _refuse_early_rivals(uow, submission.org, submission.operation, record, validated)


def refuse_retry(uow: UnitOfWork, record: Record) -> None:
    """Raise `InvalidRecordError` if an operator may not submit the record's item again."""
    submitted = (record.blocker or record.shown).submitted
    validated = uow.vault.validated(submitted.content)
    if submitted.refused:  # any other item passed this check when it was stored
        recipe = uow.ports.recipes.recipe_or_default(submitted)
        _check_version(uow, record, recipe, validated.content, amends=submitted.amends)
    _refuse_early_rivals(uow, record.org, record.operation, record, validated)


def refuse_again(uow: UnitOfWork, record: Record, submitted: Submitted) -> None:
    """Raise `InvalidRecordError` if an accepted item may not go again, as a payment may not."""
    validated = uow.vault.validated(submitted.content)
    recipe = uow.ports.recipes.recipe(submitted)
    _check_version(uow, record, recipe, validated.content, amends=submitted.amends)
    _refuse_early_rivals(uow, record.org, record.operation, record, validated)


def refuse_rivals(
    uow: UnitOfWork, org: str, operation: str, record: Record | None, row: Identity
) -> None:
    """Raise `InvalidRecordError` if the row is another record's, or this record has another row."""
    if recipe := uow.ports.recipes.get(operation):
        rival = _find_rival(uow, org, operation, record, _as_claimed(uow, record, row))
        is_free = record and row.as_pulled and _has_lost_its_row(uow, record)
        rivals.check_row(recipe, None if is_free else record, row, rival)


def _as_claimed(uow: UnitOfWork, record: Record | None, row: Identity) -> Identity:
    """Leave out a natural key that a pulled row has in GIS already, perhaps along with another."""
    if row.gis_id and record and record.accepted and not row.as_pulled:
        held = uow.vault.validated(record.accepted.content)
        is_kept = held.content.pulled and held.identity.natural_key == row.natural_key
        return structs.replace(row, natural_key=None) if is_kept else row
    return structs.replace(row, natural_key=None) if row.as_pulled else row


def _has_lost_its_row(uow: UnitOfWork, record: Record) -> bool:
    """Return whether GIS was seen to have ended the record's row, so that it may take another."""
    fields = {each.field for each in uow.vault.drift(record.drift)}
    return not fields.isdisjoint((differences.CLOSED, differences.ID))


def _find_rival(
    uow: UnitOfWork, org: str, operation: str, record: Record | None, row: Identity
) -> rivals.Rival | None:
    for claim in sorted(row_claims(row)):
        if stream := uow.tx.claims.rival(record.id if record else "", org, operation, claim):
            by_id = bool(row.gis_id and claim == id_claim(row.gis_id))
            return rivals.Rival(stream, uow.vault.text(uow.record(stream).key), by_id)
    return None


def _refuse_early_rivals(
    uow: UnitOfWork, org: str, operation: str, record: Record | None, validated: ValidatedContent
) -> None:
    """Refuse the rivals that are certain before the content's references are followed."""
    try:
        refuse_rivals(uow, org, operation, record, validated.identity)
    except InvalidRecordError:
        parents = list(_parents(uow, org, validated.content))
        is_provisional = rivals.natural_key_is_provisional(parents)
        if not (is_provisional or _may_mean_a_successor(uow, org, operation, record, validated)):
            raise
        refuse_rivals(
            uow, org, operation, record, structs.replace(validated.identity, natural_key=None)
        )


def _may_mean_a_successor(
    uow: UnitOfWork, org: str, operation: str, record: Record | None, validated: ValidatedContent
) -> bool:
    """Return whether the subject's key or number may have passed to another row since the rival."""
    link = subject.link_of(uow, operation, validated.content)
    rival = _find_rival(uow, org, operation, record, validated.identity)
    if not (link and rival):
        return False
    if ours := subject.records_named_by(uow, org, link):
        # A record that took over a successor has had two rows, and yet no ending.
        is_replaced = len(ours) > 1 or len(ours[0].rows_accepted_at) > 1
        return is_replaced or rivals.natural_key_is_provisional(ours)
    # Staff may have replaced their own row since.
    return bool(link.numbered) and uow.record(rival.record).current is None


def _check_version(
    uow: UnitOfWork, record: Record | None, recipe: DefaultRecipe, later: Content, *, amends: bool
) -> None:
    dropped = decisions.replaced_by(record, amends=amends)
    if record:
        _check_change(uow, record, recipe, dropped, later, amends=amends)
    if not isinstance(recipe, Recipe):
        return
    if not later.adopt and recipe.describes_whole_row(later):
        _check_whole_row(uow, record, recipe, dropped, later)
    if record and recipe.subject:
        _check_subject(uow, record, recipe.subject, later)


def _check_change(
    uow: UnitOfWork,
    record: Record,
    recipe: DefaultRecipe,
    dropped: Sequence[Item],
    later: Content,
    *,
    amends: bool,
) -> None:
    """Let the recipe check a version against the one that GIS will hold when it is sent."""
    if isinstance(recipe, Recipe) and recipe.guards_unsent:
        for item in dropped:
            recipe.check_change(_content(uow, item), later, None)
    if isinstance(recipe, Recipe):
        _check_against_pulled(uow, record, recipe, later)
    earlier = rivals.version_to_follow(record, dropped)
    names_its_row = amends and not isinstance(recipe, Recipe)
    if earlier and not (later.adopt or names_its_row):
        ids = _ids(uow, record) if earlier.settled else None
        recipe.check_change(_content(uow, earlier), later, ids)


def _check_against_pulled(uow: UnitOfWork, record: Record, recipe: Recipe, later: Content) -> None:
    """Refuse a version that would part a key from the pulled row that it is about to get."""
    for earlier in (_content(uow, item) for item in record.unsettled):
        if not (gis_id := earlier.pulled_id) or gis_id == later.pulled_id:
            continue
        if later.pulled_id:
            raise InvalidRecordError(Problem("key", PullPhrase.KEY_HAS_OTHER_ROW(gis_id=gis_id)))
        if not recipe.is_editable:
            recipe.check_change(earlier, later, [gis_id])


def _check_whole_row(
    uow: UnitOfWork, record: Record | None, recipe: Recipe, dropped: Sequence[Item], later: Content
) -> None:
    """Refuse a new row that lacks something, or a replacement that is passed off as an update."""
    items = rivals.items_of_present_row(record, dropped) if record else []
    if not (items or later.pulled) and not any(_content(uow, item).adopt for item in dropped):
        recipe.check_new_row(later)
    # After a restore the log may lack the replacement itself, and then the snapshot decides.
    if record is None or record.unconfirmed:
        return
    present = [_content(uow, item) for item in items]
    guard = recipe.replacement_guard(present, later, record.live_id, days.day_of(uow.now))
    if guard and _has_children(uow, record, guard):
        raise InvalidRecordError(guard.problem)


def _has_children(uow: UnitOfWork, parent: Record, guard: ChildGuard) -> bool:
    by_reference = child_claim(parent.operation, uow.vault.text(parent.key))
    claims = [*map(key_claim, guard.natural_keys), by_reference]
    uow.tx.claims.prefetch_claims(claims)
    return any(uow.tx.claims.rival("", parent.org, guard.operation, claim) for claim in claims)


def _check_subject(uow: UnitOfWork, record: Record, about: Subject, later: Content) -> None:
    """Refuse a version that would drop an unsettled item which is about something else."""
    for item in record.unsettled:
        earlier = _content(uow, item)
        link = subject.link_of(uow, record.operation, earlier)
        parents, may_exist = [], link is None or link.parent is None
        if link and link.numbered:
            parents = subject.records_with(uow, record.org, link.numbered)
            is_found = not item.is_unlinked
            since = item.submitted_at
            may_exist = is_found or not subject.gis_lacks(uow, record.org, link.numbered, since)
        elif parent := _find(uow, record.org, link.parent if link else None):
            parents = [parent]
        has_ended = any(parent_version.has_ending_after(uow, n, record, item) for n in parents)
        if rivals.changes_subject(
            earlier, later, about.field, may_exist=may_exist or bool(parents), has_ended=has_ended
        ):
            raise InvalidRecordError(about.problem)


def _parents(uow: UnitOfWork, org: str, content: Content) -> Iterator[Record]:
    return filter(None, (_find(uow, org, link.parent) for link in content.links))


def _find(uow: UnitOfWork, org: str, parent: Parent | None) -> Record | None:
    stream = parent and uow.tx.records.find(org, parent.operation, parent.key)
    return uow.record(stream) if stream else None


def _content(uow: UnitOfWork, item: Item) -> Content:
    return uow.vault.content(item.submitted.content)


def _ids(uow: UnitOfWork, record: Record) -> Collection[str]:
    return list(filter(None, [record.gis_id, *uow.vault.ids(record.ids).values()]))
