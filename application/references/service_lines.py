"""Moves a bill's line to the element that its service's book calls for, once that is known."""

from collections.abc import Iterator, Mapping
from typing import Any

from gisrelay.application.ports import Ports
from gisrelay.domain.catalogue import LinkPhrase
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError
from gisrelay.domain.links import SERVICE_FIELD, DeadEnd, dead_end
from gisrelay.domain.values import Data


def placed(ports: Ports, content: Content, books: Mapping[str, int]) -> Data | DeadEnd:
    """Return the content's data with each line in its place, or why a line does not fit there.

    `books` has the book in which each `{"service": NAME}` was found, by its stand-in.
    """
    recipe = ports.recipes.with_service_lines()
    assert recipe, "intake takes such a reference only in that recipe's records"
    root, data = recipe.path(content.element, content.context), dict(content.data)
    for field, index, charge in _charges(content.data):
        for kind, line in charge.items():
            if (book := books.get(_service_of(line))) is None:
                continue
            if (right := recipe.service_lines[book]) == kind:
                continue
            try:
                place = f"data.{field}[{index}].{right}"
                moved = ports.codec.normalised(recipe.operation, (*root, field, right), line, place)
            except InvalidRecordError as error:
                link = next(n for n in content.links if n.stand_in == _service_of(line))
                name = link.named.name if link.named else ""
                return dead_end(
                    LinkPhrase.LINE_OF_OTHER_KIND(
                        name=name, book=book, kind=right, cause=error.text
                    )
                )
            data[field] = [*data[field][:index], {right: moved}, *data[field][index + 1 :]]
    return data


def _charges(data: Data) -> Iterator[tuple[str, int, Data]]:
    """Yield each entry of a list such as `ChargeInfo`, after the list's name and its index."""
    for field, entries in data.items():
        if isinstance(entries, list):
            yield from (
                (field, n, each) for n, each in enumerate(entries) if isinstance(each, dict)
            )


def _service_of(line: Any) -> str:  # noqa: ANN401
    service = line.get(SERVICE_FIELD) if isinstance(line, dict) else None
    return str(service.get("GUID")) if isinstance(service, dict) else ""
