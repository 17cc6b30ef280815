"""The columns of each built-in kind of record, and how its rows become a record."""
