"""`gisrelay describe`: shows the fields of one operation."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from textwrap import fill

import click

from gisrelay import settings, wiring
from gisrelay.adapters.soap.codec import SoapCodec
from gisrelay.adapters.soap.operation import Operation
from gisrelay.api.description import BOOK_ELEMENT, Description, FieldDescription
from gisrelay.cli import output
from gisrelay.cli.options import config_option, config_path, json_option, options
from gisrelay.domain.content import HOUSE
from gisrelay.domain.operations import Turning, paging
from gisrelay.domain.recipes.registry import Registry
from gisrelay.operations import load_registry

_WIDTH = 100

schema_options = options(
    click.option(
        "--schemas",
        type=click.Path(path_type=Path),
        help="A package to use instead. It needs no settings file.",
    ),
    json_option,
    config_option,
)


@click.command()
@click.argument("operation")
@click.option("--element", metavar="NAME", help="Which kind of item, where there are several.")
@click.option("--example", is_flag=True, help="Print one valid record, or query, as a JSON line.")
@schema_options
def describe(
    operation: str, element: str | None, example: bool, schemas: Path | None, as_json: bool
) -> None:
    """Show an operation's fields, with their types, limits and GIS's own descriptions."""
    codec, recipes = load_schemas(schemas)
    description = Description(codec.catalog.operation(operation), recipes, element)
    if example:
        output.json_line(description.example())
        return
    facts = operation_facts(codec, recipes, description.operation)
    if as_json:
        fields = list(map(asdict, description.fields()))
        output.json_line(facts | {"elements": description.elements, "fields": fields})
        return

    output.say(f"{facts['operation']} of {facts['service']}, version {facts['version'] or 'none'}")
    output.say(f"{fill(str(facts['description']), _WIDTH)}\n")
    for line in _summary(description):
        output.say(fill(line, _WIDTH))
    output.say()
    for line in _lines(description.fields(), recipes):
        output.say(line)


def load_schemas(schemas: Path | None) -> tuple[SoapCodec, Registry]:
    """Return the schema package and the registered operations, without opening a database."""
    loaded = settings.load(config_path(), {"gis": {"schemas": schemas}} if schemas else {})
    return wiring.codec(loaded), load_registry(loaded.recipes)


def operation_facts(codec: SoapCodec, recipes: Registry, operation: Operation) -> dict[str, object]:
    """Return what `describe` and `operations` both say of an operation."""
    recipe = recipes.get(operation.name)
    return {
        "operation": operation.name,
        "service": operation.service_name,
        "kind": "import" if operation.is_import else "export",
        "version": codec.version(operation),
        "items": operation.layout.items,
        "paged": paging(operation.name).turning is not Turning.NEVER,
        "needs_org": operation.layout.needs_org,
        "read_back_by": recipe.export if recipe else None,
        "description": operation.description,
    }


def _summary(description: Description) -> list[str]:
    operation, recipe = description.operation, description.recipe
    if not operation.is_import:
        is_paged = paging(operation.name).turning is not Turning.NEVER
        return [
            "An export. " + ("Its pages are followed for you." if is_paged else "It has one page.")
        ]
    limit = operation.layout.items.get(description.element)
    lines = [
        f"`data` is the content of {description.element or 'the request'}"
        + (f", of which a request carries up to {limit}." if limit else "."),
        f"Doubts are read back by {recipe.export}." if recipe else "Doubts go to an operator.",
    ]
    if others := [name for name in description.elements if name != description.element]:
        lines.append(f"With context.element, and --element here: {', '.join(others)}.")
    return lines


def _lines(fields: Iterable[FieldDescription], recipes: Registry) -> Iterator[str]:
    """Yield a line for each field, with GIS's description below. A table would be too wide."""
    book = None
    for field in fields:
        if book and field.path.startswith(f"{book}."):  # gisrelay fills in a book's fields
            continue
        book = field.path if field.type == BOOK_ELEMENT else None
        root, *steps = field.path.split(".")
        name = f"{root}.{steps[0]}" if len(steps) == 1 else steps[-1]
        indent = "  " * (len(steps) - 1)
        deeper = f"{indent}      "
        # The house of the context is read before any reference is followed.
        takes = "" if field.path == f"context.{HOUSE}" else _references(steps[-1], recipes)
        yield fill(
            f"{name}: {_type_and_limits(field)}{takes}",
            _WIDTH,
            initial_indent=indent,
            subsequent_indent=deeper,
        )
        if field.description:
            yield fill(field.description, _WIDTH, initial_indent=deeper, subsequent_indent=deeper)


def _references(name: str, recipes: Registry) -> str:
    """Return the references that a field of that name takes, as the end of its line."""
    ways = ['{"ref": KEY}'] if recipes.referred_by(name) else []
    ways += [f'{{"{each.way}": …}}' for each in recipes.house_lists() if name in each.fields]
    ways += ['{"number": …}' for each in recipes.coded_lists() if name == each.number_field]
    return f"; or {', '.join(dict.fromkeys(ways))}" if ways else ""


def _type_and_limits(field: FieldDescription) -> str:
    kind = '{"book": N, "code": …}' if field.type == BOOK_ELEMENT else field.type
    said = [kind if field.most == 1 else f"list of {kind}"]
    said += ["required"] if field.required else ["choice"] if field.choice else []
    said += [f"{k} {' '.join(v) if isinstance(v, list) else v}" for k, v in field.limits.items()]
    said += [f"up to {field.most}"] if (field.most or 1) > 1 else []
    return ", ".join(said)
