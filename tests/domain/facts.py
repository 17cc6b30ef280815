"""Builds the facts that the matching rules decide on, with no database and a toy recipe."""

from dataclasses import replace

from msgspec import structs

from gisrelay.domain.content import Content
from gisrelay.domain.matching.facts import Subject, WholeExport
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.rows import ExportIndex, Row
from gisrelay.domain.record.events import Basis, Settled, Status, Submitted
from gisrelay.domain.record.state import Item, Record

LONG_AGO, LAGS_TO, JUST_NOW = 0, 100, 101
EXPORT = "export"


class Toy(Recipe):
    """Compares every field, and takes `number` for the natural key. Options are set by name."""

    operation, export, row_elements = "importToys", "exportToys", ("Toy",)
    can_clear = True

    def __init__(self, **options):
        vars(self).update(options)

    def ours(self, content):
        return row(None, **content.data)

    def theirs(self, data, asked):
        yield row(**data)

    def query(self, parts):
        return {}


def row(gis_id, *, closed=False, **data):
    return Row(fields=data, data=data, gis_id=gis_id, natural_key=data.get("number"), closed=closed)


def export(*rows):
    return WholeExport(EXPORT, ExportIndex(rows), LAGS_TO, read_at=JUST_NOW)


def item(number=1, *, amends=False, ends=False, **state):
    submitted = Submitted(
        number, "org", Toy.operation, "house", "key", "ref", Toy.export, amends=amends, ends=ends
    )
    return structs.replace(Item(submitted, LONG_AGO, "ref", LONG_AGO), **state)


def accepted(number=1, *, basis=Basis.RESULT, at=LONG_AGO, **how):
    settled = Settled(number, Status.ACCEPTED, basis, "a")
    return item(number, settled=settled, changed_at=at, transport_guid="sent", **how)


def record(*items, **state):
    """Return a record of these items. If one is accepted, GIS holds it as row "a"."""
    last = next((each for each in reversed(items) if each.settled), None)
    made = Record("r", "org", Toy.operation, "key", 1, items, "a" if last else None, accepted=last)
    return structs.replace(made, **state)


def subject(*items, data=None, ours=None, written=None, adopt=False, **options):
    """Return the last of the items, with `data` for content and `ours` changed in its row."""
    recipe = Toy(**options)
    content = Content({"number": "7"} if data is None else data, {}, adopt=adopt)
    own_row = replace(recipe.ours(content), **ours or {})
    return Subject(record(*items or [item()]), recipe, content, own_row, written)
