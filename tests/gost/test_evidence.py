"""Evidence bundles of replies that GIS signed, with and without a pinned certificate."""

import base64
import re

import pytest

import gisrelay
from tests.audit.support import evidence, with_evidence
from tests.month.support import given
from tests.support import HOUSE, ORG
from tests.timeliness.support import PERIOD, RULES, M, with_accounts


@pytest.mark.parametrize(
    ("pinned", "verdict"),
    [(["gis"], "Valid, by a pinned certificate"), ([], "Valid, with no pinned certificate")],
    ids=["pinned", "signed"],
)
def test_both_bundles_tell_how_replies_were_signed_and_that_cannot_be_altered(
    make_box, database, keys, tmp_path, pinned, verdict
):
    pins = {"pins": list(map(keys.pem, pinned))}
    box = make_box(database=database, gis=pins, signing=keys.pair("ours"), deadlines=RULES)
    box.gis.demands_signatures, box.gis.sign_result = True, keys.signatory("gis").sign
    with_accounts(box, 1, 2)
    given(box, M.bill("1"), M.bill("2"))
    audit = box.relay.audit
    anchor = audit.seal()

    def verified(text):
        (tmp_path / "bundle.html").write_text(text, encoding="utf-8")
        return gisrelay.verify_bundle(tmp_path / "bundle.html", anchor)

    of_record = audit.export(f"bill 1 {PERIOD}", language="en")
    of_house = audit.export(org=ORG, house=HOUSE, period=PERIOD, language="en")

    assert re.search(f"{verdict}[^<]*</th><td>2<", of_house)
    assert keys.signer("gis") in of_record
    for text in (of_record, of_house):
        found = verified(text)
        assert (found.flaws, found.anchored, verdict in text) == ([], found.events, True)

        changed = evidence(text)
        result = changed["messages"][-1]["events"][-1]
        state = re.sub(rb'"signature":"[^"]+"', b'"signature":null', base64.b64decode(result[4]))
        result[4] = base64.b64encode(state).decode()
        (flaw,) = verified(with_evidence(text, changed)).flaws
        assert flaw.cause == "it is not the event that was sealed"
