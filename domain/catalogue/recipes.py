"""Phrases of the built-in recipes."""

from gisrelay.domain.catalogue.text import Phrase


class RecipePhrase(Phrase):
    """Why a built-in recipe refuses a record, or a change to one."""
