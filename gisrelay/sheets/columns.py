"""Describes a spreadsheet's column, and defines the columns that all kinds of record share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from gisrelay.adapters.sheets.grid import Share
from gisrelay.domain.catalogue import Language, SheetPhrase
from gisrelay.domain.content import HOUSE as HOUSE_FIELD
from gisrelay.domain.errors import BadValueError
from gisrelay.sheets import cells

Values: TypeAlias = dict[str, str]
"""The cells that have a value, by their columns' `field`."""

CLEAR = "удалить"
"""The value of a cell that asks for its field to be cleared in GIS."""


@dataclass(frozen=True, slots=True, eq=False)
class Column:
    """A spreadsheet column: the record's `field` that it fills, its headings and its reader.

    `headings` are the Russian one, the English one and any others, with `|` between them. `read` is
    one of `cells`, such as `cells.number`. A `field` such as `PremisesGUID:ref` makes the cell a
    reference, and not the id itself. With `can_clear`, «удалить» in a cell clears the field in GIS.

    Where a record takes several rows, each has its own value in a column that is `per_line`. A
    template's drop-down list `offers` some texts, or else the choices of the reader. A column
    `gives_way_to` the fields that GIS takes in its place: a row with both sends those, with a note.
    """

    field: str
    headings: str
    read: Callable[[str], str] = cells.text
    in_template: bool = True
    can_clear: bool = False
    per_line: bool = False
    offers: Sequence[str] = ()
    gives_way_to: tuple[str, ...] = ()

    def value(self, text: str) -> str:
        """Return what a cell's tidied text means here, or nothing. Raises `ValueError`."""
        if text.strip('«»"').casefold() == CLEAR:
            if not self.can_clear:
                raise BadValueError(SheetPhrase.CANNOT_CLEAR())
            return CLEAR
        if isinstance(text, Share) and self.read is not cells.percent:
            return self.read(text.bare)
        return self.read(text)

    def heading(self, language: Language) -> str:
        """Return the column's main heading in that language."""
        return self.headings.split("|")[language == "en"]

    def written(self, value: str, language: Language) -> str:
        """Return a value as an office would write it in this column."""
        if isinstance(self.read, cells.Choice):
            return self.read.spelled(value, language)
        if language == "ru" and self.read in cells.QUANTITIES:
            return value.replace(".", ",")
        if self.read in (cells.day, cells.birthday, cells.month):
            return ".".join(reversed(value.split("-")))
        return value

    def choices(self, language: Language) -> Sequence[str]:
        """Return what a template's drop-down list has in this column."""
        if isinstance(self.read, cells.Choice) and not self.offers:
            return [self.read.spelled(value, language) for value in self.read.spellings]
        return self.offers


ORG = Column("org", "Организация|Organisation|Organization|org|orgPPAGUID", cells.guid_or_name)
KEY = Column("key", "Ключ|Key", cells.identifier, in_template=False)
DUE = Column("due", "Срок|Due|Due date|Срок передачи|Срок размещения", cells.moment)
HOUSE = Column(
    HOUSE_FIELD,
    "ФИАС дома|House FIAS|ФИАС|Код ФИАС|Код дома по ФИАС|GUID дома|FIAS|House|House GUID|"
    "FIAS house|House FIAS GUID",
    cells.guid_or_name,
    in_template=False,
)
ADDRESS = Column("address", "Адрес дома|House address|Адрес|Address", str)
HOUSE_NUMBER = Column("house number", "Уникальный номер дома|House GIS number", cells.identifier)
OPERATION = Column("operation", "Операция|Operation", in_template=False)
JSON = Column("json", "JSON|JSON", str, in_template=False)
PULLED = Column("pulled", "Метка выгрузки|Pulled", str, in_template=False)
REASON = Column("reason", "Причина отказа|Reason", in_template=False)
UNUSED = Column("", "№|No|№ п/п|№ записи|№ строки|Статус обработки", in_template=False)

COMMON = (ORG, DUE, KEY, OPERATION, JSON, PULLED, REASON, UNUSED)

ASSUMED_HOUSE = "assumed house"
"""A value that says that a row's house is only the one given for the whole file."""

NOT_SENT = "not sent"
"""The `field` of a known column that GIS's import has no place for. A note names it if filled."""
