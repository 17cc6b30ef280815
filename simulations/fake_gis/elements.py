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
    """Return the URI of one of GIS's namespaces, given its last part."""
    return f"http://dom.gosuslugi.ru/schema/integration/{name}/"


@cache
def maker_like(tag: str) -> ElementMaker:
    """Return a maker of elements in that tag's namespace, under a prefix of its own."""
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
ORG_REGISTRY = _maker("organizations-registry-common")
ORG_NUMBERS = _maker("organizations-base")
PARTY = _maker("organizations-registry-base")
LICENCES = _maker("licenses")


def _anywhere(path: str) -> str:
    return "/".join(f"{{*}}{step}" if step.isidentifier() else step for step in path.split("/"))


def every(element: Element, path: str) -> list[Element]:
    """Return the elements at a path of names, whatever their namespaces."""
    return element.findall(_anywhere(path))


def find(element: Element, path: str) -> Element | None:
    """Return the first element at a path, or None."""
    return element.find(_anywhere(path))


def has(element: Element, path: str) -> bool:
    """Return whether there is an element at a path."""
    return find(element, path) is not None


def text(element: Element, path: str) -> str:
    """Return the text of the first element at a path, or "" if there is none."""
    return element.findtext(_anywhere(path)) or ""


def texts(element: Element, path: str) -> list[str]:
    """Return the text of every element at a path."""
    return [each.text or "" for each in every(element, path)]


def guid(element: Element, path: str) -> str:
    """Return the GUID at a path in lower case, as the fake keeps it."""
    return text(element, path).lower()


def guids(element: Element, path: str) -> list[str]:
    """Return every GUID at a path, in lower case."""
    return [each.lower() for each in texts(element, path)]


def flag(element: Element, path: str) -> bool:
    """Return whether the boolean at a path is there and true."""
    return text(element, path).strip() in ("true", "1")


def day(element: Element, path: str) -> date | None:
    """Return the date at a path, without its offset."""
    found = text(element, path).strip()
    return date.fromisoformat(found[:10]) if found else None


def period(element: Element) -> tuple[int, int]:
    """Return the Year and Month that an element holds."""
    return int(text(element, "Year")), int(text(element, "Month"))


def holder(element: Element) -> Element:
    """Return the parent of an element that is known to have one."""
    return next(element.iterancestors())


def copy(element: Element) -> Element:
    """Return a copy that is safe to graft: lxml confuses trees that use one prefix differently."""
    make = maker_like(str(element.tag))
    content = map(copy, element) if len(element) else [element.text or ""]
    return make(xml.name(element), dict(element.attrib), *content)


def pick(element: Element, names: str) -> list[Element]:
    """Return copies of the children with those space-separated names, in the names' order."""
    return [copy(child) for name in names.split() for child in every(element, name)]


def without(element: Element, names: Collection[str]) -> Element:
    """Return a copy that lacks the children with those names."""
    kept = deepcopy(element)
    kept[:] = [child for child in kept if xml.name(child) not in names]
    return kept


def replacing(element: Element, *children: Element) -> Element:
    """Return a copy in which these children replace those with their names, and come last."""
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
    """Return a time as GIS spells it."""
    return datetime.fromtimestamp(now, MOSCOW).isoformat(timespec="milliseconds")


def today(now: float) -> date:
    """Return the date in Moscow at that time."""
    return datetime.fromtimestamp(now, MOSCOW).date()
