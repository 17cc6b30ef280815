"""Random data that is valid for an element: any alternative, any optional field."""

from gisrelay.adapters.soap import examples
from gisrelay.adapters.soap.model import Field
from gisrelay.simulations.samples import random_guid

MAX_DEPTH = 8  # some types contain themselves


def anything(field, random, known=None, depth=0):
    """`known` gives the values to choose from for a field's name or type."""
    known = known or {}
    if choices := known.get(field.name) or known.get(field.body.type_name):
        return random.choice(choices)
    if field.is_plain:
        simple = field.body.simple
        if simple.is_guid:
            return random_guid(random)
        return field.fixed or random.choice(simple.choices or [examples.example(field)])
    if field.body.simple or depth > MAX_DEPTH:
        return examples.example(field)
    data = {}
    for inner in _some(field.body.group, random):
        if inner.name != "Signature" and known.get(inner.name) != []:
            times = random.randint(1, min(inner.most, 2))
            data[inner.name] = [anything(inner, random, known, depth + 1) for _ in range(times)]
    return data


def _some(part, random):
    if not part.least and random.random() < 0.3:
        return
    if isinstance(part, Field):
        yield part
        return
    for each in [random.choice(part.parts)] if part.is_choice else part.parts:
        yield from _some(each, random)
