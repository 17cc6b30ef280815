"""The fake's file store. Its faults are scripted on the operation `fileStore`."""

import base64
import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from email.header import decode_header, make_header
from http import HTTPStatus

from gisrelay.simulations.fake_gis.wire import NOT_FOUND, Response

BASE_PATH = "/ext-bus-file-store-service/rest/"
PART_BYTES = 5_242_880

# A slash after the store must be followed by a file's id or a query.
_ADDRESS = re.compile(rf"{BASE_PATH}(\w+)(?:/(?=.)([0-9a-f-]*)(?:\?(\w+))?)?")
_RANGE = re.compile(r"bytes=([0-9]+)-([0-9]+)")
_STORES = (
    "agreements appeals bills capitalrepairprograms debtreq homemanagement informing inspection "
    "licenses msp nsi rki voting"
)
_BARRED_EXTENSIONS = (".exe", ".bat")
_BARRED_CHARACTERS = frozenset('<>?:|*%\\"')


@dataclass(slots=True)
class HeldFile:
    """A file in the store, or the parts of one."""

    guid: str
    org: str
    store: str
    header_name: str
    size_bytes: int
    part_count: int
    parts: dict[int, bytes] = field(default_factory=dict)
    is_complete: bool = False

    @property
    def name(self) -> str:
        """The file's name, decoded from its header."""
        return str(make_header(decode_header(self.header_name)))

    @property
    def content(self) -> bytes:
        """The parts that have been uploaded, joined in order."""
        return b"".join(part for _, part in sorted(self.parts.items()))


class _RefusedError(Exception):
    """The file store refuses a call. The argument is the value of X-Upload-Error."""


class FileStore:
    """Answers uploads and downloads. It expects the names of headers in lower case."""

    def __init__(self, new_guid: Callable[[], str]) -> None:
        self.held: dict[str, HeldFile] = {}
        self.calls: list[tuple[str, str]] = []  # each one's method, and its query or part
        self.refuses_completion: str | None = None  # with this error, for as long as it is set
        self._new_guid = new_guid

    def put(self, org: str, store: str, name: str, content: bytes) -> str:
        """Add a file as if someone had attached it in the portal, and return its GUID."""
        encoded = f"=?UTF-8?B?{base64.b64encode(name.encode()).decode()}?="
        guid = self._new_guid()
        self.held[guid] = HeldFile(guid, org, store, encoded, len(content), 1, {1: content}, True)
        return guid

    def handle(self, method: str, path: str, headers: Mapping[str, str], body: bytes) -> Response:
        """Answer one HTTP request."""
        if not (address := _ADDRESS.fullmatch(path)):
            return NOT_FOUND
        store, guid, query = address.groups("")
        self.calls.append(
            (method, headers.get("range") or headers.get("x-upload-partnumber", query))
        )
        try:
            if store not in _STORES.split():
                raise _RefusedError("ContextNotFoundException")
            org = headers["x-upload-orgppaguid"]
            if not guid and (method, query) in (("PUT", ""), ("POST", "upload")):
                return _served(self._begin(org, store, headers, body, is_whole=not query))
            file = self.held.get(guid)
            if file is None or file.store != store:
                raise _RefusedError("FileNotFoundException")
            if file.org != org:
                raise _RefusedError("FilePermissionException")
            return self._on_file(file, (method, query), headers, body)
        except (KeyError, ValueError):
            return refusal("FieldValidationException")
        except _RefusedError as error:
            return refusal(str(error))

    def _begin(
        self, org: str, store: str, headers: Mapping[str, str], body: bytes, *, is_whole: bool
    ) -> HeldFile:
        size = len(body) if is_whole else int(headers["x-upload-length"])
        count = 1 if is_whole else int(headers["x-upload-part-count"])
        file = HeldFile(self._new_guid(), org, store, headers["x-upload-filename"], size, count)
        if file.name.lower().endswith(_BARRED_EXTENSIONS):
            raise _RefusedError("ExtensionException")
        if _BARRED_CHARACTERS.intersection(file.name):
            raise _RefusedError("FieldValidationException")
        if is_whole:
            file.parts[1] = _checked(headers, body)
            self._complete(file)
        self.held[file.guid] = file
        return file

    def _on_file(
        self, file: HeldFile, verb: tuple[str, str], headers: Mapping[str, str], body: bytes
    ) -> Response:
        if verb == ("HEAD", ""):
            return _served(file)
        if file.is_complete != (verb == ("GET", "getfile")):
            raise _RefusedError("InvalidStatusException")
        if file.is_complete:
            return _content(file, headers.get("range"))
        if verb == ("POST", "completed"):
            self._complete(file)
        elif 1 <= (number := int(headers["x-upload-partnumber"])) <= file.part_count:
            file.parts[number] = _checked(headers, body)
        else:
            raise _RefusedError("InvalidPartNumberException")
        return _served(file)

    def _complete(self, file: HeldFile) -> None:
        if len(file.parts) != file.part_count or len(file.content) != file.size_bytes:
            raise _RefusedError("InvalidSizeException")
        if self.refuses_completion:
            raise _RefusedError(self.refuses_completion)
        file.is_complete = True


def refusal(error: str) -> Response:
    """Return the reply with which the file store refuses a call."""
    return Response(HTTPStatus.BAD_REQUEST, refusal=True, headers={"x-upload-error": error})


def _checked(headers: Mapping[str, str], body: bytes) -> bytes:
    if not 0 < len(body) <= PART_BYTES:
        raise _RefusedError("InvalidSizeException")
    if (
        base64.b64decode(headers["content-md5"])
        != hashlib.md5(body, usedforsecurity=False).digest()
    ):
        raise _RefusedError("HashConflictException")
    return body


def _served(file: HeldFile) -> Response:
    headers = {
        "x-upload-uploadid": file.guid,
        "x-upload-filename": file.header_name,
        "x-upload-length": str(file.size_bytes),
        "x-upload-completed-parts": ", ".join(map(str, sorted(file.parts))),
        "x-upload-completed": str(file.is_complete).lower(),
    }
    return Response(HTTPStatus.OK, headers=headers)


def _content(file: HeldFile, wanted: str | None) -> Response:
    span = _RANGE.fullmatch(wanted or "")
    content = file.content[int(span[1]) : int(span[2]) + 1] if span else file.content
    if not 0 < len(content) <= PART_BYTES:
        raise _RefusedError("InvalidSizeException")
    return Response(HTTPStatus.PARTIAL_CONTENT if span else HTTPStatus.OK, content)
