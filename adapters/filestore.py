"""Builds the calls to GIS's file store and parses its answers, which are in HTTP headers."""

import base64
import hashlib
import re
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from http import HTTPStatus

from gisrelay.application.ports.gateway import Answer, Call
from gisrelay.domain.error_table import ERRORS
from gisrelay.domain.files import PART_BYTES
from gisrelay.domain.replies import Fault, FileReply, Page, Receipt, Silence
from gisrelay.domain.upload.decisions import Step, Verb
from gisrelay.domain.upload.state import Upload
from gisrelay.domain.values import GUID, GisError

BASE_PATH = "/ext-bus-file-store-service/rest"

_MAX_ERROR_LENGTH = 500
_NUMBER = re.compile(r"[0-9]{1,15}")
_PLAIN_NAME = re.compile(r"[\w.()-]+", re.ASCII)
_BARRED_IN_NAME = re.compile(r'[<>?:|*%\\"]')


def upload(of: Upload, step: Step, name: str, content: bytes) -> Call:
    """Return the call for one step of an upload."""
    attached = of.attached
    folder, headers = f"{BASE_PATH}/{attached.store}", _org_header(attached.org)
    # Replaced here and not at intake, because the name is part of the record's stored hash.
    named = {"X-Upload-Filename": _encoded(_BARRED_IN_NAME.sub("_", name))}
    match step.verb:
        case Verb.WHOLE:
            return Call(folder, "", content, "PUT", headers | named | _content_headers(content))
        case Verb.OPEN:
            sizes = {
                "X-Upload-Length": attached.size_bytes,
                "X-Upload-Part-Count": len(attached.parts),
            }
            headers |= named | {name: str(value) for name, value in sizes.items()}
            return Call(f"{folder}/?upload", "", b"", "POST", headers)
        case Verb.SURVEY:
            return survey(attached.org, attached.store, str(of.upload_id))
        case Verb.PART:
            headers |= {"X-Upload-Partnumber": str(step.part)} | _content_headers(content)
            return Call(f"{folder}/{of.upload_id}", "", content, "PUT", headers)
        case Verb.COMPLETE:
            return Call(f"{folder}/{of.upload_id}?completed", "", b"", "POST", headers)


def survey(org: str, store: str, upload_id: str) -> Call:
    """Return the call that asks for a file's name, length and finished parts."""
    return Call(f"{BASE_PATH}/{store}/{upload_id}", "", b"", "HEAD", _org_header(org))


def download(org: str, store: str, upload_id: str, start: int, size_bytes: int) -> Call:
    """Return the call that fetches the part that begins at `start`. A small file comes whole."""
    wanted = {"Range": f"bytes={start}-{min(start + PART_BYTES, size_bytes) - 1}"}
    headers = _org_header(org) | (wanted if size_bytes > PART_BYTES else {})
    return Call(f"{BASE_PATH}/{store}/{upload_id}?getfile", "", b"", "GET", headers)


def read(answer: Answer, *, has_content: bool = False) -> FileReply:
    """Classify an answer of the file store. Pass `has_content` for the answer to a download."""
    headers = answer.headers
    if answer.failure:
        return Silence(answer.failure, answer.reason)
    if error := _decoded(headers.get("x-upload-error", ""))[:_MAX_ERROR_LENGTH]:
        code, _, text = error.replace(":", " ", 1).partition(" ")
        # The store's own breakdown is no verdict on the file.
        if answer.status < HTTPStatus.INTERNAL_SERVER_ERROR or code in ERRORS:
            return Fault((GisError(code, text.strip() or "refused by the file store"),))
    if answer.status not in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
        return Page(answer.status)
    upload_id = GUID.fullmatch(headers.get("x-upload-uploadid", "").strip())
    if answer.body and not (has_content or upload_id):  # a proxy's page
        return Page(answer.status)
    length = _NUMBER.fullmatch(headers.get("x-upload-length", "").strip())
    return Receipt(
        upload_id[0].lower() if upload_id else None,
        frozenset(map(int, _NUMBER.findall(headers.get("x-upload-completed-parts", "")))) - {0},
        headers.get("x-upload-completed", "").strip().lower() == "true",
        int(length[0]) if length else None,
        _decoded(headers.get("x-upload-filename", "")),
    )


def _org_header(org: str) -> dict[str, str]:
    return {"X-Upload-OrgPPAGUID": org}


def _content_headers(content: bytes) -> dict[str, str]:
    digest = hashlib.md5(content, usedforsecurity=False).digest()
    return {
        "Content-MD5": base64.b64encode(digest).decode(),
        "Content-Type": "application/octet-stream",
    }


def _encoded(name: str) -> str:
    """Encode a file name as one RFC 2047 word, since a folded header does not pass every proxy."""
    is_plain = _PLAIN_NAME.fullmatch(name)
    return name if is_plain else f"=?UTF-8?B?{base64.b64encode(name.encode()).decode()}?="


def _decoded(value: str) -> str:
    try:
        return str(make_header(decode_header(value))).strip()
    except (HeaderParseError, LookupError, ValueError):
        return value.strip()
