"""What the commands share: settings, filters, errors and signals."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any, TypeVar

import click

from gisrelay import settings
from gisrelay.application.queries.reports import RECORD_STATUSES
from gisrelay.cli.output import printable, tolerate_any_encoding
from gisrelay.domain.errors import RelayError, StorageError
from gisrelay.relay import Relay
from gisrelay.settings import FILE_NAME, VARIABLE
from gisrelay.wiring import assemble, connect, database, exists

_Command = TypeVar("_Command", bound=Callable[..., Any])

_LATEST = datetime(9000, 1, 1, tzinfo=UTC)  # later ones overflow in some time zone

_CONFIG = "gisrelay.config"
_DATABASE = "gisrelay.database"


class Commands(click.Group):
    """Lists commands in the order of use, and shows errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:  # noqa: ARG002
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> object:
        tolerate_any_encoding()
        try:
            return super().invoke(ctx)
        except RelayError as error:
            raise click.ClickException(printable(str(error))) from error
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror}") from error


def _remember_config(ctx: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is not None:
        ctx.meta[_CONFIG] = path


config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    expose_value=False,
    callback=_remember_config,
    help=f"The settings file.  [default: ${VARIABLE}, or {FILE_NAME}]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON lines alone.")
org_option = click.option("--org", metavar="GUID", help="Only this organisation, by orgPPAGUID.")
house_option = click.option("--house", metavar="GUID", help="Only this house, by FIAS GUID.")
operation_option = click.option("--operation", metavar="NAME", help="Only this operation.")
status_option = click.option(
    "--status",
    type=click.Choice([status.value for status in RECORD_STATUSES]),
    help="Only records with this status.",
)


def options(*decorators: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    """Several options as one, listed in the order given."""

    def decorate(command: _Command) -> _Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


filter_options = options(org_option, house_option, operation_option, status_option)


def _remember_database(ctx: click.Context, _: click.Parameter, path: str | None) -> None:
    ctx.meta[_DATABASE] = path


source_options = options(
    click.option(
        "--database",
        type=click.Path(),  # not a Path, which would spoil a URL
        expose_value=False,
        callback=_remember_database,
        help="A database to use instead, such as a read-only copy. It needs no settings file.",
    ),
    config_option,
)


class Time(click.ParamType[datetime]):
    """ISO 8601, in local time unless it has an offset."""

    name = "time"

    def __init__(self, *, end_of_day: bool = False) -> None:
        self._time_of_day = time.max if end_of_day else time.min

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> datetime:
        try:
            moment = datetime.fromisoformat(value)
            with suppress(ValueError):
                moment = datetime.combine(date.fromisoformat(value), self._time_of_day)
            return min(moment.astimezone(), _LATEST)
        except (ValueError, OverflowError):
            self.fail(f"{value!r} is not like 2026-12-31 or 2026-12-31T09:30+03:00", param, ctx)


def config_path() -> Path | None:
    """The file that --config named, before the command or after it."""
    path: Path | None = click.get_current_context().meta.get(_CONFIG)
    return path


def open_relay() -> Relay:
    """The relay that the settings describe."""
    return connect(config_path())


def open_existing(*, to_write: bool = False, read_only: bool = False) -> Relay:
    """The relay of a database that is to be examined, and so must not be made anew."""
    named = click.get_current_context().meta.get(_DATABASE)
    loaded = settings.load(config_path(), {"database": named} if named else {})
    if not exists(loaded):
        raise StorageError(f"there is no database at {database(loaded, read_only=True)}")
    # A seal added to a copy would fork the log, and make honest evidence fail.
    return assemble(loaded, read_only=read_only or (named is not None and not to_write))


@contextmanager
def stop_requests() -> Iterator[list[int]]:
    """Collects SIGTERM and Ctrl-C in a list, so that the block can end in good order."""
    received: list[int] = []
    earlier = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
