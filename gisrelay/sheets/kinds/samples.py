"""What the samples of all templates share, so that together they make one house's month."""

from gisrelay.sheets.columns import ADDRESS

HOUSE = {ADDRESS.field: "г. Образец, ул. Примерная, д. 1"}
"""The reader tells a sample that was left in a file by this address."""

FLAT, ACCOUNT, SERIAL, MONTH = "12", "004001", "007123", "2026-11"
