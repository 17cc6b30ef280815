"""The recipes for meters and their readings."""
