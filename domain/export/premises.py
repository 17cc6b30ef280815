"""The two exports that list a house's premises.

Nobody knows which of them GIS allows to an organisation that did not place the house. So the denial
of one says nothing of other work, and the other export is tried.
"""

FULL, BRIEF = "exportHouseData", "exportBriefApartmentHouse"
EXPORTS = (FULL, BRIEF)
