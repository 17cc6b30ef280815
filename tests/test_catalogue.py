"""Every message is in the catalogue, in both languages."""

import ast
import re
from functools import cache
from pathlib import Path
from string import Formatter

import pytest

from gisrelay.domain import error_table
from gisrelay.domain.catalogue import PHRASES, CommonPhrase, Phrase, ReasonPhrase
from gisrelay.domain.catalogue.reasons import CONSOLE_REASONS
from gisrelay.domain.errors import InvalidRecordError, Problem, suggest

ROOT = Path(__file__).parent.parent
LAYERS = ("domain", "application", "actors", "adapters", "gisrelay")


@cache
def sources():
    files = (file for layer in LAYERS for file in (ROOT / layer).rglob("*.py"))
    return {file.relative_to(ROOT): file.read_text("utf-8") for file in files}


def placeholders(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def test_every_entry_has_both_languages_with_the_same_placeholders():
    unequal = [
        code
        for code, each in PHRASES.items()
        if not (each["en"] and each["ru"]) or placeholders(each["en"]) != placeholders(each["ru"])
    ]

    assert unequal == []
    assert {f"hint.{code}" for code in error_table.ERRORS} < PHRASES.keys()


def test_the_console_words_every_reason_with_values_that_the_reason_has():
    console = CONSOLE_REASONS.templates("en")

    assert console.keys() == {each.code for each in ReasonPhrase}
    for code, template in console.items():
        assert placeholders(template) <= placeholders(PHRASES[code]["en"]), code


def test_every_phrase_is_used_and_gets_its_values():
    phrases = {
        f"{area.__name__}.{name}": phrase
        for area in Phrase.__subclasses__()
        for name, phrase in area.__members__.items()
    }
    unused, wrong = set(phrases), []
    for file, text in sources().items():
        used = set(re.findall(r"\w+Phrase\.[A-Z_0-9]+", text))
        unused -= used
        for call in calls(ast.parse(text)) if used else ():
            given = {each.arg for each in call.keywords}
            phrase = phrases.get(ast.unparse(call.func))
            if phrase and None not in given and given != placeholders(PHRASES[phrase.code]["en"]):
                wrong.append(f"{file}:{call.lineno}")

    assert (unused, wrong) == (set(), [])


def calls(tree):
    return (node for node in ast.walk(tree) if isinstance(node, ast.Call))


def bare_causes(source):
    """The lines where a `Problem` gets a string, directly or through a name of that file."""
    tree = ast.parse(source)

    def is_bare(value):
        match value:
            case ast.Constant(str()) | ast.JoinedStr():
                return True
            case ast.IfExp(_, first, second) | ast.BinOp(first, _, second):
                return is_bare(first) or is_bare(second)
            case ast.Call(ast.Name("str") | ast.Attribute(_, "format" | "join")):
                return True
        return isinstance(value, ast.Name) and value.id in bare_names

    bare_names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Name(name)], value) if is_bare(value):
                bare_names.add(name)
            case ast.Assign([ast.Tuple(names)], ast.Tuple(values)):
                pairs = zip(names, values, strict=False)
                bare_names |= {ast.unparse(name) for name, value in pairs if is_bare(value)}
            case ast.arg(name, ast.Name("str")):
                bare_names.add(name)
    problems = (call for call in calls(tree) if ast.unparse(call.func) == "Problem")
    return [call.lineno for call in problems if is_bare(call.args[1])]


@pytest.mark.parametrize(
    "source",
    [
        'Problem("key", "is wrong")',
        'cause = f"is {what}"\nProblem("key", cause)',
        'def refuse(cause: str): return Problem("key", cause)',
    ],
)
def test_bare_text_is_noticed(source):
    assert bare_causes(source)


def test_no_problem_of_ours_has_bare_text():
    with_problems = {file: text for file, text in sources().items() if "Problem(" in text}

    found = [f"{file}:{line}" for file, text in with_problems.items() for line in bare_causes(text)]

    assert found == []


def test_a_problem_has_a_code_and_values_beside_its_english():
    problem = Problem("data.Aera", CommonPhrase.UNKNOWN_FIELD(hint=suggest("Aera", ["Area"])))

    assert (problem.field, problem.cause) == ("data.Aera", "unknown field; did you mean Area?")
    assert problem.text.code == "common.unknown_field"
    assert problem.text.render("ru") == "неизвестное поле; может быть, Area?"


def test_a_host_s_plain_text_is_shown_as_it_is():
    error = InvalidRecordError(Problem("data.Area", "must be {above} zero"), Problem("", "is odd"))

    assert str(error) == error.text.render("ru") == "data.Area: must be {above} zero; is odd"
