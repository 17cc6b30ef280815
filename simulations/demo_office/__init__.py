"""The office that `demo --console` shows: a made-up month with every kind of trouble."""

from gisrelay.simulations.demo_office.stage import open_office, running
from gisrelay.simulations.demo_office.tables import sample_file

__all__ = ["open_office", "running", "sample_file"]
