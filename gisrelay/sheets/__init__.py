"""Reads a spreadsheet's rows as records, and writes records back as rows."""
