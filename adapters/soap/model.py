"""An XSD element as a tree of fields, with the facets and descriptions that zeep leaves out."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from gisrelay.adapters.soap.values import Simple, speller
from gisrelay.adapters.soap.xml import TEXT
from gisrelay.domain.operations import TRANSPORT_GUIDS

UNBOUNDED = 2**31

_MAX_CHOICES_KEPT = 1_000


@dataclass(frozen=True)
class Group:
    """An XSD sequence or choice, which occurs from `least` to `most` times."""

    is_choice: bool = False
    parts: tuple["Field | Group", ...] = ()
    least: int = 1
    most: int = 1

    def leaves(self) -> Iterator["Field"]:
        """Yield the group's elements in order. A name may occur in several alternatives."""
        for part in self.parts:
            yield from part.leaves() if isinstance(part, Group) else [part]

    @cached_property
    def names(self) -> frozenset[str]:
        """The names of the group's elements."""
        return frozenset(leaf.name for leaf in self.leaves())


class Body(NamedTuple):
    """What an element holds. `version` is the one that it fixes, or "" if any will do."""

    simple: Simple | None = None
    group: Group = Group()
    attributes: tuple["Field", ...] = ()
    type_name: str = ""
    version: str | None = None


@dataclass(frozen=True, eq=False)
class Field:
    """An element or an attribute. Its body is read when first needed, since types may recur."""

    name: str
    tag: str
    read_body: Callable[[], Body] = field(repr=False)
    least: int = 1
    most: int = 1
    fixed: str | None = None
    description: str = ""
    is_attribute: bool = False
    prefix: str = ""  # of its namespace, if it has one
    _choices: dict[frozenset[str], tuple["Field", ...]] = field(
        default_factory=dict, repr=False, init=False
    )

    @cached_property
    def body(self) -> Body:
        """What the element or attribute holds."""
        return self.read_body()

    @cached_property
    def is_plain(self) -> bool:
        """Whether the field holds text and nothing else."""
        return self.body.simple is not None and not self.body.attributes

    @cached_property
    def spell(self) -> Callable[[object], str] | None:
        """The function that gives a value its one spelling, if the field is plain."""
        simple = self.body.simple
        return speller(self.name, simple) if simple and self.is_plain else None

    @cached_property
    def written(self) -> str:
        """The name with its prefix, as it stands in XML."""
        return f"{self.prefix}:{self.name}" if self.prefix else self.name

    @cached_property
    def fields(self) -> Mapping[str, "Field"]:
        """Every field that this one may contain, by name."""
        found: dict[str, Field] = {}
        for each in (*self.body.group.leaves(), *self._own):
            found.setdefault(each.name, each)
        return found

    def chosen(self, given: Collection[str]) -> tuple["Field", ...]:
        """Return the inner fields in order, taking from each choice what fits the `given` names."""
        names = frozenset(given)
        if (known := self._choices.get(names)) is None:
            known = (*_chosen(self.body.group, names), *self._own)
            if len(self._choices) < _MAX_CHOICES_KEPT:
                self._choices[names] = known
        return known

    def needed(self, offered: Collection[str], given: Collection[str]) -> list[str]:
        """Return the `offered` names that the schema requires beside the `given` ones."""
        return _needed(self.body.group, frozenset(offered), frozenset(given))

    def at(self, path: Collection[str]) -> "Field":
        """Return the inner field at that path of names. Raises `KeyError`."""
        found = self
        for name in path:
            found = found.fields[name]
        return found

    def has_transport_guid(self, seen: tuple[str, ...] = ()) -> bool:
        """Return whether there is a TransportGUID anywhere within the field."""
        inner = (each for each in self.fields.values() if each.tag not in seen)
        return not self.is_plain and any(
            each.name in TRANSPORT_GUIDS or each.has_transport_guid((*seen, self.tag))
            for each in inner
        )

    @cached_property
    def _own(self) -> tuple["Field", ...]:
        simple, attributes = self.body.simple, self.body.attributes
        text = [Field(TEXT, "", lambda: Body(simple))] if simple and attributes else []
        return (*text, *attributes)


def repeatable(part: Field | Group) -> Field | Group:
    """Return an alternative of a repeating choice, which may occur any number of times."""
    if isinstance(part, Field):
        return replace(part, least=0, most=UNBOUNDED)
    return Group(parts=tuple(map(repeatable, part.parts)))


def _needed(part: Field | Group, offered: frozenset[str], given: frozenset[str]) -> list[str]:
    if isinstance(part, Field):
        return [part.name] if part.least and part.name in offered else []
    is_used = not given.isdisjoint(part.names)
    if not (is_used or part.least):
        return []
    parts = part.parts
    if part.is_choice and is_used:
        parts = tuple(n for n in parts if isinstance(n, Group) and not given.isdisjoint(n.names))
    options = [names for each in parts if (names := _needed(each, offered, given))]
    is_ambiguous = part.is_choice and len(options) > 1
    return [] if is_ambiguous else [name for option in options for name in option]


def _chosen(part: Field | Group, given: frozenset[str]) -> list[Field]:
    if isinstance(part, Field):
        return [part]
    is_used = not given.isdisjoint(part.names)
    if not (is_used or part.least) or not part.parts:
        return []
    options = [_chosen(each, given) for each in part.parts]
    if not part.is_choice:
        return [each for option in options for each in option]

    def misfit(option: list[Field]) -> tuple[int, int]:
        names = {each.name for each in option}
        lacking = {each.name for each in option if each.least} - given - TRANSPORT_GUIDS
        return -len(names & given), len(lacking)

    # If no alternative is given, the validator says which ones it expected.
    return min(options, key=misfit) if is_used else []
