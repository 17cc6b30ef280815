"""Short ways to fill GIS as another program would, to pull, and to submit what was pulled."""

import json
from contextlib import contextmanager
from copy import deepcopy

from gisrelay import Item
from gisrelay.simulations.month import HOUSES, Entry
from tests.support import HOUSE, IMPORT, ORG


@contextmanager
def another_program(box):
    """Whatever is delivered inside stays in GIS, and the relay keeps no record of it."""
    backup = box.back_up()
    yield
    box.restore(backup, marks=False)
    box.advance(3600)


def part(key, element, data, **context):
    context = {"FIASHouseGuid": HOUSE, "element": element, **context}
    return Entry(HOUSES, {"org": ORG, "key": key, "context": context, "data": data})


def pull(box, path, operation=IMPORT, house=HOUSE, **options):
    if box.relay.ports.recipes.get(operation).by_month:
        options.setdefault("period", "2026-12")
    return box.relay.org(ORG).pull(operation, path, house=house, **options)


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def pulled(box, folder, operation=IMPORT, **options):
    """Pull into a new file of JSON lines, which must be whole, and return its records."""
    path = folder / f"{len(list(folder.iterdir()))}.jsonl"
    done = pull(box, path, operation, **options)
    assert (done.gaps, done.notes) == ([], [])
    return read(path)


def take(box, records, operation=IMPORT, **options):
    """Submit records that must not be refused, deliver them, and return their items."""
    done = box.relay.submit_many(operation, records, **options)
    assert not done.refused, done.refused
    box.relay.run_until_idle()
    return done.items


def take_file(box, path, operation=IMPORT):
    if path.suffix == ".jsonl":
        return take(box, read(path), operation)
    with path.open("rb") as file:
        results = [each.result for each in box.relay.submit_rows(operation, file)]
    assert all(isinstance(each, Item) for each in results), results
    box.relay.run_until_idle()
    return results


def imports(box):
    return len([each for each in box.gis.requests if each.operation.startswith("import")])


def edited(record, path, value):
    """Return a copy of a record with one value changed, at a path such as `Lines.0.Rate`."""
    record = deepcopy(record)
    *steps, last = (int(each) if each.isdigit() else each for each in path.split("."))
    holder = record["data"]
    for step in steps:
        holder = holder[step]
    holder[last] = value
    return record
