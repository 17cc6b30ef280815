"""Orders an export for the directory, and tells how it went."""

from collections.abc import Sequence

from gisrelay.application import directory_exports
from gisrelay.application.delivery import export_pages
from gisrelay.application.intake import validation
from gisrelay.application.ports import Ports
from gisrelay.application.unit_of_work import read_unit, write_unit
from gisrelay.domain.catalogue import DeliveryPhrase
from gisrelay.domain.export.events import Ordered, Purpose
from gisrelay.domain.export.state import State
from gisrelay.domain.values import Data, own_error


def order(ports: Ports, org: str, name: str, operation: str, query: Data) -> str:
    """Store the query and return its export, or take up the same one if that is under way.

    `name` says what is asked for. Raises `NotFoundError` if the schemas lack the operation.
    """
    checked = validation.check_query(ports, ports.codec.layout(operation), query)
    with write_unit(ports) as uow:
        if stream := uow.tx.exports.latest(Purpose.DIRECTORY, name, org, complete=False):
            last = next(directory_exports.readable(uow, [stream]), None)
            if last and last.ended is None:
                if ports.timing.is_stale(last.ordered_at, uow.now):
                    export_pages.drop(uow, last, own_error(DeliveryPhrase.EXPORT_REPLACED()))
                elif uow.vault.query(last.ordered.content) == checked:
                    return last.id
        stream = ports.ids.guid()
        ref = uow.vault.put_query(stream, checked)
        uow.change_export(
            stream, None, [Ordered(org, operation, Purpose.DIRECTORY, ref, name=name)]
        )
        return stream


def rows_if_complete(ports: Ports, stream: str) -> Sequence[Data] | None:
    """Return an export's kept rows, or None unless it is complete.

    If another process has asked the same since, its export may have taken this one's place.
    """
    with read_unit(ports) as uow:
        export = uow.export(stream)
        if export.is_complete and export.state is State.DROPPED:
            name, org = export.ordered.name, export.ordered.org
            later = uow.tx.exports.latest(Purpose.DIRECTORY, name, org, complete=True)
            export = uow.export(later or stream)
        is_whole = export.is_complete and export.state is State.ENDED
        return directory_exports.rows_of(uow, export) if is_whole else None
