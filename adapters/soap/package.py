"""The schema package, as a folder or a zip. Nothing outside it is ever loaded."""

import zipfile
import zlib
from collections.abc import Iterator
from functools import cached_property
from hashlib import sha256
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from gisrelay.domain.errors import SchemaError

MAX_PACKAGE_BYTES = 100 * 2**20
MAX_ENTRIES = 20_000

_ROOT = "file:///schemas/"
HINT = "set gis.schemas to the official package of WSDL and XSD files, as a folder or a zip"


class SchemaPackage:
    """Holds a package's WSDL and XSD files, under made-up URLs that keep their relative paths."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._bytes = 0
        try:
            self._files = dict(self._unfold() if path.is_dir() else self._unzip())
        except FileNotFoundError:
            raise SchemaError(f"there are no schemas at {path}: {HINT}") from None
        except (OSError, ValueError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise SchemaError(f"the schemas at {path} cannot be read ({error}): {HINT}") from error

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the files' contents, which is the same for a folder and its zip."""
        hashes = sorted(sha256(content).digest() for content in self._files.values())
        return sha256(b"".join(hashes)).hexdigest()

    def wsdls(self) -> list[str]:
        """Return the URLs of the package's WSDL files."""
        return sorted(_ROOT + quote(name) for name in self._files if name.endswith(".wsdl"))

    def name_of(self, url: str) -> str:
        """Return a file's path within the package."""
        return unquote(url.removeprefix(_ROOT))

    def load(self, url: str) -> bytes:
        """Return the content of the file at that URL. Raises `SchemaError`."""
        name = self.name_of(url)
        if name not in self._files:
            raise SchemaError(f"the schemas at {self.path} refer to {name}, which is not there")
        return self._files[name]

    def _unfold(self) -> Iterator[tuple[str, bytes]]:
        for count, file in enumerate(self.path.rglob("*")):
            name = file.relative_to(self.path).as_posix()
            if self._admits(count, name, file.lstat().st_size):
                yield name, file.read_bytes()

    def _unzip(self) -> Iterator[tuple[str, bytes]]:
        with zipfile.ZipFile(self.path) as archive:
            for count, entry in enumerate(archive.infolist()):
                name = entry.filename.replace("\\", "/")  # as older Windows tools write it
                if self._admits(count, name, entry.file_size):
                    yield name, archive.read(entry)

    def _admits(self, count: int, name: str, size: int) -> bool:
        """Return whether an entry is a schema. Raises `SchemaError` once past the limits."""
        file = PurePosixPath(name)
        # macOS adds a hidden twin of each file to a zip.
        is_schema = file.suffix in (".wsdl", ".xsd") and not file.name.startswith(".")
        self._bytes += size if is_schema else 0
        if count >= MAX_ENTRIES or self._bytes > MAX_PACKAGE_BYTES:
            limits = f"{MAX_ENTRIES} files or {MAX_PACKAGE_BYTES // 2**20} MiB of schemas"
            raise SchemaError(f"{self.path} holds more than {limits}: {HINT}")
        return is_schema
