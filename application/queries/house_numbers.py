"""Gathers the unique numbers that GIS has shown for houses, outside the directory's own exports."""

from collections.abc import Iterator
from contextlib import suppress

from gisrelay.application import directory_exports
from gisrelay.application.claims import id_claim
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.directory.names import Named
from gisrelay.domain.errors import DamagedStreamError
from gisrelay.domain.export import premises
from gisrelay.domain.export.events import Purpose
from gisrelay.domain.numbered import UNIQUE_NUMBER, WHOLE_HOUSE


def house_numbers(uow: UnitOfWork) -> list[Named]:
    """Return the numbers that accepted records and cached lists have. This reads every house."""
    return [*_of_records(uow), *_of_lists(uow)]


def _of_records(uow: UnitOfWork) -> Iterator[Named]:
    for house in uow.tx.records.houses(None):
        for stream in uow.tx.claims.claimants(id_claim(house)):  # a house's id is its FIAS GUID
            with suppress(DamagedStreamError):  # `audit verify` reports it
                if number := uow.vault.ids(uow.record(stream).ids).get(UNIQUE_NUMBER):
                    yield Named(number, house)


def _of_lists(uow: UnitOfWork) -> Iterator[Named]:
    for operation in premises.EXPORTS:
        streams = directory_exports.kept_streams(uow, operation, Purpose.BOOK)
        for export in directory_exports.readable(uow, streams):
            with suppress(DamagedStreamError):
                for row in directory_exports.rows_of(uow, export):
                    if row.get("Kind") == WHOLE_HOUSE:
                        yield Named(row["Ids"][UNIQUE_NUMBER], export.ordered.house)
