"""What the tables need from a database connection."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol

Parameters = Mapping[str, object]


class Rows(Protocol):
    """The result of a statement."""

    def fetchone(self) -> Any: ...  # noqa: ANN401 - the driver's own row

    def __iter__(self) -> Iterator[Any]: ...


class Sql(Protocol):
    """A connection in a transaction. Parameters are written `:name`."""

    def execute(self, statement: str, parameters: Parameters = ..., /) -> Rows: ...

    def executemany(self, statement: str, parameters: Iterable[Parameters], /) -> object: ...


def scalar(rows: Rows) -> Any:  # noqa: ANN401 - whatever the column holds
    """The first column of the first row, or None."""
    row = rows.fetchone()
    return None if row is None else row[0]
