"""An operator's choices for reading an input file, and the report of its preview."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gisrelay.api.input_files.reading import Plan
from gisrelay.application.intake.rehearsal import Effect as Effect
from gisrelay.application.intake.rehearsal import Example as Example
from gisrelay.domain.catalogue import Text
from gisrelay.domain.values import Instant
from gisrelay.sheets.outline import Outline, Title


@dataclass(frozen=True, slots=True)
class Choices:
    """What an operator has said about a file, as typed. Whatever is blank is left to the file.

    `columns` has by a heading's name our own heading for it, or `IGNORED`, or None to forget what
    was remembered. `values` are for all rows, by our headings.
    """

    org: str = ""
    operation: str = ""
    house: str = ""
    layout: str = ""
    columns: Mapping[str, str | None] = field(default_factory=dict)
    values: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class PreviewLine:
    """One record at its `location` in the file: an `example` of it, or the `cause` of refusal."""

    location: Text
    example: Example | None = None
    cause: Text | None = None


@dataclass(frozen=True, slots=True)
class PreviewReport:
    """The result of previewing a file by some `choices`, as things stood `at` that time.

    The `plan` has what was understood, remembered columns included. A `problem` stops the whole
    file. Once it `is_read`, `counts` has the records by effect, and `lines` the first of each.
    `needs_org`, `needs_house` and `needs_values` are what rows lack and the operator could give.
    """

    choices: Choices
    at: Instant
    is_spreadsheet: bool
    plan: Plan = field(default_factory=lambda: Plan(""))
    outline: Outline = field(default_factory=Outline)
    problem: Text | None = None
    is_read: bool = False
    notes: Sequence[Text] = ()
    counts: Mapping[Effect, int] = field(default_factory=dict)
    lines: Mapping[Effect, Sequence[PreviewLine]] = field(default_factory=dict)
    needs_org: bool = False
    needs_house: bool = False
    needs_values: Sequence[Title] = ()

    @property
    def storable(self) -> int:
        """How many records confirming would store, or find stored already."""
        return sum(count for effect, count in self.counts.items() if effect is not Effect.REFUSED)

    @property
    def to_send(self) -> int:
        """How many records confirming would send."""
        return sum(self.counts.get(n, 0) for n in (Effect.NEW, Effect.CHANGED, Effect.CLEARED))

    @property
    def has_questions(self) -> bool:
        """Whether some rows lack what the operator could give for the whole file."""
        return bool(self.needs_org or self.needs_house or self.needs_values)

    @property
    def is_stopped(self) -> bool:
        """Whether there is nothing to preview until the operator has said more."""
        return not self.is_read or (self.has_questions and not self.storable)

    def is_remembered(self, name: str) -> bool:
        """Return whether a heading has the meaning that was chosen for an earlier file."""
        return name in self.plan.meanings and name not in self.choices.columns
