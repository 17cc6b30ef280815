"""Which operation has which columns."""

from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.recipes.accounts import Accounts
from gisrelay.domain.recipes.readings import Readings
from gisrelay.domain.values import Data
from gisrelay.sheets.accounts import ACCOUNTS
from gisrelay.sheets.readings import READINGS
from gisrelay.sheets.table import COMMON, JSON, Table, Values

TABLES = {Accounts.operation: ACCOUNTS, Readings.operation: READINGS}


def _refuse(_: Values) -> Data:
    raise InvalidRecordError(Problem(JSON.field, "has no value"))


_AS_JSON = Table("records", COMMON, ((JSON.field,),), _refuse, lambda _: {}, {})


def table_of(operation: str) -> Table:
    """An operation with no columns of its own has its records in the JSON column."""
    return TABLES.get(operation, _AS_JSON)
