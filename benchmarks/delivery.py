"""gisrelay against its rivals and its targets: `python -m benchmarks.delivery [SCENARIO]...`.

The fake GIS, each contender and PostgreSQL all run in processes of their own, on loopback.
"""

import json
import os
import platform
import signal
import sqlite3
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

import click

from benchmarks import figures, races, volume, waiting
from benchmarks.arena import POSTGRESQL, SQLITE, Options, Run
from benchmarks.figures import Figure
from benchmarks.job import CONNECTIONS, BenchmarkError
from benchmarks.processes import ROOT

SCHEMAS = ROOT.parent / "shared" / "gis" / "schemas" / "16.3.0.0"

_RACES = {"one-item": races.one_item, "100-item": races.hundred_items, "latency": races.latency}
_SCENARIOS = _RACES | {"volume": volume.volume, "waiting": waiting.waiting}
_FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


Scenario = Callable[[Options], Iterator[Run | Figure]]

schemas_option = click.option(
    "--schemas", type=_FOLDER, default=SCHEMAS, help="GIS's official package, unzipped."
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print JSON, and the tables to stderr."
)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(_SCENARIOS)))
@schemas_option
@click.option(
    "--database",
    "databases",
    multiple=True,
    type=click.Choice([SQLITE, POSTGRESQL]),
    help="Repeatable. By default both, but SQLite alone for volume and waiting.",
)
@click.option(
    "--scale", type=click.FloatRange(0, min_open=True), default=1.0, help="Multiplies every size."
)
@click.option("--keep", type=_FOLDER, help="Keep and reuse waiting's SQLite database here.")
@json_option
def main(
    names: tuple[str, ...],
    schemas: Path,
    databases: tuple[str, ...],
    scale: float,
    keep: Path | None,
    as_json: bool,
) -> None:
    """Run the named scenarios, or all. A missed target is printed; a wrong delivery is an error."""
    names = names or tuple(_SCENARIOS)
    if _RACES.keys() & names and not find_spec("dbos"):
        raise click.ClickException("DBOS is missing: pip install -c constraints.txt '.[bench]'")
    scenarios = {}
    for name in names:
        usual = (SQLITE, POSTGRESQL) if name in _RACES else (SQLITE,)
        scenarios[name] = _SCENARIOS[name], Options(schemas, scale, databases or usual, keep)
    run_and_print(scenarios, as_json=as_json)


def run_and_print(scenarios: dict[str, tuple[Scenario, Options]], *, as_json: bool) -> None:
    """Run scenarios that share their schemas and scale, and print each finding as it comes."""
    _, first = next(iter(scenarios.values()))
    schemas, scale = first.schemas, first.scale
    if not (schemas / "house-management").is_dir():
        raise click.ClickException(
            f"GIS's official schemas are not in {schemas}: download the package from GIS's "
            "portal, unzip it, and name its folder with --schemas"
        )
    # Without this, a plain `kill` would leave PostgreSQL running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    conditions = {
        "scale": scale,
        "connections": CONNECTIONS,
        "cores": os.cpu_count(),
        "python": platform.python_version(),
        "sqlite": sqlite3.sqlite_version,
    }
    click.echo(", ".join(f"{name} {value}" for name, value in conditions.items()), err=as_json)
    report = {}
    for name, (scenario, options) in scenarios.items():
        click.echo(f"\n{name}: {scenario.__doc__}", err=as_json)
        findings = []
        try:
            for found in scenario(options):
                if not findings and isinstance(found, Run):
                    click.echo(figures.HEADING, err=as_json)
                click.echo(figures.line(found), err=as_json)
                findings.append(found)
        except BenchmarkError as error:
            raise click.ClickException(str(error)) from None
        report[name] = figures.as_data(findings)
    if as_json:
        click.echo(json.dumps({"conditions": conditions, "scenarios": report}, indent=2))


if __name__ == "__main__":
    main()
