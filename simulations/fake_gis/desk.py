"""The old name of `context`."""

from gisrelay.simulations.fake_gis.context import ExportView as View
from gisrelay.simulations.fake_gis.context import Stored, transport_guid

__all__ = ["Stored", "View", "transport_guid"]
