"""Spreadsheets: rows as records, and records as rows again."""
