"""The recipes for supply contracts and their addresses."""
