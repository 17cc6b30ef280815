"""A doubt that began under format 1 has a snapshot whose view was worked out in another way."""

from gisrelay.domain.recipes.metering import meters
from gisrelay.domain.recipes.metering.meter_fields import CREATE, ONE_RATE
from gisrelay.domain.recipes.spellings import CODED, number
from gisrelay.domain.record.events import Checked
from gisrelay.simulations.month import METERS
from tests.month.support import M, given, parents, put


def test_a_base_value_that_gis_did_not_store_is_sent_again(box, monkeypatch):
    given(box, *parents("1", up_to="reading"))
    changed = M.meter("1")
    changed.record["data"][CREATE][ONE_RATE][0]["MeteringValue"] = 7
    box.fault("crash", on=METERS, stored=0)
    with monkeypatch.context() as older:
        older.setitem(
            meters.COMPARED, ONE_RATE, {"MunicipalResource": CODED, "MeteringValue": number}
        )
        (item,) = put(box, changed)
        box.run_for(3600, until=lambda: item.outcome().status == "unknown")

    with monkeypatch.context() as older:
        older.setattr(Checked, "guarded", property(lambda _: False, Checked.guarded.__set__))
        box.run_for(3600, until=lambda: item.outcome().status != "unknown")
    box.relay.run_until_idle()

    (meter,) = box.gis.held("meter")
    assert (item.outcome().status, meter.data[ONE_RATE]["MeteringValue"]) == ("accepted", "7")
