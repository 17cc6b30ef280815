"""Phrases about comparing records with what GIS holds."""

from gisrelay.domain.catalogue.text import Phrase


class DriftPhrase(Phrase):
    """How GIS differs from a record, or why the two could not be compared."""

    FORCE_AND_ADOPT = (
        "an adoption sends nothing, so it cannot be forced",
        "привязка ничего не отправляет, поэтому её нельзя выполнить принудительно",
    )
    NO_RECIPE = (
        "{operation} has no recipe, so its records cannot be found among what GIS holds",
        "у {operation} нет рецепта, поэтому её записи нельзя найти среди данных ГИС",
    )
