"""Phrases about the database itself."""

from gisrelay.domain.catalogue.text import Phrase


class StoragePhrase(Phrase):
    """Why the database cannot do what was asked."""

    NO_DBSTAT = (
        (
            "the space in {database} cannot be measured: this Python's SQLite was built without "
            "dbstat; use a Python whose SQLite has SQLITE_ENABLE_DBSTAT_VTAB, such as Debian's"
        ),
        (
            "нельзя измерить, чем занято место в {database}: SQLite в этом Python собран без "
            "dbstat; нужен Python, где SQLite собран с SQLITE_ENABLE_DBSTAT_VTAB, как в Debian"
        ),
    )
