"""Validates and stores a query that the host wants exported."""

from gisrelay.application.delivery import export_pages
from gisrelay.application.intake import validation
from gisrelay.application.intake.naming import NameResolver
from gisrelay.application.ports import Ports
from gisrelay.application.queries.directory import org_guid
from gisrelay.application.queries.exports import OrderedExport
from gisrelay.application.queries.reports import moment
from gisrelay.application.unit_of_work import write_unit
from gisrelay.domain.catalogue import ApiPhrase
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.operations import Layout

NO_ORG = "00000000-0000-0000-0000-000000000000"
"""The `org` of an export that the information system asks for in its own name."""


def order_export(
    ports: Ports, operation: str, query: object, org: object, *, fresh: bool
) -> OrderedExport:
    """Store a query, or unless `fresh` take up the same one that is under way."""
    layout = validation.layout_of(ports, operation, is_import=False)
    owner, checked = owner_of(ports, layout, org), checked_query(ports, layout, query)
    with write_unit(ports) as uow:
        earlier = uow.tx.exports.under_way(owner, layout.name)
        export = export_pages.order(uow, owner, layout.name, checked, fresh=fresh)
        since = moment(export.ordered_at) if export.id in earlier else None
        return OrderedExport(export.id, owner, layout.name, since)


def checked_query(ports: Ports, layout: Layout, query: object) -> Content:
    """Validate the host's query, which may give houses by their addresses."""
    return validation.check_query(ports, layout, NameResolver(ports).houses_in(query, "query"))


def owner_of(ports: Ports, layout: Layout, org: object) -> str:
    """Return the organisation in whose name an export is made."""
    if org is None and layout.needs_org:
        raise InvalidRecordError(Problem("org", ApiPhrase.ORG_REQUIRED_FOR(operation=layout.name)))
    return NO_ORG if org is None else org_guid(ports, org)
