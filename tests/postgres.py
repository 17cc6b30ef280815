"""A throw-away PostgreSQL cluster on a free loopback port, with default durability."""

import itertools
import os
import pwd
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.ports import reserved_port

_PROGRAMS = ("initdb", "pg_ctl", "createdb", "pg_dump", "pg_restore")
_USER = "postgres"


def programs() -> Path:
    """The folder of the server's programs: Debian's newest, or else PATH's."""
    debian = Path("/usr/lib/postgresql").glob("[0-9]*/bin")
    folders = sorted(debian, key=lambda each: float(each.parent.name), reverse=True)
    if on_path := shutil.which("initdb"):
        folders.append(Path(on_path).resolve().parent)
    for folder in folders:
        if all((folder / name).exists() for name in _PROGRAMS):
            return folder
    raise LookupError(
        "PostgreSQL's server is missing: install Debian's `postgresql`, or put initdb on PATH"
    )


def _owner() -> dict:
    """Whom the programs run as, in subprocess's terms. PostgreSQL refuses root."""
    if os.geteuid() != 0:
        return {}
    try:
        account = pwd.getpwnam("postgres")
    except KeyError:
        account = pwd.getpwnam("nobody")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


class Cluster:
    """One server. It keeps its port and its data across a stop and a start."""

    def __init__(self, folder: Path, port: int, settings: Mapping[str, object]) -> None:
        self._programs, self._owner = programs(), _owner()
        self._folder, self._data, self._log = folder, folder / "data", folder / "server.log"
        self._numbers = itertools.count(1)
        if self._owner:
            os.chown(folder, self._owner["user"], self._owner["group"])
        # --no-sync spares only initdb's own flush; the server syncs as usual.
        options = ["--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        self._run("initdb", "-D", self._data, "-U", _USER, *options)
        self.port = port
        self.url = self._url("postgres")
        own = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        with (self._data / "postgresql.conf").open("a") as conf:
            for name, value in {**settings, **own}.items():
                quoted = str(value).replace("'", "''")
                conf.write(f"{name} = '{quoted}'\n")

    @property
    def pid(self) -> int | None:
        """The postmaster's, or None while it is stopped."""
        try:
            return int((self._data / "postmaster.pid").read_text().split()[0])
        except FileNotFoundError:
            return None

    def start(self) -> None:
        """Return once it takes connections."""
        self._run("pg_ctl", "start", "--wait", "-D", self._data, "-l", self._log)

    def stop(self, mode: str = "fast") -> None:
        """Return once it has ended. "immediate" is a crash: the next start replays the WAL."""
        if self.pid is not None:
            self._run("pg_ctl", "stop", "--wait", "-D", self._data, "-m", mode)

    def new_database(self) -> str:
        """The URL of an empty database."""
        name = f"db{next(self._numbers)}"
        self._run("createdb", "-h", "127.0.0.1", "-p", self.port, "-U", _USER, name)
        return self._url(name)

    def copy_of(self, url: str) -> str:
        """The URL of a new database, restored from a dump of that one."""
        dump, copy = self._folder / "backup.dump", self.new_database()
        self._run("pg_dump", "--format=custom", "--schema=gisrelay", "--file", dump, url)
        self._run("pg_restore", "--single-transaction", "--dbname", copy, dump)
        return copy

    def file(self, name: str) -> Path:
        """A file or folder of the server's data."""
        return self._data / name

    def _url(self, database: str) -> str:
        return f"postgresql://{_USER}@127.0.0.1:{self.port}/{database}"

    def _run(self, program: str, *arguments: object) -> None:
        done = subprocess.run(
            [self._programs / program, *map(str, arguments)],
            cwd=self._folder,
            # PGHOSTADDR and the like would point the programs at another server.
            env={name: value for name, value in os.environ.items() if not name.startswith("PG")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
            **self._owner,
        )
        if done.returncode:
            log = self._log.read_text()[-2000:] if self._log.exists() else ""
            raise RuntimeError(f"{program} failed: {done.stderr}{log}")


@contextmanager
def cluster(settings: Mapping[str, object] | None = None) -> Iterator[Cluster]:
    """A running cluster, with `settings` in its postgresql.conf. LookupError if there is none."""
    with TemporaryDirectory(prefix="gisrelay-postgres-") as folder, reserved_port() as port:
        server = Cluster(Path(folder), port, settings or {})
        try:
            server.start()
            yield server
        finally:
            server.stop("immediate")
