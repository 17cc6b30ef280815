"""The manual holds together: its links lead somewhere, and it names every command."""

import re

import pytest

from gisrelay.cli import main
from tests.support import ROOT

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


def test_the_reference_has_every_command():
    rows = re.findall(r"(?m)^\| (.*?) \|", prose(ROOT / "docs/reference/commands.md"))
    commands = [*main.commands, *(f"audit {name}" for name in main.commands["audit"].commands)]

    assert [name for name in commands if not re.search(rf"`{name}[ `]", " ".join(rows))] == []
