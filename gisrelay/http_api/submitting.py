"""The endpoints that store records: from a JSON array, or from a spreadsheet."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus

from gisrelay.api.submitting import Item
from gisrelay.domain.catalogue import HttpPhrase
from gisrelay.domain.errors import NotFoundError, Problem, suggest
from gisrelay.http_api import bodies
from gisrelay.http_api.answers import JSON, FieldError, RequestError, explained
from gisrelay.http_api.endpoints import PREFIX, Access, Body, Call, Endpoint
from gisrelay.http_api.parameters import FLAG, OPERATION, ORG, PAIR, TEXT, Parameter
from gisrelay.sheets.options import SheetOptions


@dataclass(frozen=True, slots=True)
class StoredRecord:
    """A record that is stored durably. `index` is its place in the input, from 0.

    `item` is the number of its version. `new` is false if that content had been submitted already.
    """

    index: int
    org: str
    key: str
    item: int
    new: bool


@dataclass(frozen=True, slots=True)
class RefusedRecord:
    """A record that was not stored. `detail` says all its `errors` in one sentence."""

    index: int
    key: str | None
    detail: str
    errors: list[FieldError]


@dataclass(frozen=True, slots=True)
class RefusedRow(RefusedRecord):
    """A spreadsheet's record that was not stored, with the `sheet` and the `row` to mend."""

    sheet: str
    row: int


@dataclass(frozen=True, slots=True)
class SubmittedRecords:
    """What was stored and what was refused. Each record is in one of the two lists."""

    items: list[StoredRecord] = field(default_factory=list)
    refused: list[RefusedRecord] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class SubmittedFile:
    """What was stored of a file and what was refused. `notes` say what was passed over."""

    operation: str
    items: list[StoredRecord] = field(default_factory=list)
    refused: list[RefusedRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def submit_records(call: Call) -> SubmittedRecords:
    """Store records for delivery.

    A bad record is refused and stops no others, so look at `refused` even after a 200. Sending the
    same request again stores nothing new.
    """
    org, given, done = call.org, bodies.read_records(call.request), SubmittedRecords()
    with _naming_an_import(call) as operation:
        results = call.relay.submit_each(
            operation,
            (each.record for each in given),
            org=org,
            adopt=call["adopt"],
            force=call["force"],
        )
        for index, result in enumerate(results):
            if isinstance(result, Item):
                done.items.append(_stored(index, result))
            else:
                why = explained(result.error.problems, call.language)
                done.refused.append(RefusedRecord(index, given[index].key, *why))
    return done


def submit_file(call: Call) -> SubmittedFile:
    """Store the records of a spreadsheet or a bank's registry.

    A bad row is refused and stops no others. Of a file that cannot be read, nothing is stored.
    """
    org, file = call.org, bodies.read_file(call.request, call["name"])
    house = call["house"] and call.relay.queries.house_guid(call["house"])
    options = SheetOptions(
        house, tuple(call["ignore"]), dict(call["column"]), dict(call["set"]), call["layout"]
    )
    with _naming_an_import(call) as operation:
        rows = call.relay.submit_rows(
            operation or None, file, options, org=org, adopt=call["adopt"], force=call["force"]
        )
        done = SubmittedFile(rows.operation)
        for index, row in enumerate(rows):
            if isinstance(result := row.result, Item):
                done.items.append(_stored(index, result))
            else:
                why = explained(result.error.problems, call.language)
                done.refused.append(
                    RefusedRow(index, result.key, *why, result.sheet, result.number)
                )
    done.notes.extend(each.text.render(call.language) for each in rows.notes)
    return done


@contextmanager
def _naming_an_import(call: Call) -> Iterator[str]:
    """Yield the request's operation, and answer 404 if the block finds that it is no import."""
    queries = call.relay.queries
    try:
        yield queries.operation_named(call["operation"] or "")
    except NotFoundError:
        known = [n for n in queries.operation_labels("en") if not n.startswith("export")]
        cause = HttpPhrase.NO_SUCH_IMPORT(hint=suggest(call["operation"] or "", known, at_most=12))
        raise RequestError(HTTPStatus.NOT_FOUND, Problem("operation", cause)) from None


def _stored(index: int, item: Item) -> StoredRecord:
    return StoredRecord(index, item.org, item.key, item.number, item.new)


_SUBMITTING = (
    ORG.described("The organisation of the records that name none: its orgPPAGUID or its name."),
    Parameter(
        "adopt", FLAG, "Send nothing, and give each key to the row that GIS holds.", default=False
    ),
    Parameter(
        "force", FLAG, "Read GIS for unchanged records too, and send what differs.", default=False
    ),
)
_READING_A_SHEET = (
    Parameter(
        "name",
        TEXT,
        "The file's name, for its extension. A form gives it by itself.",
        example="accounts.csv",
    ),
    Parameter("operation", TEXT, "An operation or a template, if the headings do not tell it."),
    Parameter("house", TEXT, "The house of the rows that name none: its FIAS GUID or its address."),
    Parameter("set", PAIR, "`HEADING=VALUE`, for all rows that have none.", repeats=True),
    Parameter("column", PAIR, "`YOURS=OURS`: what one of your headings means.", repeats=True),
    Parameter("ignore", TEXT, "The heading of a column to leave out.", repeats=True),
    Parameter("layout", TEXT, "The settings' layout of a file that has no header."),
)

_HOUSE = {"FIASHouseGuid": "1f0c22aa-0d5e-4f7b-8a41-6c2e9b7d3a10"}
_RECORD = {
    "title": "Record",
    "description": "One thing in GIS. A record that does not fit is listed in `refused`.",
    "type": "object",
    "required": ["key", "data"],
    "additionalProperties": False,
    "properties": {
        "key": {"type": "string", "description": "Your name for it. A whole number serves too."},
        "data": {
            "type": "object",
            "additionalProperties": True,
            "description": (
                "Its fields under GIS's names: see `gisrelay describe OPERATION`. An attachment is "
                '`{"file": {"base64": "…"}, "Name": "act.pdf"}`.'
            ),
        },
        "context": {
            "type": ["object", "null"],
            "additionalProperties": True,
            "description": "The request's other fields, and the house as `FIASHouseGuid`.",
        },
        "org": {"type": ["string", "null"], "description": "Its organisation, in place of `org`."},
        "due": {"type": ["string", "null"], "description": "The day, or time, of its deadline."},
        "pulled": {"type": ["string", "null"], "description": "The mark that `pull` wrote."},
    },
    "examples": [
        {
            "key": "4001",
            "context": _HOUSE,
            "data": {
                "isUOAccount": True,
                "AccountNumber": "4001",
                "TotalSquare": "45.5",
                "Accommodation": [_HOUSE],
                "PayerInfo": {},
            },
        }
    ],
}
_RECORDS = {
    "type": "array",
    "maxItems": bodies.MAX_RECORDS,
    "items": {"$ref": "#/components/schemas/Record"},
}
_BYTES = {"type": "string", "format": "binary"}
_FORM = {
    "type": "object",
    "required": [bodies.FILE_FIELD],
    "properties": {bodies.FILE_FIELD: _BYTES},
}
_NO_IMPORT = {HTTPStatus.NOT_FOUND: "The schemas have no such import."}

ENDPOINTS = (
    Endpoint(
        f"{PREFIX}/records/{{operation}}",
        submit_records,
        SubmittedRecords,
        (OPERATION, *_SUBMITTING),
        access=Access.WRITER,
        body=Body(
            bodies.MAX_RECORDS_BYTES,
            {JSON: _RECORDS},
            {"Record": _RECORD},
        ),
        errors=_NO_IMPORT,
    ),
    Endpoint(
        f"{PREFIX}/files",
        submit_file,
        SubmittedFile,
        (*_READING_A_SHEET, *_SUBMITTING),
        access=Access.WRITER,
        body=Body(
            bodies.MAX_FILE_BYTES,
            {"application/octet-stream": _BYTES, "multipart/form-data": _FORM},
        ),
        errors=_NO_IMPORT,
    ),
)
