"""Draw the state diagrams of docs/events.md from the domain's transition tables.

Run `python -m docs.tools.state_diagrams` after changing a table. A test fails until you do.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from enum import StrEnum
from pathlib import Path
from typing import TypeAlias

from gisrelay.domain import organisation
from gisrelay.domain.export import state as export
from gisrelay.domain.message import state as message
from gisrelay.domain.record import state as record
from gisrelay.domain.upload import state as upload

PAGE = Path(__file__).parents[1] / "events.md"

Table: TypeAlias = Mapping[tuple[StrEnum, type], StrEnum]

_DIAGRAM = re.compile(r"(?s)(```mermaid\n)%% (\w+): drawn by .*?(```)")


def draw(table: Table, *, group: Collection[StrEnum] = ()) -> list[str]:
    """Return the lines of a Mermaid state diagram of `table`.

    An event that changes no state is written inside the state's box, since loops hide each other.
    An arrow that leaves every state of `group` is drawn once, from a box that stands for them all.
    Mermaid's nested states would do that too, but version 11 piles their labels up.
    """
    arrows: dict[tuple[str, str], list[str]] = defaultdict(list)
    stays: dict[StrEnum, list[str]] = defaultdict(list)
    for (before, event), after in table.items():
        leaves_group = before in group and after not in group
        if before is after:
            stays[before].append(event.__name__)
        elif leaves_group and all(table.get((each, event)) is after for each in group):
            arrows["any", _node(after)].append(event.__name__)
        else:
            arrows[_node(before), _node(after)].append(event.__name__)

    states = dict.fromkeys(state for key, after in table.items() for state in (key[0], after))
    lines = [_box(state, stays[state]) for state in states if state.name != "NEW"]
    if group:
        members = "<br>".join(state for state in states if state in group)
        lines.append(f'state "<i>any of</i><br>{members}" as any')
    lines += (f"{a} --> {b}: {'<br>'.join(dict.fromkeys(on))}" for (a, b), on in arrows.items())
    return ["stateDiagram-v2", *(f"    {line}" for line in lines)]


def _node(state: StrEnum) -> str:
    return "[*]" if state.name == "NEW" else state.name.lower()


def _box(state: StrEnum, stays: list[str]) -> str:
    label = "<br>".join([f"<b>{state}</b>", *(f"↻ {name}" for name in stays)])
    return f'state "{label}" as {_node(state)}'


def _leaving(phases: Collection[StrEnum]) -> Table:
    return {key: after for key, after in record.TRANSITIONS.items() if key[0] in phases}


def diagrams() -> dict[str, list[str]]:
    """Return each diagram by its name on the page. An item's table is too large for one."""
    sent = {record.Phase.IN_FLIGHT, *record.IN_DOUBT}
    return {
        "message": draw(message.TRANSITIONS),
        "unsent": draw(_leaving(record.UNSENT), group=record.UNSENT),
        "sent": draw(_leaving(sent), group=sent),
        "export": draw(export.TRANSITIONS),
        "upload": draw(upload.TRANSITIONS),
        "pause": draw(organisation.TRANSITIONS),
    }


def redrawn(page: str) -> str:
    """Return the page's text with every diagram drawn anew."""
    drawn = diagrams()

    def replace(found: re.Match[str]) -> str:
        opening, name, closing = found.groups()
        lines = [f"%% {name}: drawn by docs/tools/state_diagrams.py", *drawn[name]]
        return opening + "".join(f"{line}\n" for line in lines) + closing

    return _DIAGRAM.sub(replace, page)


if __name__ == "__main__":
    PAGE.write_text(redrawn(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
