"""What a user says about a file, and what the reader says back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from gisrelay.domain.catalogue import Text


@dataclass(frozen=True, slots=True)
class SheetOptions:
    """How to read one spreadsheet, beyond what the settings say of all.

    `house` serves the rows that name none, and so does each of the `values`, by its heading.
    `columns` maps the file's headings to ours, and `ignore` lists those to leave out. `layout`
    names the settings' description of a file that has no header.
    """

    house: str | None = None
    ignore: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    values: Mapping[str, str] = field(default_factory=dict)
    layout: str | None = None


class Note(str):
    """An English sentence on what the reader passed over. `text.render("ru")` is the Russian."""

    text: Text

    def __new__(cls, text: Text) -> Self:
        note = super().__new__(cls, text)
        note.text = text
        return note

    def __getnewargs__(self) -> tuple[Text]:  # type: ignore[override]
        return (self.text,)
