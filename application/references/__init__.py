"""Follows a record's references to its parents, reference books and attached files."""
