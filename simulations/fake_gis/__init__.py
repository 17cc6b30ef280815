"""A stateful fake GIS. It keeps its own truth, and shares no decisions with gisrelay."""

from gisrelay.simulations.fake_gis.faults import Fault
from gisrelay.simulations.fake_gis.gis import DEMO_SCHEMAS, Assumptions, FakeGis
from gisrelay.simulations.fake_gis.register import Kind, Thing, Write
from gisrelay.simulations.fake_gis.server import serve

__all__ = ["DEMO_SCHEMAS", "Assumptions", "FakeGis", "Fault", "Kind", "Thing", "Write", "serve"]
