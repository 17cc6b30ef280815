"""The filters by which users pick records."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import TypedDict

from gisrelay.application.ports.read_models import RecordRow, Selection
from gisrelay.application.queries.directory import house_guid, org_guid
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import NotFoundError, SchemaError, suggest
from gisrelay.domain.organisation import ANY, Scope
from gisrelay.domain.record.events import Status
from gisrelay.domain.values import FILE_STORE, Instant, checked_key


class Where(TypedDict, total=False):
    """The filters that pick records. One that is left out, or None, matches every record.

    `org` is a GUID or a known name, and `house` a GUID or a known address.
    """

    org: str | None
    operation: str | None
    house: str | None
    status: Status | str | None


def selection(uow: UnitOfWork, key: str | None, where: Where) -> Selection:
    """Check a user's filters, and return them as a `Selection`.

    A user who is limited to several organisations must name one.
    """
    wanted = _checked(uow, key, where)
    return replace(wanted, org=uow.ports.limit.one(wanted.org))


def selections(uow: UnitOfWork, key: str | None, where: Where) -> list[Selection]:
    """Check a user's filters. Returns one `Selection`, or one for each organisation of a limit."""
    wanted = _checked(uow, key, where)
    return [replace(wanted, org=org) for org in uow.ports.limit.each(wanted.org)]


def _checked(uow: UnitOfWork, key: str | None, where: Where) -> Selection:
    # Ignoring a misspelt filter would select all records.
    for name in where.keys() - Where.__annotations__.keys():
        raise NotFoundError(f"unknown filter {name!r}: {suggest(name, Where.__annotations__)}")
    org, operation = where.get("org"), where.get("operation")
    house, status = where.get("house"), where.get("status")
    return Selection(
        None if org is None else org_guid(uow, org),
        None if operation is None else known_operation(uow, operation),
        None if key is None else checked_key(key),
        None if house is None else house_guid(uow, house),
        None if status is None else known_status(status),
    )


def known_operation(uow: UnitOfWork, operation: str) -> str:
    """Return an operation's checked name. One that has records needs no schemas."""
    known = [name for recipe in uow.ports.recipes for name in (recipe.operation, recipe.export)]
    if operation in (*known, FILE_STORE):
        return operation
    try:
        return uow.ports.codec.layout(operation).name
    except (NotFoundError, SchemaError) as error:
        counts, allows = uow.tx.records.count(None), uow.ports.limit.allows
        known += sorted({used for org, used, _, _ in counts if allows(org)})
        if operation in known:
            return operation
        if isinstance(error, NotFoundError):
            raise
        raise NotFoundError(
            f"unknown operation {operation!r}: {suggest(operation, known)}"
        ) from None


def known_status(status: str) -> Status:
    """Return the status of that name. Raises `NotFoundError`."""
    if status not in list(Status):
        raise NotFoundError(f"unknown status {status!r}: {suggest(str(status), Status)}")
    return Status(status)


def one_record(key: str, found: Sequence[RecordRow]) -> RecordRow | None:
    """Return the one record that a key matched, or None. Raises `NotFoundError` for several."""
    if len(found) > 1:
        orgs = sorted({row.org for row in found})
        kind, names = (
            ("organisations", orgs)
            if orgs[1:]
            else ("operations", [each.operation for each in found])
        )
        raise NotFoundError(f"several {kind} have the key {key!r}; name one of {', '.join(names)}")
    return found[0] if found else None


def instant(moment: datetime | None) -> Instant | None:
    """Convert a user's time to an instant. A time without a zone is local."""
    return None if moment is None else moment.timestamp()


def scope_of(uow: UnitOfWork, org: str | None, house: str | None, operation: str | None) -> Scope:
    """Return the work that a pause or a resumption names."""
    if org is None:
        uow.ports.limit.refuse_if_set()
    return Scope(
        ANY if org is None else org_guid(uow, org),
        ANY if house is None else house_guid(uow, house),
        ANY if operation is None else known_operation(uow, operation),
    )
