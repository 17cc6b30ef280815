"""Checks the host's records and queries, as far as that needs no database."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, Protocol, TypeAlias

from gisrelay.application.ports import Ports
from gisrelay.domain import days, links
from gisrelay.domain.content import HOUSE, Content, Identity, ValidatedContent
from gisrelay.domain.errors import InvalidRecordError, NotFoundError, Problem, RelayError, suggest
from gisrelay.domain.export.pages import first_page, paging_fields
from gisrelay.domain.files import File
from gisrelay.domain.links import Extractor
from gisrelay.domain.operations import Layout
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.default_recipe import DefaultRecipe, Part
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.values import Data, Instant, checked_key, guid

MAX_REQUEST_BYTES = 8 * 2**20
"""A client reports that GIS takes no more than 10 MB."""

MAX_NATURAL_KEY_BYTES = 2_400
"""A longer one would not fit in PostgreSQL's index, and would fail every commit that it was in."""

ELEMENT = "element"
"""The field of the context that says which of an operation's kinds of item the data is."""

_ANY_GUID = "00000000-0000-0000-0000-100000000000"


Guard: TypeAlias = Callable[[str, Content, Content], None]
"""Takes a key, its content and new content. Raises `InvalidRecordError` if that may not follow."""


class Files(Protocol):
    """Reads the files that one record names."""

    @property
    def contents(self) -> Mapping[File, bytes]: ...

    def attach(self, given: Mapping[Any, Any], place: str) -> File: ...


@dataclass(frozen=True, slots=True)
class Submission:
    """A record that has passed every check that needs no database."""

    org: str
    operation: str
    key: str
    form: DefaultRecipe
    filed: ValidatedContent
    amends: bool
    due: Instant | None
    files: Mapping[File, bytes]
    guard: Guard | None = None
    is_sequel: bool = False  # an earlier line of the same input has its key

    @property
    def place(self) -> tuple[str, str, str]:
        """What names its record."""
        return self.org, self.operation, self.key


def layout_of(ports: Ports, operation: str, *, is_import: bool) -> Layout:
    """The layout of an operation that a user named. Raises `NotFoundError`."""
    layout = ports.codec.layout(operation)
    if layout.is_import != is_import:
        kind, verb = ("an import", "submit") if layout.is_import else ("an export", "export")
        raise NotFoundError(f"{layout.name} is {kind}; use `{verb}` for it")
    return layout


def check(
    ports: Ports, layout: Layout, record: Mapping[str, Any], files: Files, *, adopt: bool
) -> Submission:
    """Check a record as the host gave it. Raises `InvalidRecordError`."""
    org, key = guid(record.get("org"), "org"), checked_key(record.get("key"))
    data, context, due = (record.get(name) for name in ("data", "context", "due"))
    if not isinstance(data, Mapping):
        raise InvalidRecordError(Problem("data", "is required, and must be an object"))
    if not isinstance(context, Mapping | None):
        raise InvalidRecordError(Problem("context", "must be an object"))

    recipe, data = ports.recipes.get(layout.name), dict(data)
    named: Data = {}
    if adopt and recipe and (id_field := recipe.adoption_id_field) and id_field in data:
        named = {id_field: guid(data.pop(id_field), f"data.{id_field}")}
    with blaming(recipe):
        content = _content(
            ports, layout, recipe or DefaultRecipe(), key, data, dict(context or {}), files
        )
        content = replace(content, data=content.data | named)
        form = recipe if recipe and recipe.fits(content) else DefaultRecipe()
        if content.cleared and not (isinstance(form, Recipe) and form.can_clear):
            cause = f"cannot be cleared in {layout.name}; leave it out"
            raise InvalidRecordError(Problem(f"data.{content.cleared[0]}", cause))
        checked = form.checked(content)
        content = replace(checked, links=content.links, adopt=adopt, cleared=content.cleared)
        if content.links:  # a recipe may have dropped the fields that they stood in
            kept = json.dumps([content.data, content.context])
            wanted = (n for n in content.links if not (adopt and n.file))  # adopting sends nothing
            content = replace(content, links=tuple(n for n in wanted if n.stand_in in kept))

        ours = form.ours(content) if isinstance(form, Recipe) else None
        filed = _filed(ports, layout.name, form, content, ours)
        if adopt:
            _check_adoption(ports, recipe, filed)
        amends = any(refers_to(link, layout.name, key) for link in content.links)
        amends = amends or bool(ours and ours.amends)
    deadline = None if due is None else days.deadline(due, "due")
    return Submission(org, layout.name, key, form, filed, amends, deadline, files.contents)


@contextmanager
def blaming(form: DefaultRecipe | None) -> Iterator[None]:
    """Let a recipe that fails on a record refuse that record, and stop no others."""
    try:
        yield
    except RelayError:
        raise
    except Exception as error:
        if not isinstance(form, Recipe):
            raise
        cause = f"the recipe {type(form).__name__} failed on it with {error!r:.200}"
        raise InvalidRecordError(Problem("data", cause)) from error


def _check_adoption(ports: Ports, recipe: Recipe | None, filed: ValidatedContent) -> None:
    """No request validates an adoption's fields, so the query that is to find it is tried."""
    if recipe is None:
        raise InvalidRecordError(Problem("data", "cannot be adopted without a recipe"))
    if not (filed.identity.natural_key or filed.identity.gis_id):
        cause = f"does not name the row to adopt, which is known by {recipe.known_by}"
        raise InvalidRecordError(Problem("data", cause))
    query = recipe.query([Part(filed.content, filed.identity.gis_id)])
    ports.codec.measure(recipe.export, ports.codec.normalised(recipe.export, (), query, "query"))


def file(ports: Ports, operation: str, form: DefaultRecipe, content: Content) -> ValidatedContent:
    """Validate a request for the content alone, and note what delivery must know of it."""
    ours = form.ours(content) if isinstance(form, Recipe) else None
    return _filed(ports, operation, form, content, ours)


def _filed(
    ports: Ports, operation: str, form: DefaultRecipe, content: Content, ours: Row | None
) -> ValidatedContent:
    recipe = form if isinstance(form, Recipe) else None
    names = [ours.natural_key or "", *ours.likeness] if ours else []
    if any(len(name.encode()) > MAX_NATURAL_KEY_BYTES for name in names):
        cause = f"has a natural key of more than {MAX_NATURAL_KEY_BYTES} bytes"
        raise InvalidRecordError(Problem("data", cause))
    size, lines = 0, 0
    if not content.adopt:
        size, lines = ports.codec.measure(
            operation, form.request([_trial(content, ours, _ANY_GUID)])
        )
    if size > MAX_REQUEST_BYTES:
        cause = f"makes a request of more than {MAX_REQUEST_BYTES // 2**20} MiB"
        raise InvalidRecordError(Problem("data", cause))
    # Whether it has a recipe counts too: an import's entries are all read back, or none is.
    batch = _token([recipe is None, form.batch(content)])
    reading = _token(recipe.reading(content)) if recipe else ""
    return ValidatedContent(
        content, ours.identity if ours else Identity(), batch, reading, size, lines
    )


def trial(form: DefaultRecipe, content: Content, transport_guid: str) -> Part:
    """An item as it would go without a snapshot: as new, or with a stand-in for the id."""
    return _trial(content, form.ours(content) if isinstance(form, Recipe) else None, transport_guid)


def _trial(content: Content, ours: Row | None, transport_guid: str) -> Part:
    gis_id = ours and (ours.gis_id or (links.OWN_ROW if ours.amends else None))
    return Part(content, gis_id or None, transport_guid)


def check_query(ports: Ports, layout: Layout, query: object) -> Content:
    """Check an export's query. Raises `InvalidRecordError`."""
    if not isinstance(query, Mapping):
        raise InvalidRecordError(Problem("query", "must be an object"))
    for name in paging_fields(layout.name):
        if query.get(name) is not None:
            cause = "is set by gisrelay, which follows every page from the first; leave it out"
            raise InvalidRecordError(Problem(f"query.{name}", cause))
    extractor = Extractor(lambda field, _, named: _parent(ports, field, named, None))
    given = extractor.extract(first_page(layout.name, dict(query)), "query")
    data = ports.codec.normalised(layout.name, (), given, "query")
    ports.codec.measure(layout.name, data)
    return Content(data, {}, links=extractor.links)


def refers_to(link: links.Link, operation: str, key: str) -> bool:
    """Whether the link is to that record."""
    return link.parent is not None and (link.parent.operation, link.parent.key) == (operation, key)


def _content(
    ports: Ports,
    layout: Layout,
    form: DefaultRecipe,
    key: str,
    data: Data,
    context: Data,
    files: Files,
) -> Content:
    context = {name: value for name, value in context.items() if value not in (None, [])}
    elements = form.elements(layout)
    is_guessed = len(elements) > 1 and ELEMENT not in context
    if (element := context.pop(ELEMENT, elements[0])) not in elements:
        cause = f"{layout.name} has no {element!r:.60}; {suggest(str(element), elements)}"
        raise InvalidRecordError(Problem(f"context.{ELEMENT}", cause))
    house = guid(context[HOUSE], f"context.{HOUSE}") if context.get(HOUSE) else ""

    paths = {name: (name,) for name in sorted(layout.shared)} | dict(form.context_paths)
    if unknown := [name for name in context if name not in paths and name != HOUSE]:
        cause = f"unknown field; {suggest(str(unknown[0]), [*paths, HOUSE, ELEMENT])}"
        raise InvalidRecordError(Problem(f"context.{unknown[0]!s:.60}", cause))

    def guess(field: str, referred: str, named: str | None) -> tuple[str, str | None]:
        # Only the record's own key means its own operation: a contract's, say, lies elsewhere.
        is_own = referred == key and not isinstance(form, Recipe)
        return _parent(ports, field, named, layout.name if is_own else None)

    extractor = Extractor(guess, files.attach, house)

    def normalised(path: tuple[str, ...], given: object, place: str) -> Any:  # noqa: ANN401
        return ports.codec.normalised(layout.name, path, extractor.extract(given, place), place)

    given, cleared = merging.split_clears(extractor.extract(data, "data"))
    try:
        checked = ports.codec.normalised(layout.name, form.path(element, context), given, "data")
    except InvalidRecordError as error:
        unknown = [each.field for each in error.problems if each.cause.startswith("unknown field")]
        if not (is_guessed and any(field.count(".") == 1 for field in unknown)):
            raise
        cause = f"is left out, so this is taken for {element}; else give {', '.join(elements[1:])}"
        raise InvalidRecordError(*error.problems, Problem(f"context.{ELEMENT}", cause)) from None
    shared = {
        name: value
        for name, path in paths.items()
        if name in context
        and (value := normalised(path, context[name], f"context.{name}")) is not None
    }
    checked = merging.without(checked, cleared) if cleared else checked
    return Content(checked, shared, element, house, extractor.links, cleared=cleared)


def _parent(ports: Ports, field: str, named: str | None, own: str | None) -> tuple[str, str | None]:
    """The operation of the record that a reference in that field means, and which of its ids."""
    if named:
        try:
            named = layout_of(ports, named, is_import=True).name
        except NotFoundError as error:
            raise LookupError(str(error)) from None
    recipe = ports.recipes.get(named) if named else ports.recipes.referred_by(field)
    if recipe:
        return recipe.operation, recipe.referred_as.get(field)
    if not (operation := named or own):
        raise LookupError('does not say what it refers to; add "operation" beside "ref"')
    return operation, None


def _token(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]
