"""The recipes for payments, and for matching them to bills."""
