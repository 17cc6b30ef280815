"""A stateful fake GIS. It keeps its own truth, and shares no decisions with gisrelay."""

from gisrelay.simulations.fake_gis.codes import RefusedError
from gisrelay.simulations.fake_gis.faults import Fault
from gisrelay.simulations.fake_gis.gis import DEMO_SCHEMAS, Assumptions, FakeGis
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write
from gisrelay.simulations.fake_gis.server import serve
from gisrelay.simulations.fake_gis.teaching import FakeOperation

__all__ = [
    "DEMO_SCHEMAS",
    "Assumptions",
    "FakeGis",
    "FakeOperation",
    "Fault",
    "Kind",
    "RefusedError",
    "Thing",
    "Write",
    "serve",
]
