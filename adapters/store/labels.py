"""Labels: small numbers that stand for organisations, operations and houses in the long tables.

`records` and `claims` would otherwise repeat the same few GUIDs and names in each row and index.
Format 1 has no labels, and there each text stands for itself. A label is stored as text, so that a
host of that format which still posts to the outbox finds no record, instead of failing.
"""

from collections.abc import Callable, Collection, Iterable

from gisrelay.adapters.store.session import ENTRY_BYTES, Session, Table
from gisrelay.adapters.store.sql import scalar

_TABLE = Table("labels", ("label", "meaning"))
_LABELLED_COLUMNS = ("org", "operation", "house", "export")


class Labels:
    """Gives out labels, and spells the SQL that turns a text into its label and back."""

    def __init__(self, sql: Session, is_upgraded: Callable[[], bool]) -> None:
        self._sql = sql
        self._is_upgraded = is_upgraded
        self._labels: dict[str, str | None] = sql.cache()
        self._last: dict[None, int] = sql.cache()

    def of(self, text: str) -> str:
        """Return SQL for the label of the text that an expression gives. It is NULL if unknown."""
        return f"(SELECT label FROM labels WHERE meaning = {text})" if self._is_upgraded() else text

    def text(self, label: str) -> str:
        """Return SQL for the text that a column's label stands for."""
        return (
            f"(SELECT meaning FROM labels WHERE label = {label})" if self._is_upgraded() else label
        )

    def selected(self, columns: Iterable[str]) -> str:
        """Return the list for a SELECT of those columns, with texts in place of labels."""
        return ", ".join(self.text(each) if each in _LABELLED_COLUMNS else each for each in columns)

    def equal(self, *columns: str) -> str:
        """Return a condition that each column has the value of the parameter with its name."""
        values = (self.of(f":{n}") if n in _LABELLED_COLUMNS else f":{n}" for n in columns)
        return " AND ".join(map("{} = {}".format, columns, values)) or "TRUE"

    def given(self, text: str) -> str:
        """Return the label to store for a text, which gets a new one if it has none yet."""
        if text not in self._labels:
            self.prefetch([text])
        return self._labels[text] or self._added(text)

    def prefetch(self, texts: Collection[str]) -> None:
        """Read at once the labels of those texts, or that they have none."""
        wanted = [each for each in texts if each not in self._labels]
        statement = "SELECT meaning, label FROM labels WHERE meaning IN ({})"
        found = {row[0]: row[1] for row in self._sql.execute_for_keys(statement, wanted)}
        self._labels |= {each: found.get(each) for each in wanted}
        self._sql.count_cached(len(wanted) * ENTRY_BYTES)

    def _added(self, text: str) -> str:
        statement = "SELECT count(*) FROM labels"
        last = self._last.get(None) or scalar(self._sql.execute_unflushed(statement)) or 0
        self._last[None] = last + 1
        label = self._labels[text] = str(last + 1)
        self._sql.put(_TABLE, (label, text))
        return label
