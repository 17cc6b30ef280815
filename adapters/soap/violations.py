"""Turns what the schema's validator finds in a request into problems of the submitted record."""

import re
from collections.abc import Iterator
from typing import Any

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.model import Field
from gisrelay.adapters.soap.values import Simple
from gisrelay.adapters.soap.wsdl import Violation
from gisrelay.domain.catalogue import CommonPhrase, SchemaPhrase, Text
from gisrelay.domain.errors import Problem
from gisrelay.domain.operations import ITEM, TRANSPORT_GUIDS
from gisrelay.domain.values import Data, repeated

# These read libxml2's messages, which alone say what it expected.
_NOISE = re.compile(r"^Element '[^']*'[:,] (\[facet '\w+'\] )?|\{[^}]*://[^}]*\}")
_SIGNATURE = re.compile(r"(?<=\( )Signature, ")  # it may stand there, but is not the user's to give
_EXPECTED = re.compile(r"This element is not expected\. Expected is (one of )?(.*)")
_FIXED = re.compile("fixed value constraint '(true|false)'$")

_LIMITS = {
    "SCHEMAV_CVC_FRACTIONDIGITS_VALID": ("fractionDigits", SchemaPhrase.FRACTION_DIGITS),
    "SCHEMAV_CVC_MAXEXCLUSIVE_VALID": ("maxExclusive", SchemaPhrase.MAX_EXCLUSIVE),
    "SCHEMAV_CVC_MAXINCLUSIVE_VALID": ("maxInclusive", SchemaPhrase.MAX_INCLUSIVE),
}
"""The facet and the phrase for each of libxml2's error types that is about a number's limit."""


def missing_fields(field: Field, data: Any, path: str) -> Iterator[Problem]:  # noqa: ANN401
    """Yield a problem for each required field that a request's content lacks."""
    if field.is_plain:
        return
    path = "data" if ITEM in data else path
    for inner in field.chosen(data):
        place = f"{path}.{inner.name}"
        if inner.name not in data and inner.least and inner.name not in TRANSPORT_GUIDS:
            yield Problem(place, CommonPhrase.REQUIRED())
        for index, each in enumerate(repeated(data.get(inner.name))):
            yield from missing_fields(inner, each, f"{place}[{index}]" if inner.most > 1 else place)


def as_problem(violation: Violation, request: Field, content: Data, root: str) -> Problem:
    """Return a violation within a request as a problem, under the name of the submitted field."""
    *steps, _ = [violation.element, *violation.element.iterancestors()]
    value: Any = content
    field, path = request, "data" if ITEM in content else root
    parent = path
    for element in reversed(steps):
        name = xml.name(element)
        field, value, path = field.fields[name], value.get(name), f"{path}.{name}"
        if isinstance(value, list):
            index = len(list(element.itersiblings(str(element.tag), preceding=True)))
            path, value = f"{path}[{index}]", value[index]
        parent = path.rpartition(".")[0]
        path = "data" if isinstance(value, dict) and ITEM in value else path

    message = _SIGNATURE.sub("", _NOISE.sub("", violation.message)).rstrip(".")[:400]
    # The validator blames the element that stands where a required one should.
    if expected := _EXPECTED.fullmatch(message):
        if expected[1]:
            return Problem(parent, SchemaPhrase.LACKS_ONE_OF(names=expected[2]))
        return Problem(parent, SchemaPhrase.LACKS_FIELD(name=expected[2]))
    if fixed := _FIXED.search(message):
        return Problem(path, SchemaPhrase.FIXED(value=fixed[1]))

    # The model keeps a type's narrowest facet, while libxml2 may name one that the type inherits.
    # So a phrase is used only if it says what libxml2 said.
    phrased = _facet_causes(violation, field.body.simple) if field.body.simple else ()
    verbatim = CommonPhrase.VERBATIM(text=message)
    return Problem(path, next((each for each in phrased if str(each) == message), verbatim))


def _facet_causes(violation: Violation, simple: Simple) -> Iterator[Text]:
    """Yield the causes that fit the violation's error type, with the limits from the schema."""
    value, facets = violation.element.text or "", simple.facets
    if violation.error_type in _LIMITS:
        facet, phrase = _LIMITS[violation.error_type]
        yield phrase(value=value, limit=facets.get(facet, ""))
    elif violation.error_type == "SCHEMAV_CVC_MAXLENGTH_VALID":
        yield SchemaPhrase.MAX_LENGTH(length=len(value), limit=facets.get("maxLength", ""))
    elif violation.error_type == "SCHEMAV_CVC_PATTERN_VALID":
        yield SchemaPhrase.ELEVEN_DIGITS(value=value)
        for pattern in (*simple.patterns, facets.get("pattern", "")):
            yield SchemaPhrase.PATTERN(value=value, pattern=pattern)
