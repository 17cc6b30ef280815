"""Reads the files that a record names, or holds in base64."""

import base64
import os
import re
import stat
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gisrelay.adapters.gost import gcrypt
from gisrelay.application.references.refusals import refuse_unknown
from gisrelay.domain.catalogue import (
    AttachmentPhrase,
    Text,
)
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.files import File, store_of
from gisrelay.domain.operations import Layout

MAX_BYTES_PER_RECORD = 200 * 2**20
BASE64 = "base64"
STORE = re.compile(r"[A-Za-z0-9_-]{1,50}")

_MAX_NAME_LENGTH = 255
_EXTENSION = re.compile(r"\.(7z|[A-Za-z][A-Za-z0-9]{1,4})$")
_UNSEEN = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})


class Attachments:
    """Reads the files of one record, and keeps their `contents`.

    A path given as text must lie within `folder`, since a record may come from anyone.
    """

    def __init__(self, layout: Layout, folder: Path | None) -> None:
        self.contents: dict[File, bytes] = {}
        self._usual_store = store_of(layout.service, layout.name)
        self._folder = folder

    def attach(self, given: Mapping[Any, Any], place: str) -> File:
        """Read the file that a record names at `place`. Raises `InvalidRecordError`."""
        store = given.get("store") or self._usual_store
        if not (isinstance(store, str) and STORE.fullmatch(store)):
            raise _refusal(f"{place}.store", AttachmentPhrase.NOT_A_STORE())
        if isinstance(given["file"], Mapping):
            name = _name_of_content(given.get("Name"), place)
            content = self._decode(given["file"], f"{place}.file")
        else:
            path = self._path(given["file"], f"{place}.file")
            name = _name(given.get("Name"), _as_path(given["file"]), place)
            content = self._read(path, f"{place}.file")
        file = File(name, gcrypt.attachment_hash(content), store)
        self.contents[file] = content
        return file

    @property
    def _room_bytes(self) -> int:
        return MAX_BYTES_PER_RECORD - sum(map(len, self.contents.values()))

    def _decode(self, given: Mapping[Any, Any], place: str) -> bytes:
        refuse_unknown(given, (BASE64,), place)
        text, place = given.get(BASE64), f"{place}.{BASE64}"
        if not (isinstance(text, str) and text.strip()):
            raise _refusal(place, AttachmentPhrase.NOT_BASE64())
        try:
            # 1C breaks it into lines.
            content = base64.b64decode("".join(text.split()), validate=True)
        except ValueError:
            raise _refusal(place, AttachmentPhrase.NOT_BASE64()) from None
        if len(content) > self._room_bytes:
            mebibytes = MAX_BYTES_PER_RECORD // 2**20
            raise _refusal(place, AttachmentPhrase.TOO_LARGE(path=BASE64, most=mebibytes))
        return content

    def _path(self, given: object, place: str) -> Path:
        if not isinstance(given, str | os.PathLike) or not _is_a_path(given):
            raise _refusal(place, AttachmentPhrase.NOT_A_PATH())
        if not isinstance(given, str):
            return Path(given)
        if self._folder is None:
            raise _refusal(place, AttachmentPhrase.NO_FOLDER())
        if given.replace("\\", "/").startswith("//"):
            # Windows would log in to that server merely to resolve the path.
            raise _refusal(place, AttachmentPhrase.NETWORK_PATH(path=given))
        folder = Path(os.path.realpath(self._folder))
        path = Path(os.path.realpath(folder / _as_path(given)))
        if not path.is_relative_to(folder):
            raise _refusal(place, AttachmentPhrase.OUTSIDE_FOLDER(path=given, folder=str(folder)))
        return path

    def _read(self, path: Path, place: str) -> bytes:
        try:
            found = path.stat()
            if not stat.S_ISREG(found.st_mode):
                raise _refusal(place, AttachmentPhrase.NOT_ORDINARY(path=str(path)))
            if found.st_size > self._room_bytes:
                mebibytes = MAX_BYTES_PER_RECORD // 2**20
                raise _refusal(place, AttachmentPhrase.TOO_LARGE(path=str(path), most=mebibytes))
            with path.open("rb") as file:
                content = file.read(found.st_size + 1)
        except OSError as error:
            cause = AttachmentPhrase.UNREADABLE(path=str(path), cause=str(error.strerror))
            raise _refusal(place, cause) from None
        if len(content) != found.st_size:
            raise _refusal(place, AttachmentPhrase.CHANGED(path=str(path)))
        if not content:
            raise _refusal(place, AttachmentPhrase.EMPTY(path=str(path)))
        return content


def _name(given: object, path: Path, place: str) -> str:
    """Return the file's name for GIS. A name that has no extension gets that of the path.

    GIS's file store judges a file by its extension.
    """
    if not isinstance(given, str | None):
        raise _refusal(f"{place}.Name", AttachmentPhrase.NAME_NOT_TEXT())
    name = (given or path.name).strip()
    if name and not _EXTENSION.search(name):
        name += path.suffix
    if not 0 < len(name) <= _MAX_NAME_LENGTH or _UNSEEN & set(map(unicodedata.category, name)):
        phrase = AttachmentPhrase.BAD_NAME if given else AttachmentPhrase.BAD_OWN_NAME
        raise _refusal(f"{place}.Name", phrase(most=_MAX_NAME_LENGTH))
    return name


def _name_of_content(given: object, place: str) -> str:
    """Return the name for GIS of a file that has no path to take an extension from."""
    if not (isinstance(given, str) and _EXTENSION.search(given.strip())):
        raise _refusal(f"{place}.Name", AttachmentPhrase.NAME_REQUIRED())
    return _name(given, Path(), place)


def _is_a_path(given: str | os.PathLike[str]) -> bool:
    try:
        return bool(os.fsencode(given).strip()) and b"\x00" not in os.fsencode(given)
    except UnicodeError:
        return False


def _as_path(given: str | os.PathLike[str]) -> Path:
    """Return the path with forward slashes, since a record may have been written on Windows."""
    return Path(given.replace("\\", "/") if isinstance(given, str) else given)


def _refusal(place: str, cause: Text) -> InvalidRecordError:
    return InvalidRecordError(Problem(place, cause))
