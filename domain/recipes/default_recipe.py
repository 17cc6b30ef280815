"""How records become a request. An import without a recipe has only this."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from gisrelay.domain.blanks import without_blank_text
from gisrelay.domain.catalogue import RecipePhrase
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.operations import ITEM, WHOLE_REQUEST, Layout
from gisrelay.domain.replies import Line
from gisrelay.domain.values import Data


@dataclass(frozen=True, slots=True)
class Part:
    """An item on its way into a request. `gis_id` is of the row that it is about, if known.

    `memo` is what the snapshot's row asked to have remembered.
    """

    content: Content
    gis_id: str | None = None
    transport_guid: str = ""
    memo: Mapping[str, str] = field(default_factory=dict)

    def marked(self, data: Data) -> Data:
        """`data` as the content of the element that is this item."""
        return {**data, ITEM: self.transport_guid}


class DefaultRecipe:
    """By default all comes from the schema, and the data goes as it is."""

    id_field: ClassVar[str | None] = None
    """The field of the data that takes GIS's id in an update."""

    needs_id: ClassVar[bool] = False
    """Whether a result that gives no id for a new record leaves it in doubt."""

    id_pattern: ClassVar[str] = r"\S{1,100}"
    """What an id that an operator types must look like."""

    context_paths: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """Fields of the context that lie deeper in the request than its top, with the way there."""

    def elements(self, layout: Layout) -> Sequence[str]:
        """What `context.element` may be. The first is the default."""
        return list(layout.items)

    def path(self, element: str, context: Collection[str]) -> tuple[str, ...]:  # noqa: ARG002
        """The way from the request to the element that `data` is the content of."""
        return () if element == WHOLE_REQUEST else (element,)

    def checked(self, content: Content) -> Content:
        """The content as it is to be stored. Raises `InvalidRecordError`."""
        return content

    def check_change(self, earlier: Content, later: Content, ids: Collection[str] | None) -> None:  # noqa: ARG002
        """Refuse a version that would not replace the `earlier` one, which GIS may hold.

        `ids` are those that GIS gave that one; None while it is on its way.
        """
        sent = json.dumps([later.data, later.context], ensure_ascii=False)
        if ids is None:
            cause = RecipePhrase.ID_NOT_KNOWN_YET()
        elif ids and not any(f'"{each}"' in sent for each in ids):
            cause = RecipePhrase.HELD_AS(id=next(iter(ids)))
        else:
            return
        raise InvalidRecordError(Problem("data", RecipePhrase.WOULD_BE_SECOND(cause=cause)))

    def restates(self, earlier: Content, later: Content) -> bool:
        """Whether a version says nothing that the one before it has not said."""
        return earlier == later or _without_blanks(earlier) == _without_blanks(later)

    def batch(self, content: Content) -> object:
        """What records of one house must agree in to share a request."""
        return [content.element, content.context]

    def batch_limit(self, layout: Layout, content: Content) -> int:
        """How many such records a request may carry."""
        return layout.items[content.element]

    def request(self, parts: Sequence[Part]) -> Data:
        """The request's content, with each item `marked`."""
        first = parts[0].content
        items = [part.marked(self.item(part)) for part in parts]
        return (
            items[0] if first.element == WHOLE_REQUEST else first.context | {first.element: items}
        )

    def item(self, part: Part) -> Data:
        """What is sent for one item."""
        update = {self.id_field: part.gis_id} if self.id_field and part.gis_id else {}
        return part.content.data | update

    def gis_id(self, line: Line) -> str | None:
        """GIS's id for the record, from the line that accepts it."""
        return line.gis_id or line.ids.get("UniqueNumber")

    def ids(self, line: Line) -> Mapping[str, str]:
        """Its other ids, by GIS's names for them."""
        return line.ids

    def personal(self, content: Content) -> set[str]:
        """The values that may point to a person, to be kept out of other records' errors."""
        return set(_texts(content.data))


def _without_blanks(content: Content) -> Content:
    data, context = map(without_blank_text, (content.data, content.context))
    return replace(content, data=data, context=context)


def _texts(value: object) -> list[str]:
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return [text for each in inner for text in _texts(each)]
    return [str(value).strip()]
