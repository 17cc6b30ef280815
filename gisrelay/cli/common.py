"""What every command needs: opening the relay, reporting errors, and stopping on a signal."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import click

from gisrelay import settings
from gisrelay.cli.options import config_path, database_override, terminal_language
from gisrelay.cli.output import printable, tolerate_any_encoding
from gisrelay.domain.errors import (
    InvalidRecordError,
    MissingComponentError,
    RelayError,
    SettingsError,
    SheetError,
    StaleCursorError,
)
from gisrelay.relay import Relay
from gisrelay.wiring import assemble, connect, require_database


class Commands(click.Group):
    """A group that lists its commands in the order of use, and shows errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:  # noqa: ARG002
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> object:
        tolerate_any_encoding()
        try:
            return super().invoke(ctx)
        except (
            SheetError,
            InvalidRecordError,
            SettingsError,
            StaleCursorError,
            MissingComponentError,
        ) as error:
            raise click.ClickException(printable(error.text.render(terminal_language()))) from error
        except RelayError as error:
            raise click.ClickException(printable(str(error))) from error
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone
        except OSError as error:
            prefix = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{prefix}{error.strerror}") from error


def open_relay() -> Relay:
    """Open the relay that the settings describe, creating its database if need be."""
    return connect(config_path())


def open_existing(*, to_write: bool = False, read_only: bool = False) -> Relay:
    """Open the relay of a database that is to be examined, and so must not be created.

    A copy that --database names is read-only unless the command is `to_write`.
    """
    named = database_override()
    loaded = settings.load(config_path(), {"database": named} if named else {})
    require_database(loaded)
    # A seal added to a copy would fork the log, and make honest evidence fail.
    return assemble(loaded, read_only=read_only or (named is not None and not to_write))


@contextmanager
def stop_requests() -> Iterator[list[int]]:
    """Collect SIGTERM and Ctrl-C in a list, so that the block can end in good order."""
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
