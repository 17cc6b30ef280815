"""Validates the host's records and queries, as far as that needs no database."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from typing import Any, TypeAlias

import msgspec
from msgspec import structs

from gisrelay.application.ports import Ports
from gisrelay.application.ports.gateway import Measure
from gisrelay.application.references.extraction import Extractor, Files
from gisrelay.application.typed_vault import Note
from gisrelay.domain import days, links
from gisrelay.domain.catalogue import (
    CommonPhrase,
    DirectoryPhrase,
    IntakePhrase,
    PullPhrase,
    RecipePhrase,
)
from gisrelay.domain.content import HOUSE, Content, Identity, Source, ValidatedContent
from gisrelay.domain.directory.names import checked_address
from gisrelay.domain.errors import InvalidRecordError, NotFoundError, Problem, RelayError, suggest
from gisrelay.domain.export.pages import first_page, paging_fields
from gisrelay.domain.files import File
from gisrelay.domain.intake import pulled_mark
from gisrelay.domain.intake.endings import NewVersion
from gisrelay.domain.operations import Layout
from gisrelay.domain.recipes import merging
from gisrelay.domain.recipes.default_recipe import DefaultRecipe, Part
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import Row
from gisrelay.domain.recipes.stepped import SteppedRecipe
from gisrelay.domain.values import OBJECTS, Data, Instant, checked_key, guid

MAX_REQUEST_BYTES = 8 * 2**20
"""The limit on one request. A client reports that GIS takes no more than 10 MB."""

MAX_NATURAL_KEY_BYTES = 2_400
"""A longer natural key would not fit PostgreSQL's index, and would fail every commit with it."""

ELEMENT = "element"
"""The field of the context that says which of an operation's kinds of item the data is."""

ADDRESS = "address"
"""The field of the context in which a house's own record may give its address. It is not sent."""

_ANY_GUID = "00000000-0000-0000-0000-100000000000"
_NO_VALUE: tuple[object, ...] = (None, [], "")
_SORTED_JSON = json.JSONEncoder(sort_keys=True)
_UNKNOWN_FIELD = CommonPhrase.UNKNOWN_FIELD.code


Guard: TypeAlias = Callable[[str, Content, Content], None]
"""A spreadsheet's check of a key, its stored content and new content. It raises to refuse."""


@dataclass(frozen=True, slots=True)
class Submission:
    """A record that has passed every check that needs no database.

    It `amends` if it changes an existing row, and can never create one.
    """

    org: str
    operation: str
    key: str
    recipe: DefaultRecipe
    validated: ValidatedContent
    amends: bool
    due: Instant | None
    files: Mapping[File, bytes]
    guard: Guard | None = None
    is_sequel: bool = False  # an earlier line of the same input has its key
    force: bool = False  # GIS is to be read afresh, even if the content is unchanged
    if_vacant: bool = False  # it must not replace what another writer has put in its row
    is_as_pulled: bool = False  # GIS has held all of this content
    address: str = ""  # of the house that the record is, for the directory
    note: Note | None = None  # of the operator who handed it in
    digest: str = ""  # of the input, if it has one; see `unchanged.py`

    @property
    def full_key(self) -> tuple[str, str, str]:
        """The organisation, operation and key, which together name the record."""
        return self.org, self.operation, self.key

    @property
    def version(self) -> NewVersion:
        """The submission as the rules about endings see it."""
        recipe, validated = self.recipe, self.validated
        if not isinstance(recipe, Recipe):
            return NewVersion(validated, amends=self.amends)
        ends = validated.identity.closed and not recipe.reopens
        return NewVersion(validated, ends, self.amends, recipe.successor_has_a_new_key)

    def from_sheet(self, source: Source | None, guard: Guard | None) -> "Submission":
        """Return the submission with the spreadsheet row that it came from, and the row's guard."""
        return replace(self, validated=structs.replace(self.validated, source=source), guard=guard)


def layout_of(ports: Ports, operation: str, *, is_import: bool) -> Layout:
    """Return the layout of an operation that a user named. Raises `NotFoundError`."""
    layout = ports.codec.layout(operation)
    if layout.is_import != is_import:
        phrase = IntakePhrase.IS_AN_IMPORT if layout.is_import else IntakePhrase.IS_AN_EXPORT
        raise NotFoundError(str(phrase(operation=layout.name)))
    return layout


def full_key(ports: Ports, layout: Layout, record: Mapping[str, Any]) -> tuple[str, str, str]:
    """Return a record's organisation, operation and key. Raises `InvalidRecordError`."""
    org = ports.limit.checked(guid(record.get("org"), "org"), "org")
    return org, layout.name, checked_key(record.get("key"))


def check(
    ports: Ports,
    layout: Layout,
    record: Mapping[str, Any],
    files: Files,
    *,
    adopt: bool,
    force: bool = False,
    digest: str = "",
) -> Submission:
    """Validate a record as the host gave it. Raises `InvalidRecordError`.

    One that is as `pull` wrote it becomes an adoption, unless it is forced.
    """
    org, _, key = full_key(ports, layout, record)
    data, context, due = record.get("data"), record.get("context"), record.get("due")
    data = {} if data == [] else data  # PHP's empty object
    if not isinstance(data, OBJECTS):
        raise InvalidRecordError(Problem("data", IntakePhrase.DATA_REQUIRED()))
    if not (isinstance(context, OBJECTS) or context in _NO_VALUE):
        raise InvalidRecordError(Problem("context", CommonPhrase.NOT_AN_OBJECT()))

    mark = pulled_mark.checked_mark(record.get(pulled_mark.FIELD))
    registered, data = ports.recipes.get(layout.name), dict(data)
    context = dict(context or {})
    given_address = context.pop(ADDRESS, None) if ADDRESS not in layout.shared else None
    named: Data = {}
    if adopt and registered and (id_field := registered.adoption_id_field) and id_field in data:
        named = {id_field: guid(data.pop(id_field), f"data.{id_field}")}
    with blaming(registered):
        content = _content(ports, layout, registered or DefaultRecipe(), key, data, context, files)
        content = replace(content, data=content.data | named) if named else content
        recipe = registered if registered and registered.fits(content) else DefaultRecipe()
        if content.cleared and not (isinstance(recipe, Recipe) and recipe.can_clear):
            cause = IntakePhrase.CANNOT_CLEAR(operation=layout.name)
            raise InvalidRecordError(Problem(f"data.{content.cleared[0]}", cause))
        checked = recipe.checked(content)
        if mark or checked is not content:
            content = replace(checked, links=content.links, cleared=content.cleared, pulled=mark)
        is_as_pulled = bool(mark) and _is_as_pulled(recipe, content, adopt=adopt)
        can_be_forced = force and isinstance(recipe, Recipe) and recipe.is_editable
        adopt = adopt or (is_as_pulled and not can_be_forced)
        used = _links_in_use(content, adopt=adopt)
        if (content.adopt, content.links) != (adopt, used):
            content = replace(content, adopt=adopt, links=used)

        ours = recipe.ours(content) if isinstance(recipe, Recipe) else None
        validated = _validated(ports, layout.name, recipe, content, ours)
        if adopt:
            check_adoption(ports, registered, validated)
        amends = any(link.refers_to(layout.name, key) for link in content.links)
        amends = amends or bool(ours and ours.amends)
    deadline = None if due is None else days.deadline(due, "due")
    return Submission(
        org,
        layout.name,
        key,
        recipe,
        validated,
        amends,
        deadline,
        files.contents,
        force=force,
        is_as_pulled=force and is_as_pulled,
        address=_address(recipe, content, given_address),
        digest=digest,
    )


def _links_in_use(content: Content, *, adopt: bool) -> tuple[links.Link, ...]:
    """Leave out the links whose fields a recipe has dropped, and an adoption's unsent files."""
    if not content.links:
        return ()
    kept = msgspec.json.encode([content.data, content.context]).decode()
    return tuple(n for n in content.links if n.stand_in in kept and not (adopt and n.file))


def _address(recipe: DefaultRecipe, content: Content, given: object) -> str:
    address = checked_address(given, place := f"context.{ADDRESS}")
    if address and not (isinstance(recipe, Recipe) and recipe.is_a_house(content)):
        raise InvalidRecordError(Problem(place, DirectoryPhrase.ADDRESS_OF_NO_HOUSE()))
    return address


def checked_content(
    ports: Ports, layout: Layout, recipe: Recipe, data: Data, context: Data
) -> Content:
    """Return the content that `check` would make of data that has no file. It may be incomplete."""
    content = _content(ports, layout, recipe, "", data, context, None)
    return replace(recipe.checked(content), links=content.links, cleared=content.cleared)


def _is_as_pulled(recipe: DefaultRecipe, content: Content, *, adopt: bool) -> bool:
    """Return whether marked content is unedited. Refuse an edit that cannot update its row."""
    if not isinstance(recipe, Recipe):
        raise InvalidRecordError(Problem(pulled_mark.FIELD, PullPhrase.OTHER_ROW()))
    if pulled_mark.is_unedited(recipe, content):
        return True
    if not (adopt or recipe.is_editable or recipe.ours(content).closed):
        raise InvalidRecordError(Problem("data", PullPhrase.CANNOT_BE_EDITED()))
    return False


@contextmanager
def blaming(recipe: DefaultRecipe | None) -> Iterator[None]:
    """Turn a recipe's unexpected exception into a refusal of that one record."""
    try:
        yield
    except RelayError:
        raise
    except Exception as error:
        if not isinstance(recipe, Recipe):
            raise
        cause = IntakePhrase.RECIPE_FAILED(recipe=type(recipe).__name__, error=repr(error)[:200])
        raise InvalidRecordError(Problem("data", cause)) from error


def check_adoption(ports: Ports, recipe: Recipe | None, validated: ValidatedContent) -> None:
    """Refuse an adoption that names no row, or whose query would be invalid.

    An adoption sends no import, so only the query that is to find its row validates its fields.
    """
    if recipe is None:
        raise InvalidRecordError(Problem("data", IntakePhrase.ADOPTION_NEEDS_RECIPE()))
    if not (validated.identity.natural_key or validated.identity.gis_id):
        cause = IntakePhrase.ADOPTION_NAMES_NO_ROW(known_by=recipe.known_by)
        raise InvalidRecordError(Problem("data", cause))
    query = recipe.query([Part(validated.content, validated.identity.gis_id)])
    ports.codec.measure(recipe.export, ports.codec.normalised(recipe.export, (), query, "query"))


def validate_content(
    ports: Ports,
    operation: str,
    recipe: DefaultRecipe,
    content: Content,
    known: Measure | None = None,
) -> ValidatedContent:
    """Validate a request that holds only this content, and work out what delivery needs.

    A request whose measure is `known` has passed the schema already.
    """
    ours = recipe.ours(content) if isinstance(recipe, Recipe) else None
    return _validated(ports, operation, recipe, content, ours, known)


def _validated(
    ports: Ports,
    operation: str,
    recipe: DefaultRecipe,
    content: Content,
    ours: Row | None,
    known: Measure | None = None,
) -> ValidatedContent:
    ours = ours.tied_to(content.pulled_id) if ours else None
    names = [ours.natural_key or "", *ours.likeness] if ours else []
    if any(len(name.encode()) > MAX_NATURAL_KEY_BYTES for name in names):
        cause = IntakePhrase.NATURAL_KEY_TOO_LONG(most=MAX_NATURAL_KEY_BYTES)
        raise InvalidRecordError(Problem("data", cause))
    size, lines = known or (0, 0)
    if not (content.adopt or known):
        size, lines = ports.codec.measure(
            recipe.sent_as(content.data) or operation,
            recipe.request([_trial(content, ours, _ANY_GUID)]),
        )
    if size > MAX_REQUEST_BYTES:
        cause = IntakePhrase.REQUEST_TOO_LARGE(most=MAX_REQUEST_BYTES // 2**20)
        raise InvalidRecordError(Problem("data", cause))
    # Having a recipe is part of the batch: an import's items are all read back, or none is.
    batch = token([not isinstance(recipe, Recipe), recipe.batch(content)])
    reading = token(recipe.reading(content)) if isinstance(recipe, Recipe) else ""
    identity = ours.identity if ours else Identity()
    if content.adopt and content.pulled_id:
        identity = structs.replace(identity, as_pulled=True)
    validated = ValidatedContent(content, identity, batch, reading, size, lines)
    if isinstance(recipe, SteppedRecipe) and not (content.adopt or identity.closed):
        return structs.replace(validated, looks_up=recipe.looks_up)
    return validated


def trial_part(recipe: DefaultRecipe, content: Content, transport_guid: str) -> Part:
    """Return the item as it would be sent with no snapshot: new, or with a stand-in for its id."""
    return _trial(
        content, recipe.ours(content) if isinstance(recipe, Recipe) else None, transport_guid
    )


def _trial(content: Content, ours: Row | None, transport_guid: str) -> Part:
    gis_id = ours and (content.pulled_id or ours.gis_id or (links.OWN_ROW if ours.amends else None))
    return Part(content, gis_id or None, transport_guid)


def check_query(ports: Ports, layout: Layout, query: object) -> Content:
    """Validate an export's query, and return it with its links. Raises `InvalidRecordError`."""
    if not isinstance(query, Mapping):
        raise InvalidRecordError(Problem("query", CommonPhrase.NOT_AN_OBJECT()))
    for name in paging_fields(layout.name):
        if query.get(name) is not None:
            raise InvalidRecordError(Problem(f"query.{name}", IntakePhrase.PAGING_FIELD()))
    extractor = Extractor(ports, operation=layout.name)
    given = extractor.extract(first_page(layout.name, dict(query)), "query")
    given = ports.recipes.lasting_query(layout.name, given)
    data = ports.codec.normalised(layout.name, (), given, "query")
    ports.codec.measure(layout.name, data)
    return Content(data, {}, links=extractor.links)


def _content(
    ports: Ports,
    layout: Layout,
    recipe: DefaultRecipe,
    key: str,
    data: Data,
    context: Data,
    files: Files | None,
) -> Content:
    """Return the record's data and context, checked against the schema and spelled one way."""
    if isinstance(recipe, Recipe) and (sent_as := recipe.sent_as(data)):
        return _ending(ports, ports.codec.layout(sent_as), str(recipe.ending_flag), data, context)
    context = {name: value for name, value in context.items() if value not in _NO_VALUE}
    elements = recipe.elements(layout)
    is_guessed = len(elements) > 1 and ELEMENT not in context
    if (element := context.pop(ELEMENT, elements[0])) not in elements:
        shown, hint = repr(element)[:60], suggest(str(element), elements)
        cause = IntakePhrase.UNKNOWN_ELEMENT(operation=layout.name, element=shown, hint=hint)
        raise InvalidRecordError(Problem(f"context.{ELEMENT}", cause))
    house = guid(context[HOUSE], f"context.{HOUSE}") if context.get(HOUSE) else ""

    paths = {**_shared_paths(layout.shared), **recipe.context_paths}
    if unknown := [name for name in context if name not in paths and name != HOUSE]:
        cause = CommonPhrase.UNKNOWN_FIELD(hint=suggest(str(unknown[0]), [*paths, HOUSE, ELEMENT]))
        raise InvalidRecordError(Problem(f"context.{unknown[0]!s:.60}", cause))

    takes_own_key = not isinstance(recipe, Recipe) or recipe.own_book
    own = links.Parent(layout.name, key) if takes_own_key else None
    extractor = Extractor(ports, files, house, own, operation=layout.name)

    def normalised(path: tuple[str, ...], given: object, place: str) -> Any:  # noqa: ANN401
        return ports.codec.normalised(layout.name, path, extractor.extract(given, place), place)

    given, cleared = merging.split_clears(extractor.extract(data, "data"))
    try:
        checked = recipe.own_form(given) or ports.codec.normalised(
            layout.name, recipe.path(element, context), given, "data"
        )
    except InvalidRecordError as error:
        unknown = [each.field for each in error.problems if each.text.code == _UNKNOWN_FIELD]
        if not (is_guessed and any(field.count(".") == 1 for field in unknown)):
            raise
        cause = IntakePhrase.ELEMENT_GUESSED(element=element, others=", ".join(elements[1:]))
        raise InvalidRecordError(*error.problems, Problem(f"context.{ELEMENT}", cause)) from None
    shared = {
        name: value
        for name, path in paths.items()
        if name in context
        and (value := normalised(path, context[name], f"context.{name}")) is not None
    }
    checked = merging.without(checked, cleared) if cleared else checked
    return Content(checked, shared, element, house, extractor.links, cleared=cleared)


@cache
def _shared_paths(names: frozenset[str]) -> Mapping[str, tuple[str, ...]]:
    return {name: (name,) for name in sorted(names)}


def _ending(ports: Ports, layout: Layout, flag: str, data: Data, context: Data) -> Content:
    """Return an ending that is an item of another import. Its flag is in no schema."""
    if data[flag] is not True and str(data[flag]).strip().lower() not in ("true", "1"):
        raise InvalidRecordError(Problem(f"data.{flag}", RecipePhrase.ENDING_FLAG()))
    rest = {name: value for name, value in data.items() if name != flag}
    content = _content(ports, layout, DefaultRecipe(), "", rest, context, None)
    return replace(content, data=content.data | {flag: "true"})


def token(value: object) -> str:
    """Return a short hash that is equal for equal values."""
    return sha256(_SORTED_JSON.encode(value).encode()).hexdigest()[:24]
