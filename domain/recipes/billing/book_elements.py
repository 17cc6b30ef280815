"""Reads the exported elements of an organisation's own book, where each version is an element."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from gisrelay.domain.days import instant_of
from gisrelay.domain.recipes.spellings import caseless, flag, text
from gisrelay.domain.values import Data, repeated

_UNIT, _ORDER = "единица измерения", "порядок сортировки"
_NAMES = ("вид дополнительной услуги", "главная коммунальная услуга", "главный коммунальный ресурс")


@dataclass(frozen=True, slots=True)
class BookElement:
    """One version of an element. `references` has the `Code` and `GUID` that it names, by book."""

    code: str
    guid: str
    is_actual: bool
    modified: float
    name: str
    okei: str
    unit_name: str
    sort_order: str
    references: dict[int, Data]
    has_children: bool
    parent: "BookElement | None"
    other_guids: tuple[str, ...] = ()


def versions_in(data: Data, parent: BookElement | None = None) -> Iterator[BookElement]:
    """Yield an exported element, and then those nested in it."""
    fields = repeated(data.get("NsiElementField"))
    values = {" ".join(n["Name"].split()).lower(): text(n.get("Value") or "") for n in fields}
    # Only clients attest the fields' names, so any other text will serve as the name.
    others = (value for label, value in values.items() if not label.startswith((_UNIT, _ORDER)))
    names = (each for each in (*map(values.get, _NAMES), *others) if each)
    links = (each["NsiRef"] for each in fields if "Ref" in (each.get("NsiRef") or ()))
    element = BookElement(
        code=text(data["Code"]),
        guid=caseless(data["GUID"]),
        is_actual=bool(flag(data["IsActual"])),
        modified=instant_of(data.get("Modified") or data["StartDate"]),
        name=next((each for each in names if each not in ("true", "false")), ""),
        okei=next((text(each["Code"]) for each in fields if each.get("Code")), ""),
        unit_name=next((v for label, v in values.items() if v and label.startswith(_UNIT)), ""),
        sort_order=values.get(_ORDER, ""),
        references={int(each["NsiItemRegistryNumber"]): _reference(each["Ref"]) for each in links},
        has_children="ChildElement" in data,
        parent=parent,
    )
    yield element
    for child in repeated(data.get("ChildElement")):
        yield from versions_in(child, element)


def latest(versions: Iterable[BookElement]) -> Iterator[BookElement]:
    """Yield each code's version in force, or else its last, with the GUIDs of its others."""
    by_code: dict[str, dict[str, BookElement]] = defaultdict(dict)
    for version in versions:
        by_code[version.code][version.guid] = version
    for same in by_code.values():
        ordered = sorted(same.values(), key=lambda each: (each.is_actual, each.modified))
        for shown in [each for each in ordered if each.is_actual] or ordered[-1:]:
            ended = (n.guid for n in reversed(ordered) if not n.is_actual and n is not shown)
            yield replace(shown, other_guids=tuple(ended))


def _reference(ref: Data) -> Data:
    return {"Code": text(ref["Code"]), "GUID": caseless(ref["GUID"])}
