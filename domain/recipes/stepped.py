"""The interface of a recipe whose request is worked out from what GIS holds.

Such an item is read in stages: first the export `looks_up`, which many items share, and then
whatever the recipe asks for. It may take several imports, each planned from a new reading.
`application/delivery/stepped_imports.py` takes an item through them.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import ClassVar, NamedTuple, TypeAlias

from gisrelay.domain.catalogue import Text
from gisrelay.domain.content import Content
from gisrelay.domain.links import Code
from gisrelay.domain.recipes.default_recipe import Part
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import ExportIndex
from gisrelay.domain.values import Data, Instant


class Belief(NamedTuple):
    """How GIS reads a request, as a read-back last proved it."""

    value: str
    proven_at: Instant


@dataclass(frozen=True, slots=True)
class Situation:
    """What a recipe decides an item's next step from."""

    content: Content
    gis_id: str | None  # of the record's row, if it has one
    rows: ExportIndex  # of the export that has just come
    notes: Mapping[str, str]  # from the item's earlier exports. There are none at the look-up.
    is_wide: bool = False  # the export is the wider query
    codes: Mapping[Code, Data] = field(default_factory=dict)  # those that the recipe asked for
    sent: Content | None = None  # the item's previous step
    refusal: str = ""  # names the item's last import, if GIS refused any of it
    tries: int = 0
    neighbours: Sequence[Content] = ()  # as accepted, for the records that share a row with it
    belief: Belief | None = None
    is_proven: bool = False  # the belief is recent enough to rely on


class ReadOn(NamedTuple):
    """Keep these notes, and ask the recipe's wider query or else its ordinary one."""

    notes: Mapping[str, str]
    wide: bool


class Unseen(NamedTuple):
    """The export lacks a row that the item needs. If it goes on lacking it, refuse the item."""

    cause: Text


class Send(NamedTuple):
    """Send this content, which is about the row with that id."""

    content: Content
    gis_id: str


class Done(NamedTuple):
    """GIS holds what the item asks for, under that id. `content` is kept with the item."""

    content: Content
    gis_id: str


class Refuse(NamedTuple):
    """Reject the item with GIS's errors from that `refusal`, or else with the `cause`.

    Unless GIS `is_clean` of the item, one that an import may have stored goes to an operator.
    """

    cause: Text
    refusal: str = ""
    is_clean: bool = True


class Stuck(NamedTuple):
    """GIS holds something of the item that only an operator can put right."""


Step: TypeAlias = ReadOn | Unseen | Send | Done | Refuse | Stuck


class Progress(Enum):
    """What a read-back shows of a step that was sent."""

    UNSEEN = auto()  # the export lacks the row that would tell
    UNTOUCHED = auto()  # GIS holds nothing of the item
    PARTLY = auto()  # some of the step is not carried out
    STEPPED = auto()  # the step is carried out, yet GIS does not hold what the item asks for
    COMPLETE = auto()


class SteppedRecipe(Recipe):
    """Plans each request from GIS's rows. Items whose rows have a common `shares` take turns."""

    looks_up: ClassVar[str]
    """The export that is read first, for up to 100 items at once. An ending does without it."""

    no_row: ClassVar[Text]
    """Why an ending is rejected if neither its key nor its data names a row."""

    trial_mark: ClassVar[str]
    """What a step has in `Row.rewrites` while it tests a `Belief`. Other items wait for it."""

    @abstractmethod
    def look_up_query(self, parts: Sequence[Part]) -> Data:
        """Return the request of the export `looks_up`."""

    @abstractmethod
    def codes_needed(self, content: Content, rows: ExportIndex) -> Sequence[Code]:
        """Return the elements of books that the step after the look-up needs."""

    @abstractmethod
    def next_step(self, situation: Situation) -> Step:
        """Return what to do with an unsent item, now that an export has come."""

    @abstractmethod
    def progress(self, sent: Content, gis_id: str | None, rows: ExportIndex) -> Progress:
        """Return how far GIS has carried out what was sent."""

    @abstractmethod
    def is_final(self, sent: Content) -> bool:
        """Return whether GIS's accepting the step is enough to accept the item."""

    @abstractmethod
    def has_another_way(self, sent: Content) -> bool:
        """Return whether a step that GIS has refused is worth trying in another form."""

    @abstractmethod
    def belief_in(self, sent: Content, read_back_at: Instant | None) -> Belief | None:
        """Return what an accepted step proves of GIS, given when it was read back, if it was."""

    @abstractmethod
    def in_the_way(self, keys: str | None) -> Text:
        """Return why a row cannot change while the records with these keys are in force."""
