"""import-linter sees imports alone, so this looks for the ports reached through an attribute."""

import re

from tests.support import ROOT


def test_neither_the_console_nor_the_command_reaches_the_relays_ports():
    sources = [
        path
        for package in ("console", "cli")
        for pattern in ("*.py", "*.html")
        for path in (ROOT / "gisrelay" / package).rglob(pattern)
    ]
    reaching = [each.name for each in sources if re.search(r"\.ports\b", each.read_text("utf-8"))]

    assert sources
    assert reaching == []
