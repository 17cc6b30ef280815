"""Finds an operation's spreadsheet columns in the registry, and builds simple ones."""

from collections.abc import Sequence

from gisrelay.application.intake import validation
from gisrelay.application.ports import Ports
from gisrelay.domain.catalogue import ReaderPhrase, SheetPhrase
from gisrelay.domain.errors import InvalidRecordError, NotFoundError, Problem, SheetError, suggest
from gisrelay.domain.operations import Layout
from gisrelay.domain.recipes.registry import Registry
from gisrelay.domain.values import Data
from gisrelay.sheets.building import leaves, picked, require
from gisrelay.sheets.columns import ADDRESS, COMMON, HOUSE, JSON, Column, Values
from gisrelay.sheets.table import Table


def _refuse(_values: Values, _lines: Sequence[Values]) -> Data:
    raise InvalidRecordError(Problem(JSON.field, SheetPhrase.NO_VALUE()))


_AS_JSON = Table("records", COMMON, ((JSON.field,),), _refuse, lambda _: [{}])


def tables_in(registry: Registry) -> dict[str, Table]:
    """Return the columns of each registered operation that has its own."""
    return {name: table for name, table in registry.tables().items() if isinstance(table, Table)}


def table_for(registry: Registry, operation: str) -> Table:
    """Return an operation's columns. One that has none keeps its records in the JSON column."""
    return tables_in(registry).get(operation, _AS_JSON)


def import_named(ports: Ports, name: str) -> Layout:
    """Return the import that a user names by its operation, or by its kind such as `bills`."""
    try:
        return validation.layout_of(ports, ports.recipes.operation_named(name), is_import=True)
    except NotFoundError:
        if not name.islower():  # every operation has a capital
            raise
        hint = suggest(name, (each.name for each in tables_in(ports.recipes).values()))
        raise SheetError(ReaderPhrase.NO_SUCH_KIND(name=name, hint=hint)) from None


def flat_table(name: str, key: Column, *others: Column, by_house: bool = False) -> Table:
    """Return a table in which each column fills one top-level field of a record's data.

    The `key` column is required, and its value is also the record's key. With `by_house`, a row
    must have a house as well, which goes into the context.

        flat_table("spaces", Column("Number", "Номер|Number"), Column("Area", "Площадь|Area"))
    """
    fields = [column.field for column in (key, *others)]
    context = [HOUSE.field] * by_house

    def record(values: Values, _lines: Sequence[Values]) -> Data:
        require(values, key.field, *context)
        data = picked(values, *fields)
        return {"key": values[key.field], "context": picked(values, *context), "data": data}

    columns = (key, *others, *[ADDRESS, HOUSE] * by_house, *COMMON)
    return Table(
        name, columns, ((key.field,),), record, lambda each: [leaves(each)], key_field=key.field
    )
