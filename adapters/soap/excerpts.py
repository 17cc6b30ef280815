"""Cuts a request or a reply down to one record's part, for people to read."""

from collections import Counter
from collections.abc import Iterable, Iterator

from lxml import etree

from gisrelay.adapters.soap.xml import SOAP, Element, UnreadableError, name, parse
from gisrelay.application.ports.gateway import Excerpt, ExportMarks, ImportMarks
from gisrelay.domain.operations import TRANSPORT_GUIDS
from gisrelay.domain.search_terms import spelled
from gisrelay.domain.transport_guid import family

_MOST_UNREADABLE_BYTES = 10_000
_ABOUT_EVERY_RECORD = frozenset({"ErrorMessage", "Fault"})


def excerpt(raw: bytes, marks: ImportMarks | ExportMarks) -> Excerpt:
    """Return the SOAP body, indented, with a comment in place of other records' elements.

    Of bytes that are no XML, such as a proxy's error page, it returns the beginning.
    """
    try:
        root = parse(raw)
    except UnreadableError:
        text = raw[:_MOST_UNREADABLE_BYTES].decode(errors="replace")
        return Excerpt(text, is_cut=len(raw) > _MOST_UNREADABLE_BYTES)
    body = next(root.iterfind(f"{{{SOAP}}}Body/*"), root)
    if isinstance(marks, ImportMarks):
        foreign = _other_items(body, marks)
    else:
        foreign = _other_rows(body, marks)
    _leave_out(foreign)
    # zeep declares a namespace again on each element that uses it.
    prefixes = {uri: prefix for each in body.iter() for prefix, uri in each.nsmap.items() if prefix}
    etree.cleanup_namespaces(body, {prefix: uri for uri, prefix in prefixes.items()})
    etree.indent(body)
    return Excerpt(etree.tostring(body, encoding="unicode", with_tail=False), len(foreign))


def _other_items(body: Element, marks: ImportMarks) -> list[Element]:
    """Return the largest elements that have other records' TransportGUIDs and no other."""
    others: set[Element] = set()
    kept: set[Element] = set()
    for each in body.iter():
        if name(each) in TRANSPORT_GUIDS:
            (others if family(_text(each)) in marks.others else kept).update(each.iterancestors())
    only_theirs = others - kept - {body, *body.iterancestors()}
    return [n for n in body.iter() if n in only_theirs and n.getparent() not in only_theirs]


def _other_rows(body: Element, marks: ExportMarks) -> list[Element]:
    """Return the rows, and the members of any other list, that do not name the record."""
    leaves = [each for each in body.iter() if not len(each)]
    hits = {each for each in leaves if _names_the_record(each, marks)}
    hits = hits or {each for each in leaves if _text(each) in marks.parents}
    holding = hits.union(*(each.iterancestors() for each in hits))
    own = {each.getparent() for each in hits}

    def within(parent: Element) -> Iterator[Element]:
        namesakes = Counter(child.tag for child in parent)
        for child in parent:
            if child in own or name(child) in _ABOUT_EVERY_RECORD:
                continue
            if child not in holding and (namesakes[child.tag] > 1 or name(child) in marks.rows):
                yield child
            else:
                yield from within(child)

    return [] if name(body) in _ABOUT_EVERY_RECORD else list(within(body))


def _names_the_record(leaf: Element, marks: ExportMarks) -> bool:
    text, numbers = _text(leaf), marks.numbers.get(name(leaf))
    return text in marks.ids or bool(numbers and spelled(text) in numbers)


def _leave_out(elements: Iterable[Element]) -> None:
    """Replace each run of the elements by one comment that counts them."""
    comment, count = None, 0
    for each in elements:
        parent = each.getparent()
        assert parent is not None, "the body itself is never left out"
        if comment is None or each.getprevious() is not comment:
            comment, count = etree.Comment(), 0
            each.addprevious(comment)
        count += 1
        comment.text = f" … {count} … "
        parent.remove(each)


def _text(element: Element) -> str:
    return (element.text or "").strip().lower()
