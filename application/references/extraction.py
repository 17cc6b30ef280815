"""Finds the references in what a host submits, and swaps each for a stand-in.

It reads the attached files and the schemas, but not the database.
"""

from collections.abc import Mapping
from typing import Any, Protocol

from gisrelay.application.ports import Ports
from gisrelay.application.references.number_forms import WORDS, NumberForms
from gisrelay.application.references.refusals import refusal, refuse_unknown
from gisrelay.domain.book_names import MAX_NAME_LENGTH, is_a_name
from gisrelay.domain.catalogue import CommonPhrase, IntakePhrase, LinkPhrase
from gisrelay.domain.errors import NotFoundError
from gisrelay.domain.files import File
from gisrelay.domain.links import (
    ANY_BOOK,
    BOOK_GROUPS,
    EVERY_CODE,
    SERVICE_FIELD,
    WHOLE_ELEMENT,
    Code,
    ElementName,
    Link,
    Parent,
    stand_in,
)
from gisrelay.domain.values import LISTS, OBJECTS, SCALARS, checked_key

MAX_DEPTH = 64

_WORDS = WORDS | {"ref", "file", "book", "service"}
"""A reference has one of these words."""


class Files(Protocol):
    """Reads the files that one record names."""

    @property
    def contents(self) -> Mapping[File, bytes]:
        """The bytes of each file that has been attached."""

    def attach(self, given: Mapping[Any, Any], place: str) -> File:
        """Read the file that is named at a place in the record. Raises `InvalidRecordError`."""


class Extractor:
    """Swaps the references in one record or query for stand-ins, and keeps a link for each.

    `own` is the record itself, if its key alone is to mean it in any field.
    """

    def __init__(
        self,
        ports: Ports,
        files: Files | None = None,
        house: str = "",
        own: Parent | None = None,
        *,
        operation: str = "",
    ) -> None:
        self._operation = operation
        self._ports = ports
        self._files = files
        self._numbers = NumberForms(ports.recipes, house)
        self._own = own
        self._links: dict[str, Link] = {}

    @property
    def links(self) -> tuple[Link, ...]:
        """The links found so far, in an order that does not depend on how they were written."""
        return tuple(map(self._links.__getitem__, sorted(self._links)))

    def extract(self, given: object, place: str, depth: int = 0) -> Any:  # noqa: ANN401
        """Return `given` with stand-ins for its references. Raises `InvalidRecordError`."""
        if depth > MAX_DEPTH:
            raise refusal(place[:100], LinkPhrase.TOO_DEEP(most=MAX_DEPTH))
        if isinstance(given, LISTS):
            return [self.extract(each, f"{place}[{n}]", depth + 1) for n, each in enumerate(given)]
        if isinstance(given, str) or not isinstance(given, OBJECTS):
            return given
        if not _WORDS.isdisjoint(given) and (standing_in := self._reference(given, place)):
            return standing_in
        data = dict(given)
        for name, each in given.items():
            if depth == MAX_DEPTH or not isinstance(each, SCALARS):
                data[name] = self.extract(each, f"{place}.{name}", depth + 1)
        return data

    def _reference(self, given: Mapping[Any, Any], place: str) -> object:
        """Return what stands in for a reference, or None if `given` is none."""
        if "ref" in given:
            parent = self._parent(given, place)
            guid = self._keep(Link(stand_in(parent), place, parent=parent))
            return {"Code": "1", "GUID": guid} if parent.id == WHOLE_ELEMENT else guid
        # The data as a whole is no field, so there such a word is merely an unknown one.
        if "." in place and (link := self._numbers.link(given, place)):
            return self._keep(link)
        if "file" in given and self._files:
            refuse_unknown(given, ("file", "Name", "Description", "store"), place)
            file = self._files.attach(given, place)
            return {
                "Name": file.name,
                "Description": given.get("Description") or file.name,
                "Attachment": {
                    "AttachmentGUID": self._keep(Link(stand_in(file), place, file=file))
                },
                "AttachmentHASH": file.digest,
            }
        if ("book" in given and "name" in given) or ("service" in given and "." in place):
            named = _element_name(given, place) if "book" in given else self._service(given, place)
            # The code is a stand-in too, since natural keys are made of codes.
            return dict.fromkeys(
                ("Code", "GUID"), self._keep(Link(stand_in(named), place, named=named))
            )
        if "book" in given:
            code = _code(given, place)
            shown = "1" if code.code == EVERY_CODE else code.code
            return {"Code": shown, "GUID": self._keep(Link(stand_in(code), place, code=code))}
        return None

    def _keep(self, link: Link) -> str:
        known = self._links.setdefault(link.stand_in, link)
        if link.place < known.place:
            self._links[link.stand_in] = link
        return link.stand_in

    def _service(self, given: Mapping[Any, Any], place: str) -> ElementName:
        """Return the service that a `{"service": NAME}` names in a line of a list of charges."""
        refuse_unknown(given, ("service",), place)
        recipe = self._ports.recipes.with_service_lines()
        kinds = list(recipe.service_lines.values()) if recipe else []
        is_of_a_line = place.split(".")[2:] in ([kind, SERVICE_FIELD] for kind in kinds)
        if not (recipe and recipe.operation == self._operation and is_of_a_line):
            raise refusal(place, LinkPhrase.SERVICE_NEEDS_LINE(kinds=", ".join(kinds)))
        return ElementName(ANY_BOOK, _name(given["service"], f"{place}.service"))

    def _parent(self, given: Mapping[Any, Any], place: str) -> Parent:
        """Return the record that a `{"ref": KEY}` means: by its `operation`, or else its field."""
        refuse_unknown(given, ("ref", "operation", "id"), place)
        key = checked_key(given["ref"], f"{place}.ref")
        field = self._ports.recipes.field_at(self._operation, place)
        named = given.get("operation") and str(given["operation"])[:100]
        id_name = given.get("id") and str(given["id"])[:100]
        named, recipes = self._import_named(named, place) if named else None, self._ports.recipes
        if recipe := recipes.get(named) if named else recipes.referred_by(field):
            return Parent(recipe.operation, key, id_name or recipe.referred_as.get(field))
        # Only the record's own key means its own operation: a contract's, say, lies elsewhere.
        own = self._own.operation if self._own and self._own.key == key else None
        if not (operation := named or own):
            raise refusal(place, LinkPhrase.NO_OPERATION())
        return Parent(operation, key, id_name or None)

    def _import_named(self, name: str, place: str) -> str:
        try:
            layout = self._ports.codec.layout(name)
        except NotFoundError as error:
            raise refusal(place, CommonPhrase.VERBATIM(text=str(error))) from None
        if not layout.is_import:
            raise refusal(place, IntakePhrase.IS_AN_EXPORT(operation=layout.name))
        return layout.name


def _code(given: Mapping[Any, Any], place: str) -> Code:
    (book, group), code = _book(given, place), given.get("code")
    if isinstance(code, bool) or not isinstance(code, int | str) or not str(code).strip():
        raise refusal(f"{place}.code", LinkPhrase.CODE_REQUIRED())
    if code == EVERY_CODE and not place.endswith("]"):
        raise refusal(f"{place}.code", LinkPhrase.EVERY_CODE_NEEDS_LIST())
    return Code(book, str(code).strip(), group)


def _element_name(given: Mapping[Any, Any], place: str) -> ElementName:
    book, group = _book(given, place)
    if "code" in given:
        raise refusal(place, LinkPhrase.CODE_OR_NAME())
    return ElementName(book, _name(given["name"], f"{place}.name"), group)


def _book(given: Mapping[Any, Any], place: str) -> tuple[int, str]:
    """Return the number and the group of the book that a reference names."""
    refuse_unknown(given, ("book", "code", "name", "group"), place)
    book, group = given["book"], given.get("group") or BOOK_GROUPS[0]
    number = str(book).strip() if isinstance(book, int | str) else ""
    if not (number.isascii() and number.isdigit() and len(number) < 10 and int(number)):
        raise refusal(f"{place}.book", LinkPhrase.NOT_A_BOOK())
    if group not in BOOK_GROUPS:
        raise refusal(f"{place}.group", LinkPhrase.NOT_A_GROUP())
    return int(number), group


def _name(given: object, place: str) -> str:
    name = given.strip() if isinstance(given, str) else ""
    if not is_a_name(name):
        raise refusal(place, LinkPhrase.NAME_REQUIRED(most=MAX_NAME_LENGTH))
    return name
