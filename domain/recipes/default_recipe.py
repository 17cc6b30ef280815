"""How records become a request. An import without a recipe of its own has only this."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

from gisrelay.domain.blanks import without_blank_text
from gisrelay.domain.catalogue import RecipePhrase
from gisrelay.domain.content import Content
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.operations import ITEM, WHOLE_REQUEST, Layout
from gisrelay.domain.replies import Line
from gisrelay.domain.values import Data


@dataclass(frozen=True, slots=True)
class Part:
    """One item on its way into a request.

    `gis_id` is GIS's id for the row that the item is about, if that is known. `memo` is the
    `Row.memo` of that row in the snapshot. An item that is really sent has the `day` when it was
    submitted.
    """

    content: Content
    gis_id: str | None = None
    transport_guid: str = ""
    memo: Mapping[str, str] = field(default_factory=dict)
    day: str = ""

    def marked(self, data: Data) -> Data:
        """Return `data` with the mark by which this item gets its TransportGUID."""
        return {**data, ITEM: self.transport_guid}


class OwnField(NamedTuple):
    """A field of a recipe's `own_form`, as `describe` shows it. `path` begins below `data`."""

    path: str
    type: str
    about: str
    is_required: bool = False
    is_list: bool = False


class DefaultRecipe:
    """Sends a record's data as it is, and takes everything else from the schema."""

    id_field: ClassVar[str | None] = None
    """The field of the data that takes GIS's id in an update."""

    needs_id: ClassVar[bool] = False
    """Whether a result that gives no id for a new record leaves it in doubt."""

    id_pattern: ClassVar[str] = r"\S{1,100}"
    """The pattern that an id must match when an operator types one."""

    context_paths: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """The context's fields that lie below the top of the request, each with its path."""

    spans_houses: ClassVar[bool] = False
    """Whether one request may carry the records of several houses."""

    own_example: ClassVar[Data] = {}
    """The least data that is in the recipe's `own_form`, if it has one."""

    own_fields: ClassVar[Sequence[OwnField]] = ()
    """The fields of that form."""

    def own_form(self, given: Mapping[Any, Any]) -> Data | None:  # noqa: ARG002
        """Check and return data that is written in the recipe's own form, and not the schema's.

        Return None for any other data. Raise `InvalidRecordError` to refuse it.
        """
        return None

    def sent_as(self, data: Data) -> str | None:  # noqa: ARG002
        """Return the import that carries such data, if that is not the record's own."""
        return None

    def elements(self, layout: Layout) -> Sequence[str]:
        """Return the values that `context.element` may have. The first is the default."""
        return list(layout.items)

    def path(self, element: str, context: Collection[str]) -> tuple[str, ...]:  # noqa: ARG002
        """Return the path from the request to the element whose content is the record's data."""
        return () if element == WHOLE_REQUEST else (element,)

    def checked(self, content: Content) -> Content:
        """Return the content as it is to be stored. Raise `InvalidRecordError` to refuse it."""
        return content

    def check_change(self, earlier: Content, later: Content, ids: Collection[str] | None) -> None:  # noqa: ARG002
        """Refuse a version that would not replace the `earlier` one, which GIS may hold.

        `ids` are the ids that GIS gave the earlier version, or None while that is on its way.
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
        """Return whether the later version says nothing that the earlier one did not."""
        return earlier == later or _without_blanks(earlier) == _without_blanks(later)

    def batch(self, content: Content) -> object:
        """Return a value that must be equal for records of one house to share a request."""
        return [content.element, content.context]

    def batch_limit(self, layout: Layout, content: Content) -> int:
        """Return how many records like this one a request may carry."""
        return layout.items[content.element]

    def request(self, parts: Sequence[Part]) -> Data:
        """Return the request's content. Each item in it must have passed through `Part.marked`."""
        first = parts[0].content
        items = [part.marked(self.item(part)) for part in parts]
        return (
            items[0] if first.element == WHOLE_REQUEST else first.context | {first.element: items}
        )

    def item(self, part: Part) -> Data:
        """Return the data that is sent for one item."""
        update = {self.id_field: part.gis_id} if self.id_field and part.gis_id else {}
        return part.content.data | update

    def gis_id(self, line: Line) -> str | None:
        """Return GIS's id for the record, from the result line that accepts it."""
        return line.gis_id or line.ids.get("UniqueNumber")

    def ids(self, line: Line) -> Mapping[str, str]:
        """Return the record's other ids from that line, under GIS's names for them."""
        return line.ids

    def personal(self, content: Content) -> set[str]:
        """Return the values that may identify a person, to keep out of other records' errors."""
        return set(_texts(content.data))


def _without_blanks(content: Content) -> Content:
    data, context = map(without_blank_text, (content.data, content.context))
    return replace(content, data=data, context=context)


def _texts(value: object) -> list[str]:
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return [text for each in inner for text in _texts(each)]
    return [str(value).strip()]
