"""Reads a reference book's elements for people: each with its code and its name."""

import re
from collections.abc import Iterable, Iterator

from gisrelay.domain.recipes.spellings import caseless, flag, text
from gisrelay.domain.values import Data, repeated

# GIS marks no field as an element's name, and each book has fields of its own.
_NOT_A_NAME = re.compile(r"(?i)сокращ|кратк|порядок сортировки|единица измерения|ссылка|дата ")
_A_NAME = re.compile(r"(?i)наименование|название")
_UNIT = re.compile(r"(?i)единица измерения")


def elements_in_force(rows: Iterable[Data], parent: str | None = None) -> Iterator[Data]:
    """Yield each element that is in force, followed by those nested in it."""
    for row in rows:
        code = text(row["Code"])
        if flag(row.get("IsActual", "")):
            fields = {
                " ".join(field["Name"].split()): value
                for field in repeated(row.get("NsiElementField"))
                if (value := _value(field))
            }
            yield {
                "code": code,
                "name": _name(fields),
                "guid": caseless(row["GUID"]),
                "parent": parent,
                "fields": fields,
            }
        yield from elements_in_force(repeated(row.get("ChildElement")), code)


def _value(field: Data) -> str:
    """Return a field's value as text: its own, its choices, or what it refers to."""
    reference = (field.get("NsiRef") or {}).get("Ref") or {}
    choices = ", ".join(each["Value"] for each in repeated(field.get("Position")))
    found = field.get("Value") or choices or reference.get("Name") or reference.get("Code")
    return text(found or field.get("Code") or "")


def _name(fields: dict[str, str]) -> str:
    """Return the value that best names an element. A bare number gets its unit."""
    texts = {label: each for label, each in fields.items() if each not in ("true", "false")}

    def rank(label: str) -> tuple[bool, bool, bool]:
        return bool(_NOT_A_NAME.match(label)), texts[label].isdecimal(), not _A_NAME.search(label)

    name = texts[min(texts, key=rank)] if texts else ""
    units = (each for label, each in texts.items() if _UNIT.match(label) and not each.isdecimal())
    return f"{name} {next(units, '')}".strip() if name.isdecimal() else name
