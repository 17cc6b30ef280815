"""Reads and makes the elements that the fake stores and answers with."""

import re
from collections.abc import Collection, Iterable
from copy import deepcopy
from datetime import date, datetime, timedelta, timezone
from functools import cache

from lxml import etree
from lxml.builder import ElementMaker

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.xml import Element

MOSCOW = timezone(timedelta(hours=3))
# GIS gives dates in the house's own zone, so they do not come back as they were sent.
HOUSE_OFFSET = "+07:00"


def namespace(name: str) -> str:
    """One of GIS's namespaces, by its last part."""
    return f"http://dom.gosuslugi.ru/schema/integration/{name}/"


@cache
def maker_like(tag: str) -> ElementMaker:
    """Makes elements in the namespace of that tag, under a prefix that no other one gets."""
    uri = etree.QName(tag).namespace
    return ElementMaker(
        namespace=uri, nsmap={re.findall(r"[A-Za-z][\w-]*", uri)[-1]: uri} if uri else None
    )


def _maker(name: str) -> ElementMaker:
    return maker_like(f"{{{namespace(name)}}}any")


BASE = _maker("base")
ACCOUNT = _maker("account-base")
BOOK = _maker("nsi-base")
DIAL = _maker("metering-device-base")
BANK = _maker("payments-base")
BILL_NUMBER = _maker("bills-base")
HOUSES = _maker("house-management")
READINGS = _maker("device-metering")
BILLS = _maker("bills")
PAYMENTS = _maker("payment")
DEBTS = _maker("drs")


def _anywhere(path: str) -> str:
    return "/".join(f"{{*}}{step}" if step.isidentifier() else step for step in path.split("/"))


def every(element: Element, path: str) -> list[Element]:
    """The elements at a path of names, whatever their namespaces."""
    return element.findall(_anywhere(path))


def find(element: Element, path: str) -> Element | None:
    """The first of them."""
    return element.find(_anywhere(path))


def has(element: Element, path: str) -> bool:
    """Whether there is one."""
    return find(element, path) is not None


def text(element: Element, path: str) -> str:
    """Its text, which is empty if there is none."""
    return element.findtext(_anywhere(path)) or ""


def texts(element: Element, path: str) -> list[str]:
    """The texts of them all."""
    return [each.text or "" for each in every(element, path)]


def guid(element: Element, path: str) -> str:
    """A GUID in the one case that the fake keeps."""
    return text(element, path).lower()


def guids(element: Element, path: str) -> list[str]:
    """All such GUIDs."""
    return [each.lower() for each in texts(element, path)]


def flag(element: Element, path: str) -> bool:
    """Whether a boolean is there and true."""
    return text(element, path).strip() in ("true", "1")


def day(element: Element, path: str) -> date | None:
    """A date, without its offset."""
    found = text(element, path).strip()
    return date.fromisoformat(found[:10]) if found else None


def period(element: Element) -> tuple[int, int]:
    """The Year and Month that an element holds."""
    return int(text(element, "Year")), int(text(element, "Month"))


def holder(element: Element) -> Element:
    """The parent of an element that is known to have one."""
    return next(element.iterancestors())


def copy(element: Element) -> Element:
    """A copy that is safe to graft: lxml confuses two trees that use one prefix differently."""
    make = maker_like(str(element.tag))
    content = map(copy, element) if len(element) else [element.text or ""]
    return make(xml.name(element), dict(element.attrib), *content)


def pick(element: Element, names: str) -> list[Element]:
    """Copies of the children with those names, in the order of the names."""
    return [copy(child) for name in names.split() for child in every(element, name)]


def without(element: Element, names: Collection[str]) -> Element:
    """A copy that lacks the children with those names."""
    kept = deepcopy(element)
    kept[:] = [child for child in kept if xml.name(child) not in names]
    return kept


def replacing(element: Element, *children: Element) -> Element:
    """A copy in which these children take the place of their namesakes. Order is not kept."""
    kept = without(element, {xml.name(child) for child in children})
    kept.extend(map(copy, children))
    return kept


def reorder(element: Element, names: Iterable[str]) -> None:
    """Put the children with those names in that order, leaving the others where they are."""
    rank = {name: place for place, name in enumerate(names)}
    moved = (child for child in element if xml.name(child) in rank)
    ordered = iter(sorted(moved, key=lambda child: rank[xml.name(child)]))
    element[:] = [next(ordered) if xml.name(child) in rank else child for child in element]


def timestamp(now: float) -> str:
    """A time as GIS spells it."""
    return datetime.fromtimestamp(now, MOSCOW).isoformat(timespec="milliseconds")


def today(now: float) -> date:
    """GIS's date at that time."""
    return datetime.fromtimestamp(now, MOSCOW).date()
