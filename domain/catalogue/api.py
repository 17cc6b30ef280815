"""Phrases of the Python API."""

from gisrelay.domain.catalogue.text import Phrase


class ApiPhrase(Phrase):
    """Why the API refuses a call before the record or query in it is looked at."""

    NOT_A_RECORD = "must be an object with key and data", "нужен объект с полями key и data"
    ORG_REQUIRED = (
        "is required, in the record or as --org",
        "не заполнено; заполните столбец или укажите --org",
    )
    ORG_REQUIRED_FOR = "is required for {operation}", "нужно заполнить для {operation}"
    OTHER_ORG = "is not {org}", "не совпадает с {org}"
