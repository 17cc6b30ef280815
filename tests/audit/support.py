import sqlite3
from contextlib import closing

PAYER = {"Ind": {"Surname": "Канарейкина", "FirstName": "Ася <b>", "SNILS": "01234567890"}}
OTHER_PAYER = {"Ind": {"Surname": "Соседов", "FirstName": "Лев"}}


def execute(path, statement, *parameters):
    """Go behind gisrelay's back."""
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement, parameters).fetchall()


def files_with(folder, text):
    return [file.name for file in folder.iterdir() if text.encode() in file.read_bytes()]
