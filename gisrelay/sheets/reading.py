"""The old name of `spreadsheet`, until its users have moved."""

from gisrelay.sheets.spreadsheet import Spreadsheet, likeliest_operation

__all__ = ["Spreadsheet", "likeliest_operation"]
