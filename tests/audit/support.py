import base64
import json
import re
import sqlite3
from contextlib import closing

from gisrelay.adapters.store.packing import Packer
from tests.packed import legible

PAYER = {"Ind": {"Surname": "Канарейкина", "FirstName": "Ася <b>", "SNILS": "01234567890"}}
OTHER_PAYER = {"Ind": {"Surname": "Соседов", "FirstName": "Лев"}}

EVIDENCE = re.compile(r'(?<=id="evidence">)[^<]*')


def execute(path, statement, *parameters):
    """Go behind gisrelay's back. The statement may call `unpack`."""
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.create_function("unpack", 1, Packer().unpack)
        return connection.execute(statement, parameters).fetchall()


def files_with(folder, text):
    return [file.name for file in folder.iterdir() if text.encode() in legible(file)]


def evidence(text):
    return json.loads(EVIDENCE.search(text)[0])


def with_evidence(text, changed):
    return EVIDENCE.sub(lambda _: json.dumps(changed, separators=(",", ":")), text)


def everything_in(text):
    """The report, and all that its evidence holds once decoded."""
    encoded = re.findall(r'"([A-Za-z0-9+/]{4,}={0,2})"', EVIDENCE.search(text)[0])
    decoded = (base64.b64decode(each) for each in encoded if len(each) % 4 == 0)
    return text + " ".join(each.decode(errors="ignore") for each in decoded)
