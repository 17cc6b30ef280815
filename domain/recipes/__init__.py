"""Recipes say what a schema cannot: what a record is known by, and how to read it back.

`recipe.py` is the interface, and `registry.py` holds the recipes in force. The built-in ones are
in the sub-packages.
"""
