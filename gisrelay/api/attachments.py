"""Reads the files that a record names."""

import os
import re
import stat
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gisrelay.adapters.gost import gcrypt
from gisrelay.domain.errors import InvalidRecordError, Problem
from gisrelay.domain.files import File, store_of
from gisrelay.domain.operations import Layout

MAX_BYTES_PER_RECORD = 200 * 2**20
STORE = re.compile(r"[A-Za-z0-9_-]{1,50}")

_MAX_NAME_LENGTH = 255
_EXTENSION = re.compile(r"\.(7z|[A-Za-z][A-Za-z0-9]{1,4})$")
_UNSEEN = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})


class Attachments:
    """The files of one record. Text names only a file within `folder`: records may be anyone's."""

    def __init__(self, layout: Layout, folder: Path | None) -> None:
        self.contents: dict[File, bytes] = {}
        self._usual_store = store_of(layout.service, layout.name)
        self._folder = folder

    def attach(self, given: Mapping[Any, Any], place: str) -> File:
        """Read one. Raises `InvalidRecordError`."""
        store = given.get("store") or self._usual_store
        if not (isinstance(store, str) and STORE.fullmatch(store)):
            raise _bad(
                f"{place}.store", 'must name one of GIS\'s file stores, such as "agreements"'
            )
        path = self._path(given["file"], f"{place}.file")
        name = _name(given.get("Name"), _as_path(given["file"]), place)
        content = self._read(path, f"{place}.file")
        file = File(name, gcrypt.attachment_hash(content), store)
        self.contents[file] = content
        return file

    def _path(self, given: object, place: str) -> Path:
        if not isinstance(given, str | os.PathLike) or not _is_a_path(given):
            raise _bad(place, "must be a file's path")
        if not isinstance(given, str):
            return Path(given)
        if self._folder is None:
            raise _bad(
                place, "must be a pathlib.Path, unless `files` names the folder that it is in"
            )
        if given.replace("\\", "/").startswith("//"):
            # Windows would log in to that server merely to resolve the path.
            raise _bad(place, f"{given!r:.100} is a network path; give one within the folder")
        folder = Path(os.path.realpath(self._folder))
        path = Path(os.path.realpath(folder / _as_path(given)))
        if not path.is_relative_to(folder):
            raise _bad(place, f"{given!r:.100} is outside {folder}; put the file in there")
        return path

    def _read(self, path: Path, place: str) -> bytes:
        room = MAX_BYTES_PER_RECORD - sum(map(len, self.contents.values()))
        try:
            found = path.stat()
            if not stat.S_ISREG(found.st_mode):
                raise _bad(place, f"{path} is not an ordinary file")
            if found.st_size > room:
                limit = f"{MAX_BYTES_PER_RECORD // 2**20} MiB"
                raise _bad(place, f"{path} takes the record's files past {limit}")
            with path.open("rb") as file:
                content = file.read(found.st_size + 1)
        except OSError as error:
            raise _bad(place, f"{path!s:.300}: {error.strerror}") from None
        if len(content) != found.st_size:
            raise _bad(place, f"{path} changed while it was read")
        if not content:
            raise _bad(place, f"{path} is empty")
        return content


def _name(given: object, path: Path, place: str) -> str:
    """The store judges a file by its extension, which a title lacks."""
    if not isinstance(given, str | None):
        raise _bad(f"{place}.Name", "must be text")
    name = (given or path.name).strip()
    if name and not _EXTENSION.search(name):
        name += path.suffix
    if not 0 < len(name) <= _MAX_NAME_LENGTH or _UNSEEN & set(map(unicodedata.category, name)):
        cause = f"must be one line of at most {_MAX_NAME_LENGTH} visible characters"
        raise _bad(f"{place}.Name", cause if given else f"{cause}; the file's own name is not")
    return name


def _is_a_path(given: str | os.PathLike[str]) -> bool:
    try:
        return bool(os.fsencode(given).strip()) and b"\x00" not in os.fsencode(given)
    except UnicodeError:
        return False


def _as_path(given: str | os.PathLike[str]) -> Path:
    """Records may have been written on Windows."""
    return Path(given.replace("\\", "/") if isinstance(given, str) else given)


def _bad(place: str, cause: str) -> InvalidRecordError:
    return InvalidRecordError(Problem(place, cause))
