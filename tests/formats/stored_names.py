"""Lists every name that is stored: topics, fields with their types, and the values of enums.

A line has no Python class name in it. Each format keeps its list in `names.txt`.
"""

from msgspec import inspect

from gisrelay.adapters.store.log import TOPICS
from gisrelay.application.attention import AttentionCause
from gisrelay.application.intake.outbox_consumer import _StoredSubmission
from gisrelay.application.ports.store import Kind
from gisrelay.application.ports.work import Arrival, Awaited, JobSuspension
from gisrelay.application.typed_vault import Note, StoredError
from gisrelay.domain.catalogue import Text
from gisrelay.domain.content import ValidatedContent
from gisrelay.domain.recipes.rows import Held
from gisrelay.domain.record.state import Phase

BESIDE_EVENTS = {
    "vault:kind": Kind,
    "vault:content": ValidatedContent,
    "vault:held": Held,
    "vault:errors": StoredError,
    "vault:note": Note,
    "outbox:submission": _StoredSubmission,
    "records:phase": Phase,
    "records:cause": AttentionCause,
    "work:holdup": JobSuspension,
    "work:awaited": Awaited,
    "work:arrival": Arrival,
}
REQUIRED = "is required"

_PLAIN = {
    inspect.AnyType: "anything",
    inspect.BoolType: "true or false",
    inspect.BytesType: "bytes",
    inspect.FloatType: "a number",
    inspect.IntType: "a whole number",
    inspect.NoneType: "null",
    inspect.StrType: "text",
}


def stored_names():
    roots = {topic: kind for kind, topic in TOPICS.items()} | BESIDE_EVENTS
    return {line for name, kind in roots.items() for line in _lines(name, inspect.type_info(kind))}


def _lines(path, info):
    match info:
        case inspect.DataclassType() if info.cls is Text and "/values/" in path:
            yield f"{path} may be another such object"
        case inspect.DataclassType() | inspect.StructType():
            yield f"{path} may be an object"
            for field in info.fields:
                yield from _lines(place := f"{path}/{field.encode_name}", field.type)
                yield from [f"{place} {REQUIRED}"] if field.required else []
        case inspect.EnumType():
            yield from (f"{path} may be {each.value!r}" for each in info.cls)
        case inspect.UnionType():
            yield from (line for each in info.types for line in _lines(path, each))
        case inspect.CollectionType():
            yield from _lines(f"{path}/*", info.item_type)
        case inspect.TupleType():
            for index, each in enumerate(info.item_types):
                yield from _lines(f"{path}/{index}", each)
        case inspect.DictType():
            yield from _lines(f"{path}/*", info.value_type)
        case _:
            yield f"{path} may be {_PLAIN[type(info)]}"
