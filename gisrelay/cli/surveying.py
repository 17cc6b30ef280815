"""What `diff` and `pull` share: their options, their progress bar, and how they name a gap."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import click

from gisrelay import Gap, SurveyProgress
from gisrelay.api.surveying import OnProgress
from gisrelay.cli import output
from gisrelay.cli.options import options
from gisrelay.cli.output import worded
from gisrelay.domain.catalogue import CommandPhrase, Text

survey_options = options(
    click.option("--org", required=True, help="The organisation, by orgPPAGUID or name."),
    click.option("--house", help="One house, by FIAS GUID or address.  [default: all]"),
    click.option("--period", metavar="MONTH", help="For what goes by months, such as 2026-12."),
    click.option("--fresh", is_flag=True, help="Start anew, even if a run was stopped half-way."),
)


@contextmanager
def showing_progress() -> Iterator[OnProgress]:
    """Show a bar of the houses that have been read, and say once if a stopped run is taken up."""
    has_said = False

    def show(progress: SurveyProgress) -> None:
        nonlocal has_said
        bar.update(task, completed=progress.done, total=progress.total)
        if progress.taken_up_from and not has_said:
            since, has_said = output.local_time(progress.taken_up_from), True
            output.tell(CommandPhrase.TAKEN_UP(since=since), err=True)

    with output.progress() as bar:
        task = bar.add_task(worded(CommandPhrase.READING_GIS()), total=None)
        try:
            yield show
        except KeyboardInterrupt:
            output.tell(CommandPhrase.CARRIES_ON(), err=True)
            raise


def house_named(guid: str, addresses: Mapping[str, str]) -> str:
    """Return a house's GUID, after its address if that is known."""
    return f"{addresses[guid]} ({guid})" if guid in addresses else guid


def name_gaps(gaps: Sequence[Gap], heading: Text, addresses: Mapping[str, str]) -> None:
    """Print on standard error whatever could not be read, each with the reason."""
    for gap in gaps:
        house = gap.house and worded(CommandPhrase.HOUSE(house=house_named(gap.house, addresses)))
        key = gap.key and worded(CommandPhrase.KEY(key=gap.key))
        where = ", ".join(filter(None, [house, gap.period, key]))
        output.say(": ".join(filter(None, [worded(heading), where, worded(gap.reason)])), err=True)
