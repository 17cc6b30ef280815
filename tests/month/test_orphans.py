"""A long wait for a parent that nobody submits needs attention."""

from gisrelay.cli.status import show_summary
from tests.month.support import M, given, send
from tests.support import DAY, ORG, OTHER_ORG


def test_a_record_is_named_once_it_has_waited_a_day_and_until_its_parent_comes(box, capsys):
    given(box, M.building())
    account, _ = send(box, M.account("1"), M.bill("1"))
    assert box.relay.summary().orphans == []

    box.run_for(DAY)

    (orphan,) = box.relay.org(ORG).summary().orphans  # the bill's own parent is there
    assert (orphan.key, orphan.parent_key) == (account.key, "flat 1")
    show_summary(box.relay.summary(), as_json=False)
    assert "Needs attention: 'account 1'" in capsys.readouterr().out
    assert box.relay.org(OTHER_ORG).summary().orphans == []
    given(box, M.flat("1"))
    assert box.relay.summary().orphans == []
