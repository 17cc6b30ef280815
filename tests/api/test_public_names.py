"""What `gisrelay` exports: every type that a host meets, documented, with examples that run."""

import doctest
import inspect
import typing
from dataclasses import dataclass

import pytest

import gisrelay
from docs.tools import api_reference
from docs.tools.api_reference import public_members

EXPORTED = {name: getattr(gisrelay, name) for name in gisrelay.__all__}
DOCSTRINGS = EXPORTED | {
    f"{name}.{member}": found
    for name, each in EXPORTED.items()
    for member, found in public_members(each).items()
}
EXAMPLES = {
    name: each.__doc__ for name, each in DOCSTRINGS.items() if ">>>" in (each.__doc__ or "")
}


def annotations_of(thing):
    """Yield the types in a function's signature, or in a class's bases, fields and methods."""
    if not inspect.isclass(thing):
        yield from typing.get_type_hints(thing).values()
        return
    fields = typing.get_type_hints(thing)
    yield from (kind for name, kind in fields.items() if not name.startswith("_"))
    yield from thing.__bases__
    # An exception keeps its arguments as attributes.
    names = ["__init__"] if issubclass(thing, Exception) else ["__iter__", "__getitem__"]
    special = [getattr(thing, name, None) for name in names]
    for member in (*public_members(thing).values(), *filter(inspect.isfunction, special)):
        yield from annotations_of(member)


def classes_in(annotation):
    if isinstance(annotation, list):  # a Callable's parameters
        inner = annotation
    elif isinstance(annotation, typing.TypeVar):
        inner = [annotation.__bound__]
    else:
        inner = filter(None, [typing.get_origin(annotation), *typing.get_args(annotation)])
    if inspect.isclass(annotation):
        yield annotation
    for each in (each for each in inner if each is not annotation):  # Generic is its own origin
        yield from classes_in(each)


def unexported(things):
    return sorted(
        {
            f"{kind.__module__}.{kind.__name__}, in {thing.__name__}"
            for thing in things
            for annotation in annotations_of(thing)
            for kind in classes_in(annotation)
            if kind.__module__.startswith("gisrelay") and kind not in EXPORTED.values()
        }
    )


def test_every_type_in_a_public_signature_or_field_is_exported():
    assert unexported(EXPORTED.values()) == []


def test_a_type_that_is_not_exported_is_found_however_deep_it_lies():
    from gisrelay.application.ports.read_models import RecordRow, Selection

    @dataclass
    class Leaky:
        rows: dict[str, list[RecordRow | None]]

        def each(self) -> typing.Callable[[Selection], None]: ...

    assert [each.rpartition(".")[2] for each in unexported([Leaky])] == [
        "RecordRow, in Leaky",
        "Selection, in Leaky",
    ]


def test_every_public_name_has_a_docstring():
    def is_missing(each):  # a dataclass with none gets its signature instead
        return not each.__doc__ or each.__doc__.startswith(f"{each.__name__}(")

    assert [name for name, each in DOCSTRINGS.items() if is_missing(each)] == []


def test_the_main_entry_points_have_an_example():
    methods = ("submit_many", "submit_file", "export", "on_outcome", "operator", "results")
    main = {"connect", "Relay", "Organisation.submit", *(f"Relay.{each}" for each in methods)}

    assert main - set(EXAMPLES) == set()


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_runs(name, box, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GISRELAY_CONFIG", raising=False)
    names = {}
    exec(api_reference.PRELUDE, names)
    example = doctest.DocTestParser().get_doctest(
        EXAMPLES[name], names | {"relay": box.relay}, name, None, 0
    )

    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


def test_the_api_reference_is_up_to_date():
    page = api_reference.PAGE.read_text(encoding="utf-8")

    assert page == api_reference.render(), "run `python -m docs.tools.api_reference`"
