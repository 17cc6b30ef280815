"""Another program that writes to a sandbox's GIS behind the relay's back."""

from itertools import count

from gisrelay.simulations.fake_gis.gis import DEMO_SCHEMAS
from tests.fake_gis.client import Client
from tests.support import made_up


class EarlierProgram(Client):
    """GIS runs a MessageGUID once, so all of these draw their GUIDs from one supply."""

    _guids = map(made_up, count(0x100000))

    def __init__(self, box, schemas=DEMO_SCHEMAS):
        super().__init__(schemas)
        self.gis, self.ref, self.guids = box.gis, box.gis.books.ref, self._guids

    def bill(self, account, number="B-1", amount=100, **fields):
        """A bill like those of `Month`."""
        line = {"ServiceType": self.ref(50, 1), "Rate": "2.2", "TotalPayable": amount}
        return super().bill(account, number, ChargeInfo=[{"HousingService": line}]) | fields
