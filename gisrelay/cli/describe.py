"""`gisrelay describe`: shows the fields of one operation."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from textwrap import fill, wrap

import click

from gisrelay import settings, wiring
from gisrelay.adapters.soap.codec import SoapCodec
from gisrelay.adapters.soap.operation import Operation
from gisrelay.api.description import BOOK_ELEMENT, Description, FieldDescription
from gisrelay.cli import output
from gisrelay.cli.options import config_option, config_path, json_option, options
from gisrelay.domain.content import HOUSE
from gisrelay.domain.directory.registered import ID_FIELDS
from gisrelay.domain.operations import Turning, paging
from gisrelay.domain.recipes.registry import Registry
from gisrelay.operations import load_registry

_WIDTH = 100
_LONG_LINES = 150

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
@click.option(
    "--field", metavar="PATH", help="Only this field and those in it, such as ChargeInfo."
)
@click.option("--depth", type=click.IntRange(min=1), metavar="N", help="Only N levels of fields.")
@click.option("--example", is_flag=True, help="Print one valid record, or query, as a JSON line.")
@schema_options
def describe(
    operation: str,
    element: str | None,
    field: str | None,
    depth: int | None,
    example: bool,
    schemas: Path | None,
    as_json: bool,
) -> None:
    """Show an operation's fields, with their types, limits and GIS's own descriptions."""
    if example and (field is not None or depth):
        raise click.UsageError("--example prints a whole record, so it takes no --field or --depth")
    codec, recipes = load_schemas(schemas)
    description = Description(codec.catalog.operation(operation), recipes, element)
    if example:
        output.json_line(description.example())
        return
    facts = operation_facts(codec, recipes, description.operation)
    shown = description.branch(field, depth)
    if as_json:
        fields = list(map(asdict, shown))
        output.json_line(facts | {"elements": description.elements, "fields": fields})
        return

    output.say(f"{facts['operation']} of {facts['service']}, version {facts['version'] or 'none'}")
    output.say(f"{fill(str(facts['description']), _WIDTH)}\n")
    for line in _summary(description):
        output.say(fill(line, _WIDTH))
    output.say()
    lines = "\n".join(_lines(shown, recipes, operation=description.operation.name)).splitlines()
    hint = _how_to_narrow(shown, len(lines), depth) if len(lines) > _LONG_LINES else []
    for line in [*hint, "", *lines, "", *hint] if hint else lines:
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
    if recipe and description.own_fields:
        own = ", ".join(each.path for each in description.own_fields if "." not in each.path)
        lines = [
            f"Write `data` with the first fields: {own}. It is read back by {recipe.export}.",
            f"Or give only the others, those of {description.element}, which have no read-back.",
        ]
    elif recipe and recipe.own_example:  # another element, which has the schema's form
        lines[-1] = "Doubts go to an operator."
    if others := [name for name in description.elements if name != description.element]:
        lines.append(f"With context.element, and --element here: {', '.join(others)}.")
    return lines


def _how_to_narrow(fields: Sequence[FieldDescription], lines: int, depth: int | None) -> list[str]:
    """Return the hint for a long output. Its example is the largest branch."""
    top, level = fields[0].path, fields[0].path.count(".")
    level += all(f"{each.path}.".startswith(f"{top}.") for each in fields)
    branches = Counter(".".join(each.path.split(".")[: level + 1]) for each in fields[1:])
    outline = "" if depth == 1 else ", or --depth 1 for an outline"
    ((largest, _),) = branches.most_common(1)
    hint = f"These are {lines:,} lines. For one branch, add --field {largest}{outline}."
    return wrap(hint, _WIDTH, break_long_words=False, break_on_hyphens=False)


def _lines(fields: Sequence[FieldDescription], recipes: Registry, operation: str) -> Iterator[str]:
    """Yield a line for each field, with GIS's description below. A table would be too wide."""
    book, choices = None, set()
    top = min((each.path.count(".") for each in fields), default=1)
    for field in fields:
        if book and field.path.startswith(f"{book}."):  # gisrelay fills in a book's fields
            continue
        book = field.path if field.type == BOOK_ELEMENT else None
        parent, _, name = field.path.rpartition(".")
        indent = "  " * (field.path.count(".") - top)
        deeper = f"{indent}      "
        if field.alternatives and (parent, field.alternatives) not in choices:
            choices.add((parent, field.alternatives))
            yield from _choice_lines(field, indent)
        # The house of the context is read before any reference is followed.
        is_house = field.path == f"context.{HOUSE}"
        takes = "" if is_house else _references(field.path, recipes, operation)
        name = name if indent else field.path
        yield fill(
            f"{name}: {_type_and_limits(field)}{takes}",
            _WIDTH,
            initial_indent=indent,
            subsequent_indent=deeper,
        )
        if field.description:
            yield fill(field.description, _WIDTH, initial_indent=deeper, subsequent_indent=deeper)


def _choice_lines(field: FieldDescription, indent: str) -> Iterator[str]:
    """Yield a choice's alternatives, each with the fields that go together in it."""
    heading = f"{indent}Give {'one' if field.is_choice_required else 'at most one'} of"
    if all(each.strip("[]").isidentifier() for each in field.alternatives):
        names = ", ".join(each.strip("[]") for each in field.alternatives)
        yield fill(f"{heading}: {names}", _WIDTH, subsequent_indent=f"{indent}    ")
        return
    yield f"{heading} these sets, where [ ] is optional:"
    for each in field.alternatives:
        yield fill(each, _WIDTH, initial_indent=f"{indent}  - ", subsequent_indent=f"{indent}    ")


def _references(path: str, recipes: Registry, operation: str) -> str:
    """Return the references that the field at a path takes, as the end of its line."""
    name = path.rpartition(".")[2]
    ways = ['{"ref": KEY}'] if recipes.referred_by(recipes.field_at(operation, path)) else []
    ways += [f'{{"{each.way}": …}}' for each in recipes.house_lists() if name in each.fields]
    ways += ['{"number": …}' for each in recipes.coded_lists() if name == each.number_field]
    for each in recipes.house_lists():
        ways += ['{"flat": …, "room": …}'] * (name in each.room_fields)
        ways += ['{"number": …}'] * (name in each.unique_fields)
    ways += ['{"ogrn": …}'] * (name in ID_FIELDS)
    return f"; or {', '.join(dict.fromkeys(ways))}" if ways else ""


def _type_and_limits(field: FieldDescription) -> str:
    kind = '{"book": N, "code": …}' if field.type == BOOK_ELEMENT else field.type
    said = [kind if field.most == 1 else f"list of {kind}"]
    said += ["required"] if field.required else ["choice"] if field.choice else []
    said += [f"{k} {' '.join(v) if isinstance(v, list) else v}" for k, v in field.limits.items()]
    said += [f"up to {field.most}"] if (field.most or 1) > 1 else []
    return ", ".join(said)
