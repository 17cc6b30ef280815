"""The manual holds together: its links lead somewhere, and it keeps up with the code."""

import ast
import re

import pytest

from docs.tools import state_diagrams
from gisrelay.application.topics import TOPIC_OF
from gisrelay.cli import main
from tests.support import ROOT, blocks

PAGES = sorted([*ROOT.glob("README*.md"), *(ROOT / "docs").rglob("*.md")])


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)$", prose(page))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_resolves(page):
    links = re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page))

    assert [link for link in links if not resolves(page, link)] == []


def defines(path, dotted_name):
    scope = ast.parse((ROOT / path).read_text(encoding="utf-8"))
    for name in dotted_name.split("."):
        scope = next((each for each in scope.body if getattr(each, "name", "") == name), None)
        if scope is None:
            return False
    return True


def test_every_source_path_that_the_manual_names_exists():
    folders = "actors|adapters|application|docs|domain|examples|gisrelay|simulations|tests"
    named = re.findall(rf"`((?:{folders})/[\w/.-]*)", "".join(map(prose, PAGES)))

    assert named
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_every_function_that_the_walkthrough_names_exists():
    named = re.findall(r"`([^`]+)::([^`]+)`", prose(ROOT / "docs/walkthrough.md"))

    assert named
    assert [(path, name) for path, name in named if not defines(path, name)] == []


def test_the_reference_has_every_command():
    rows = re.findall(r"(?m)^\| (.*?) \|", prose(ROOT / "docs/reference/commands.md"))
    commands = [*main.commands, *(f"audit {name}" for name in main.commands["audit"].commands)]

    assert [name for name in commands if not re.search(rf"`{name}[ `]", " ".join(rows))] == []


def test_the_state_diagrams_are_those_of_the_transition_tables():
    page = state_diagrams.PAGE.read_text(encoding="utf-8")

    assert re.findall(r"(?m)^%% (\w+):", page) == list(state_diagrams.diagrams())
    assert page == state_diagrams.redrawn(page), "run python -m docs.tools.state_diagrams"


def test_the_page_of_events_explains_every_event_and_no_other():
    explained = {
        f"{section.split()[0]}.{event}"
        for section in prose(ROOT / "docs/events.md").split("\n## ")
        for event in re.findall(r"(?m)^\| `(\w+)` \|", section)
    }

    assert explained == {topic.name for topic in TOPIC_OF.values()}


def test_the_explained_history_is_what_its_program_prints(capsys):
    (program,) = blocks("docs/events.md", "python")

    exec(program, {})

    assert capsys.readouterr().out == "".join(blocks("docs/events.md", "text"))


@pytest.mark.parametrize("page", ["README.md", "README.ru.md"])
def test_the_readme_s_program_runs_as_it_stands(page, capsys):
    (program,) = blocks(page, "python")

    exec(program, {})

    said = re.findall(r"(?m)^ +print.*  # (.*)$", program)
    expected = "".join(f"{line}\n" for line in said).replace("...", ".*")
    assert re.fullmatch(expected, capsys.readouterr().out)
