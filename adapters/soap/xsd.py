"""Reads XSD declarations into the model. It knows as much of XSD as GIS's packages use."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cache, partial
from urllib.parse import urljoin

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.model import UNBOUNDED, Body, Field, Group, repeatable
from gisrelay.adapters.soap.values import Simple
from gisrelay.adapters.soap.xml import BASE, XSD, Element

_SIGNATURE = "{http://www.w3.org/2000/09/xmldsig#}Signature"
_VERSION = f"{{{BASE}}}version"
_PARTICLES = ("element", "sequence", "choice", "all", "group")


class Declarations:
    """The named declarations of one schema and of all that it imports."""

    def __init__(self, root: Element, url: str, parse: Callable[[str], Element]) -> None:
        self._named: dict[tuple[str, str], Element] = {}
        self._body_of = cache(self._read_body)
        self._prefixes = {BASE: "base"}
        pending, seen = [(root, url)], {url}
        while pending:
            schema, base = pending.pop()
            if (namespace := schema.get("targetNamespace")) and namespace not in self._prefixes:
                self._prefixes[namespace] = _new_prefix(namespace, self._prefixes.values())
            for child in _children(schema):
                if location := child.get("schemaLocation"):
                    if (other := urljoin(base, location)) not in seen:
                        seen.add(other)
                        pending.append((parse(other), other))
                elif child.get("name"):
                    kind = "type" if xml.name(child).endswith("Type") else xml.name(child)
                    self._named[kind, _tag(child, schema.get("targetNamespace"))] = child

    def element(self, tag: str) -> Field:
        """Return the top-level element with that qualified name."""
        return self._field(self._named["element", tag])

    def _field(self, node: Element) -> Field:
        kind = xml.name(node)
        declared = self._named[kind, _resolve(node, "ref")] if node.get("ref") else node
        schema = next(declared.iterancestors(f"{{{XSD}}}schema"))
        form = declared.get("form") or schema.get(f"{kind}FormDefault")
        qualified = declared.getparent() is schema or form == "qualified"
        namespace = schema.get("targetNamespace") if qualified else None
        least, most = _occurs(node)
        return Field(
            declared.attrib["name"],
            _tag(declared, namespace),
            partial(self._body_of, declared),
            int(node.get("use") == "required") if kind == "attribute" else least,
            most,
            node.get("fixed") or declared.get("fixed"),
            _description(node) or _description(declared),
            is_attribute=kind == "attribute",
            prefix=self._prefixes[namespace] if namespace else "",
        )

    def _read_body(self, node: Element) -> Body:
        """Read what an element, an attribute or a type holds."""
        match xml.name(node):
            case "simpleType":
                return self._simple(node)
            case "complexType":
                return self._complex(node)
            case _:
                return self._type_of(node, "type")

    def _type_of(self, node: Element, attribute: str) -> Body:
        if node.get(attribute) is None:
            inline = next(_children(node, "simpleType", "complexType"), None)
            return Body(Simple("string")) if inline is None else self._body_of(inline)
        namespace, _, name = (tag := _resolve(node, attribute)).rpartition("}")
        if namespace == f"{{{XSD}":
            return Body(Simple(name))
        body = self._body_of(self._named["type", tag])
        simple = body.simple and replace(body.simple, names=(*body.simple.names, name))
        return body._replace(simple=simple, type_name=name)

    def _simple(self, node: Element) -> Body:
        derivation = next(_children(node, "restriction", "list", "union"))
        if xml.name(derivation) == "restriction":
            return _restricted(self._type_of(derivation, "base"), derivation)
        # A list or a union is text to us, and the validator checks its items.
        words = self._type_of(derivation, "itemType").simple
        return Body(Simple("string", choices=words.choices if words else ()))

    def _complex(self, node: Element) -> Body:
        base = Body()
        if (content := next(_children(node, "complexContent", "simpleContent"), None)) is not None:
            node = next(_children(content, "extension", "restriction"))
            base = self._type_of(node, "base")
            if xml.name(node) == "restriction":
                base = _restricted(base, node)._replace(group=Group())

        attributes = {each.tag: each for each in base.attributes}
        version = base.version
        for attribute in map(self._field, _children(node, "attribute")):
            if attribute.tag == _VERSION:
                version = attribute.fixed or ""
            elif attribute.name != "Id":  # only a signature refers to an Id
                attributes[attribute.tag] = attribute
        group = Group(parts=(*base.group.parts, *self._parts(node)))
        return Body(base.simple, group, tuple(attributes.values()), version=version)

    def _parts(self, parent: Element) -> Iterator[Field | Group]:
        for node in _children(parent, *_PARTICLES):
            least, most = _occurs(node)
            if xml.name(node) == "element":
                if most and not (node.get("ref") and _resolve(node, "ref") == _SIGNATURE):
                    yield self._field(node)
                continue
            holder = self._named["group", _resolve(node, "ref")] if node.get("ref") else node
            group = Group(xml.name(node) == "choice", tuple(self._parts(holder)), least, most)
            yield replace(repeatable(group), least=least, most=most) if most > 1 else group


def _new_prefix(namespace: str, taken: Collection[str]) -> str:
    """Return the initials of a namespace's last step, such as `hm` for `house-management/`."""
    words = re.findall("[a-z]+", namespace.rstrip("/").rpartition("/")[2])
    initials = "".join(word[0] for word in words[:2]) or "n"
    return f"{initials}{len(taken)}" if initials in taken else initials


def _restricted(base: Body, restriction: Element) -> Body:
    if base.simple is None:
        return base
    given = [(xml.name(each), each.get("value")) for each in _children(restriction)]
    facets = {name: value for name, value in given if value is not None}
    patterns = "|".join(value or "" for name, value in given if name == "pattern")
    choices = tuple(value or "" for name, value in given if name == "enumeration")
    simple = replace(
        base.simple,
        facets={**base.simple.facets, **facets},
        patterns=(*base.simple.patterns, *filter(None, [patterns])),
        choices=choices or base.simple.choices,
    )
    return base._replace(simple=simple)


def _children(parent: Element, *names: str) -> Iterator[Element]:
    return parent.iterchildren([f"{{{XSD}}}{name}" for name in names or "*"])


def _occurs(node: Element) -> tuple[int, int]:
    most = node.get("maxOccurs", "1")
    return int(node.get("minOccurs", "1")), UNBOUNDED if most == "unbounded" else int(most)


def _resolve(node: Element, attribute: str) -> str:
    prefix, _, name = node.attrib[attribute].rpartition(":")
    return f"{{{node.nsmap.get(prefix or None, '')}}}{name}"


def _tag(declared: Element, namespace: str | None) -> str:
    name = declared.attrib["name"]
    return f"{{{namespace}}}{name}" if namespace else name


def _description(node: Element) -> str:
    notes = node.iterfind(f"{{{XSD}}}annotation/{{{XSD}}}documentation")
    return " ".join(" ".join(text for note in notes for text in note.itertext()).split())
