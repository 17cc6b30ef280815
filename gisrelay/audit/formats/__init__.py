"""How each format of the evidence bundle draws its report.

Verifying a bundle draws its report again, so a released format never changes: neither its module,
nor the template and words in its folder. Each reads the stored JSON, and uses no other part of
gisrelay except earlier formats. To change the report, add a format.
"""

from gisrelay.audit.formats import v1, v2, v2_house

REPORTS: dict[int, type[v1.Report]] = {1: v1.Report, 2: v2.Report}

HOUSE_REPORTS: dict[int, type[v1.Report]] = {2: v2_house.Report}
"""The same for the bundles of a house and a month, which format 1 lacks."""

CURRENT = max(REPORTS)
"""The format of new bundles."""
