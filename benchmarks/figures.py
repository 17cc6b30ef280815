"""A scenario's findings, and how they are printed."""

import operator
from dataclasses import asdict, dataclass
from typing import Any, Literal

from benchmarks.arena import Run

_COMPARE = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}

HEADING = (
    f"  {'':42}{'accounts':>9}{'wall s':>8}{'per s':>8}{'CPU s':>8}"
    f"{'db CPU':>8}{'fake CPU':>9}{'peak MB':>8}{'calls':>7}"
)


@dataclass(frozen=True, slots=True)
class Figure:
    """A measured value, with its target if it has one."""

    name: str
    value: float
    must_be: Literal["at least", "at most", "under"] | None = None
    target: float | None = None

    @property
    def met(self) -> bool | None:
        return _COMPARE[self.must_be](self.value, self.target) if self.must_be else None


def line(found: Run | Figure) -> str:
    """Format a run as a row under `HEADING`, or a figure beside its target."""
    if isinstance(found, Run):
        return (
            f"  {found.name:42}{found.accounts:9}{found.seconds:8.2f}{found.rate:8.1f}"
            f"{found.cpu:8.2f}{found.database_cpu:8.2f}{found.fake_cpu:9.2f}"
            f"{found.peak_mb:8.0f}{found.calls:7}"
        )
    shown = f"  > {found.name}: {round(found.value, 3):,.12g}"
    if found.must_be is None:
        return shown
    return f"{shown} (target: {found.must_be} {found.target:g}) {'met' if found.met else 'MISSED'}"


def as_data(findings: list[Run | Figure]) -> dict[str, Any]:
    """Return the findings as plain data, for JSON."""
    return {
        "runs": [asdict(each) | {"rate": each.rate} for each in findings if isinstance(each, Run)],
        "figures": [asdict(f) | {"met": f.met} for f in findings if isinstance(f, Figure)],
    }
