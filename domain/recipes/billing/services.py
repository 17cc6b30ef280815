"""The recipes for an organisation's own services: the elements of its books 1, 51 and 337.

A service keeps its code for life, and each update gives it a new GUID. GIS exports every version,
so one row stands for them all, and has the earlier GUIDs as its `other_ids`.
"""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from gisrelay.domain.catalogue import RecipePhrase, Text
from gisrelay.domain.content import Content
from gisrelay.domain.links import CODE_ID, VERSION_ID, WHOLE_ELEMENT
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.billing import book_elements
from gisrelay.domain.recipes.billing.book_elements import BookElement
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.pulling import PulledRecord, Surroundings
from gisrelay.domain.recipes.recipe import Asked, Recipe
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.recipes.spellings import CODED, Shape, caseless, reduced, text
from gisrelay.domain.replies import Line
from gisrelay.domain.values import Data, repeated

_ID, _ORDER, _NO_ORDER = "ElementGuid", "SortOrder", "SortOrderNotDefined"
_KIND, _RESOURCE, _PARENT = "MunicipalServiceRef", "MunicipalResourceRef", "ParentCode"
_INNER = "ImportGeneralMunicipalResource"
_RESOURCES_BOOK, _KINDS_BOOK = 2, 3
_DELETED_AS = "deleted as"  # in a row's memo: the view that it would have, were it recovered


class OwnServices(Recipe):
    """What the three books share. A subclass names its elements and fields, and reads its rows."""

    export = "exportDataProviderPagingNsiItem"
    row_elements = ("NsiElement",)
    id_field = _ID
    can_clear = True
    renews_id = True
    reopens = True
    sends_only_changes = True

    natural_key_field: ClassVar[str]

    item_name: ClassVar[str]
    """What follows Import, Recover or Delete in the names of the request's elements."""

    key_fields: ClassVar[Mapping[str, Shape]]
    """The fields of the natural key. The sort order is compared too."""

    @abstractmethod
    def described(self, element: BookElement) -> Data | None:
        """Return an exported service's key fields as an import has them, or None for a heading."""

    def flattened(self, data: Data) -> Data:
        """Return a description's fields side by side."""
        return data

    def nested(self, fields: Data) -> Data:
        """Return `flattened` fields as a record has them."""
        return fields

    def checked(self, content: Content) -> Content:
        return replace(content, house="")

    def personal(self, content: Content) -> set[str]:  # noqa: ARG002
        return set()

    def batch(self, content: Content) -> object:  # noqa: ARG002
        return None

    def query(self, parts: Sequence[Part]) -> Data:  # noqa: ARG002
        return {"RegistryNumber": str(self.own_book), "Page": "1"}

    def request(self, parts: Sequence[Part]) -> Data:
        request: dict[str, list[Data]] = defaultdict(list)
        for part in parts:
            verb, item = self._action(part)
            request[verb + self.item_name].append(part.marked(item))
        return dict(request)

    def ids(self, line: Line) -> Mapping[str, str]:
        return {**line.ids, VERSION_ID: line.gis_id} if line.gis_id else line.ids

    def ours(self, content: Content) -> Row:
        if verb := _verb(content):
            return Row(
                fields={},
                given=frozenset(),
                gis_id=caseless(content.data.get(_ID, "")) or None,
                closed=verb == "Delete",
                amends=True,
            )
        fields = self.flattened(content.data)
        return replace(self._row(fields), gis_id=caseless(fields.get(_ID, "")) or None)

    def theirs(self, data: Data, asked: Asked) -> Iterator[Row]:  # noqa: ARG002
        return map(self._exported, book_elements.latest(book_elements.versions_in(data)))

    def holdings(self, exported: Sequence[tuple[str, Data]], asked: Asked) -> ExportIndex | None:  # noqa: ARG002
        # The versions of one service are separate rows, which must be read together.
        if any(name not in self.row_elements for name, _ in exported):
            return None
        try:
            versions = (n for _, data in exported for n in book_elements.versions_in(data))
            return ExportIndex(map(self._exported, book_elements.latest(versions)))
        except (LookupError, TypeError, AttributeError, ValueError):
            return None

    def completed(self, content: Content, theirs: Row) -> Content:
        if _verb(content):
            return content
        given = self.flattened(content.data)
        held = self.flattened(merging.without(theirs.data, content.cleared))
        if given.keys() & {_ORDER, _NO_ORDER} or _ORDER not in held:
            return content
        return replace(content, data=self.nested(given | {_ORDER: held[_ORDER]}))

    def refusal(self, content: Content, theirs: Row) -> Text | None:  # noqa: ARG002
        return RecipePhrase.IS_A_HEADING() if theirs.vacant else None

    def as_record(self, theirs: Row, around: Surroundings) -> PulledRecord:  # noqa: ARG002
        keys = [theirs.label, f"{theirs.label} ({theirs.ids[CODE_ID]})"]
        return PulledRecord(keys, theirs.data)

    def _action(self, part: Part) -> tuple[str, Data]:
        """Return the verb and the item. Only the very service that was deleted is recovered."""
        version = part.memo.get(VERSION_ID) or part.gis_id
        named = {_ID: version} if version else {}
        if verb := _verb(part.content):
            return verb, part.content.data | named
        if part.memo.get(_DELETED_AS) == self.ours(part.content).view:
            return "Recover", named
        fields = merging.without(self.flattened(part.content.data), [_ID])
        return "Import", self._with_defaults(fields) | ({} if _DELETED_AS in part.memo else named)

    def _with_defaults(self, fields: Data) -> Data:
        return fields if _ORDER in fields else {_NO_ORDER: "true"} | fields

    def _row(self, fields: Data) -> Row:
        key = reduced(fields, self.key_fields)
        name = text(fields.get(self.natural_key_field, ""))
        parts = [each["Code"][0] if isinstance(each, dict) else each for (each,) in key.values()]
        return Row(
            fields=key | reduced(fields, {_ORDER: _unpadded, _PARENT: text}),
            natural_key=" / ".join(parts) if name else None,
            label=name,
        )

    def _exported(self, element: BookElement) -> Row:
        ids = {CODE_ID: element.code, VERSION_ID: element.guid}
        if (fields := self.described(element)) is None:
            row = Row(fields={}, natural_key=f"heading {element.code}", vacant=True)
        elif not element.name:
            raise LookupError("a service with no name might be ours")
        else:
            fields |= {_ORDER: element.sort_order} if element.sort_order else {}
            row = replace(self._row(fields), data=self.nested(fields))
        return replace(
            row,
            gis_id=element.guid,
            other_ids=element.other_guids,
            closed=not element.is_actual,
            ids=ids,
            memo={VERSION_ID: element.guid}
            | ({} if element.is_actual else {_DELETED_AS: row.view}),
        )


class AdditionalServices(OwnServices):
    """An additional service (book 1) is known by its name and unit."""

    operation = "importAdditionalServices"
    own_book = 1
    item_name = "AdditionalServiceType"
    natural_key_field = "AdditionalServiceTypeName"
    key_fields: ClassVar = dict.fromkeys((natural_key_field, "OKEI", "StringDimensionUnit"), text)
    known_by = f"{natural_key_field} and OKEI; or {_ID}"
    referred_as: ClassVar = {
        "AdditionalService.ServiceType": WHOLE_ELEMENT,
        "split.ASType": WHOLE_ELEMENT,
    }

    def described(self, element: BookElement) -> Data:
        unit = {"OKEI": element.okei} if element.okei else {}
        unit = unit or ({"StringDimensionUnit": element.unit_name} if element.unit_name else {})
        return {self.natural_key_field: element.name} | unit

    def _with_defaults(self, fields: Data) -> Data:
        return fields

    def completed(self, content: Content, theirs: Row) -> Content:  # noqa: ARG002
        return content  # it has no optional field to keep


class MunicipalServices(OwnServices):
    """A utility service (book 51) is known by its name, its kind and its resource."""

    operation = "importMunicipalServices"
    own_book = 51
    item_name = "MainMunicipalService"
    natural_key_field = "MainMunicipalServiceName"
    key_fields: ClassVar = {natural_key_field: text, _KIND: CODED, _RESOURCE: CODED}
    known_by = f"{natural_key_field}, {_KIND} and {_RESOURCE}; or {_ID}"
    referred_as: ClassVar = {
        "MunicipalService.ServiceType": WHOLE_ELEMENT,
        "split.MSType": WHOLE_ELEMENT,
    }

    def described(self, element: BookElement) -> Data | None:
        # The schema puts services on a second level, so the first may be exported too.
        is_bare = element.has_children or not element.name
        if is_bare and not element.parent and _RESOURCES_BOOK not in element.references:
            return None
        references = (element.parent.references if element.parent else {}) | element.references
        books = {_KIND: _KINDS_BOOK, _RESOURCE: _RESOURCES_BOOK}
        named = {field: references[book] for field, book in books.items() if book in references}
        return {self.natural_key_field: element.name} | named


class CommonResources(OwnServices):
    """A resource for common needs (book 337) is known by its name and its kind of resource.

    Its record is a heading with one resource in it. The heading gets a result line of its own.
    """

    operation = "importGeneralNeedsMunicipalResource"
    own_book = 337
    item_name = "GeneralMunicipalResource"
    natural_key_field = "GeneralMunicipalResourceName"
    key_fields: ClassVar = {natural_key_field: text, _RESOURCE: CODED}
    known_by = f"{natural_key_field} and {_RESOURCE}; or {_ID}"
    referred_as: ClassVar = {"GeneralMunicipalResource.ServiceType": WHOLE_ELEMENT}
    in_example = (_INNER,)

    def fits(self, content: Content) -> bool:
        return bool(_verb(content)) or len(repeated(content.data.get(_INNER))) == 1

    def flattened(self, data: Data) -> Data:
        inner: Data = next(iter(repeated(data.get(_INNER))), {})
        return merging.without(data, [_INNER]) | inner

    def nested(self, fields: Data) -> Data:
        parent = {_PARENT: fields[_PARENT]} if _PARENT in fields else {}
        return parent | {_INNER: [merging.without(fields, [_PARENT])]}

    def described(self, element: BookElement) -> Data | None:
        if (heading := element.parent) is None:
            return None
        while heading.parent:
            heading = heading.parent
        fields: Data = {
            _PARENT: heading.references.get(_RESOURCES_BOOK, {}).get("Code", heading.code),
            self.natural_key_field: element.name,
            _RESOURCE: (heading.references | element.references)[_RESOURCES_BOOK],
        }
        return fields | ({"OKEI": element.okei} if element.okei else {})

    def refusal(self, content: Content, theirs: Row) -> Text | None:
        was, now = theirs.data.get(_PARENT), content.data.get(_PARENT)
        if was and now and was != now and not theirs.closed:
            return RecipePhrase.OTHER_HEADING(code=was)
        return super().refusal(content, theirs)

    def request(self, parts: Sequence[Part]) -> Data:
        request = super().request(parts)
        headings: dict[str | None, list[Data]] = defaultdict(list)
        for item in request.pop(_INNER, ()):
            headings[item.pop(_PARENT, None)].append(item)
        tops = [{_PARENT: code, _INNER: items} for code, items in headings.items()]
        return request | ({"TopLevelMunicipalResource": tops} if tops else {})


def _verb(content: Content) -> str | None:
    """Return Delete or Recover if the record is only that, or None if it describes a service."""
    return next((verb for verb in ("Delete", "Recover") if content.element.startswith(verb)), None)


def _unpadded(sort_order: str) -> str:
    return text(sort_order).lstrip("0") or "0"
