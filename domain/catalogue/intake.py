"""Phrases of intake."""

from gisrelay.domain.catalogue.text import Phrase


class IntakePhrase(Phrase):
    """Why a submitted record is refused: it is malformed, or conflicts with another record."""

    RIVAL_KEY = (
        "already belongs to the record with key {key!r}; one GIS row has one key",
        "уже относится к записи с ключом {key!r}; у одного объекта ГИС один ключ",
    )
