"""Reads the files that a record names."""

import os
import re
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
        name = str(given.get("Name") or Path(given["file"]).name).strip()
        if not name.isprintable() or len(name) > _MAX_NAME_LENGTH:
            raise _bad(
                f"{place}.Name", f"must be one line of at most {_MAX_NAME_LENGTH} characters"
            )
        content = self._read(path, f"{place}.file")
        file = File(name, gcrypt.attachment_hash(content), store)
        self.contents[file] = content
        return file

    def _path(self, given: object, place: str) -> Path:
        if isinstance(given, os.PathLike):
            return Path(given)
        if not isinstance(given, str) or not given.strip() or "\x00" in given:
            raise _bad(place, "must be a file's path")
        if self._folder is None:
            raise _bad(
                place, "must be a pathlib.Path, unless `files` names the folder that it is in"
            )
        folder = Path(os.path.realpath(self._folder))
        path = Path(os.path.realpath(folder / given.replace("\\", "/")))
        if not path.is_relative_to(folder):
            raise _bad(place, f"{given!r:.100} is outside {folder}; put the file in there")
        return path

    def _read(self, path: Path, place: str) -> bytes:
        room = MAX_BYTES_PER_RECORD - sum(map(len, self.contents.values()))
        try:
            if path.exists() and not path.is_file():
                raise _bad(place, f"{path} is not an ordinary file")
            if path.stat().st_size > room:
                limit = f"{MAX_BYTES_PER_RECORD // 2**20} MiB"
                raise _bad(place, f"{path} takes the record's files past {limit}")
            content = path.read_bytes()
        except OSError as error:
            raise _bad(place, f"{path!s:.300}: {error.strerror}") from None
        if not content:
            raise _bad(place, f"{path} is empty")
        return content


def _bad(place: str, cause: str) -> InvalidRecordError:
    return InvalidRecordError(Problem(place, cause))
