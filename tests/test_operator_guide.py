"""The operator's guide quotes the console's real words, and has its images."""

import re

from gisrelay.domain.catalogue import PHRASES
from tests.support import ROOT

DOCS = ROOT / "docs"
GUIDE = (DOCS / "operator-guide.ru.md").read_text(encoding="utf-8")


def test_every_name_in_bold_is_one_that_the_console_shows():
    areas = ("console.", "records.", "board.", "report.")
    texts = (each["ru"] for code, each in PHRASES.items() if code.startswith(areas))
    shown = {text.partition("{")[0].rstrip(" .:") for text in texts}
    quoted = {" ".join(name.split()) for name in re.findall(r"(?s)\*\*(.+?)\*\*", GUIDE)}

    assert len(quoted) > 50
    assert quoted - shown == set()


def test_the_images_are_those_that_it_shows_and_are_small():
    used = {DOCS / name for name in re.findall(r"!\[.*?\]\((.+?)\)", GUIDE)}

    assert used == set(DOCS.rglob("*.png"))
    assert sum(image.stat().st_size for image in used) < 1_500_000
