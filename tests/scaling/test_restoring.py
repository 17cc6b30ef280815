"""A dump, or a replica that lagged, takes the database's place."""

import pytest

from gisrelay import SettingsError
from gisrelay.simulations.fake_gis.faults import IMPORT
from tests.scaling.support import ask, houses, name_of
from tests.support import submit, wait_for


@pytest.mark.parametrize("under_a_running_worker", [False, True])
def test_an_older_copy_is_noticed_by_the_marks(site, cluster, under_a_running_worker):
    relay, records = site.relay(), houses(3)
    submit(relay, *records)
    older = cluster.copy_of(site.url)
    relay.start()
    site.check_delivered_once(relay, records)
    wait_for(lambda: not ask(site.url, "SELECT 1 FROM gisrelay.work"))  # the control check is over
    if not under_a_running_worker:
        relay.stop()
        (site.folder / f"anchors-of-{name_of(site.url)}.txt").unlink()
    calls = site.gis.calls

    ask(cluster.url, f"DROP DATABASE {name_of(site.url)} WITH (FORCE)")
    ask(cluster.url, f"ALTER DATABASE {name_of(older)} RENAME TO {name_of(site.url)}")
    if not under_a_running_worker:
        relay.start()

    wait_for(lambda: relay.summary().paused or site.gis.calls > calls)
    assert [each.cause for each in relay.summary().paused] == ["restored from a backup"]
    assert site.gis.calls == calls
    relay.operator("anna", "failed over").resume()
    site.check_delivered_once(relay, records)


def test_a_copy_under_another_name_does_not_work_without_the_marks(site, cluster):
    relay = site.relay()
    submit(relay, *houses(1))
    copy = site.relay(database=cluster.copy_of(site.url))
    relay.run_until_idle()
    calls = site.gis.calls

    with pytest.raises(SettingsError, match=f"marks-of-{name_of(site.url)}.txt says what it sent"):
        copy.run_until_idle()

    assert site.gis.calls == calls
    relay.run_until_idle()  # the original is not put off by that try


def test_a_lost_cancel_holds_back_a_record_that_the_backup_has_in_its_outbox(site, cluster):
    relay, (cancelled, other) = site.relay(), houses(1)
    assert relay.submit_many_in(site.outsider(), IMPORT, [cancelled, other]) == []
    older = cluster.copy_of(site.url)
    relay.operator("anna").cancel(cancelled["key"])
    ask(cluster.url, f"DROP DATABASE {name_of(site.url)} WITH (FORCE)")
    ask(cluster.url, f"ALTER DATABASE {name_of(older)} RENAME TO {name_of(site.url)}")

    relay.run_until_idle()
    relay.operator("anna").resume()
    relay.run_until_idle()

    (paused,) = relay.summary().paused
    assert (paused.house, site.gis.sends()) == (cancelled["context"]["FIASHouseGuid"], [])
    relay.operator("anna").cancel(cancelled["key"])
    relay.operator("anna").resume()
    relay.run_until_idle()
    assert [each.number for each in site.gis.accounts()] == [other["key"]]
