"""Writes and verifies a bundle's HTML file: a report to read or print, with the evidence inside."""

import re
from itertools import zip_longest

import jinja2
import msgspec

from gisrelay.audit import bundle as bundles
from gisrelay.audit.bundle import Bundle
from gisrelay.audit.flaws import Flaw, Verification
from gisrelay.domain.journal import Anchor

_EVIDENCE = re.compile(r'<script type="application/json" id="evidence">([^<]*)</script>')
_MALFORMED = (
    ValueError,
    LookupError,
    TypeError,
    OverflowError,
    RecursionError,
    jinja2.UndefinedError,
)


def render(bundle: Bundle) -> str:
    """Return the HTML of a bundle that has been checked."""
    return _drawn(bundle, msgspec.json.encode(bundle))


def verify(text: str, anchor: Anchor | None) -> Verification:
    """Check the evidence in a file, and that the report around it says the same."""
    try:
        (evidence,) = _EVIDENCE.findall(text)
        bundle = msgspec.json.decode(evidence, type=Bundle)
        found = bundles.check(bundle, anchor)
        drawn = _drawn(bundle, evidence) if found.ok else text
    except _MALFORMED as error:
        cause = f"this is no evidence bundle, or one that is damaged or newer ({error})"
        return Verification(flaws=[Flaw(cause)])
    pairs = zip_longest(drawn.splitlines(), text.splitlines())
    if line := next((n for n, (ours, theirs) in enumerate(pairs, 1) if ours != theirs), None):
        found.add(Flaw(f"line {line} of the report is not what the evidence says"))
    return found


def _drawn(bundle: Bundle, evidence: str | bytes) -> str:
    # The report is drawn from the JSON, as `Bundle` may have gained fields since the file was made.
    return bundle.report_type(msgspec.json.decode(evidence), str(bundle.anchor)).html()
