"""Phrases about references."""

from gisrelay.domain.catalogue.text import Phrase


class LinkPhrase(Phrase):
    """Why a reference to a record, code, meter or file is malformed, or cannot be followed."""

    FILE_REFUSED = "GIS does not take the file {name!r}", "ГИС не принимает файл {name!r}"
