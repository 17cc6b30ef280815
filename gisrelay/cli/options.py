"""The options and parameter types that several commands share."""

import locale
import os
from collections.abc import Callable
from datetime import UTC, datetime, time
from pathlib import Path
from typing import Any, TypeVar

import click

from gisrelay.application.queries.reports import RECORD_STATUSES
from gisrelay.domain.catalogue import LANGUAGES, CommandPhrase, Language
from gisrelay.domain.days import moment_of
from gisrelay.settings import FILE_NAME, VARIABLE

_Command = TypeVar("_Command", bound=Callable[..., Any])
_LATEST = datetime(9000, 1, 1, tzinfo=UTC)  # later ones overflow in some time zone
_CONFIG = "gisrelay.config"
_DATABASE = "gisrelay.database"
_LANGUAGE = "gisrelay.language"
_LANGUAGE_VARIABLE = "GISRELAY_LANGUAGE"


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
org_option = click.option("--org", metavar="ORG", help="Only this organisation, by GUID or name.")
after_option = click.option(
    "--after", type=click.IntRange(0, 2**62), help="The last cursor that you have seen."
)
house_option = click.option("--house", metavar="HOUSE", help="Only this house, by GUID or address.")
operation_option = click.option("--operation", metavar="NAME", help="Only this operation.")
status_option = click.option(
    "--status",
    type=click.Choice([status.value for status in RECORD_STATUSES]),
    help="Only records with this status.",
)


def options(*decorators: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    """Combine several options into one decorator, which lists them in the order given."""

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
    """A parameter in ISO 8601: a date in Moscow, or a time, which is local with no offset."""

    name = "time"

    def __init__(self, *, end_of_day: bool = False) -> None:
        self._time_of_day = time.max if end_of_day else time.min

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> datetime:
        try:
            return min(moment_of(value, self._time_of_day).astimezone(), _LATEST)
        except (ValueError, OverflowError):
            self.fail(f"{value!r} is not like 2026-12-31 or 2026-12-31T09:30+03:00", param, ctx)


def database_override() -> str | None:
    """Return the database that --database named, if any."""
    named: str | None = click.get_current_context().meta.get(_DATABASE)
    return named


def config_path() -> Path | None:
    """Return the file that --config named, before the command or after it."""
    path: Path | None = click.get_current_context().meta.get(_CONFIG)
    return path


def _remember_language(ctx: click.Context, _: click.Parameter, given: Language | None) -> Language:
    ctx.meta[_LANGUAGE] = given
    return given or "ru"


language_option = click.option(
    "--language",
    type=click.Choice(LANGUAGES),
    envvar=_LANGUAGE_VARIABLE,
    is_eager=True,
    callback=_remember_language,
    help="Of written files and of messages about files.  "
    "[default: $GISRELAY_LANGUAGE, or ru in files and the system's in messages]",
)


def language_of(what: str, default: Language = "en") -> Callable[[_Command], _Command]:
    """Return the option for the language of a command that reads no spreadsheet."""
    return click.option(
        "--language",
        "--lang",
        type=click.Choice(LANGUAGES),
        default=default,
        envvar=_LANGUAGE_VARIABLE,
        help=f"Of {what}.  [default: ${_LANGUAGE_VARIABLE}, or {default}]",
    )


def terminal_language() -> Language:
    """Return the language for messages about files: that of --language, or else the system's."""
    given: Language | None = click.get_current_context().meta.get(_LANGUAGE)
    # Windows sets no LANG, and names its locale Russian_Russia.
    system = os.environ.get("LC_ALL") or os.environ.get("LANG") or locale.setlocale(locale.LC_CTYPE)
    return given or ("ru" if system.lower().startswith("ru") else "en")


def _pairs(_ctx: click.Context, _: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if lone := [each for each in given if "=" not in each]:
        raise click.BadParameter(
            CommandPhrase.NEEDS_EQUALS(text=lone[0]).render(terminal_language())
        )
    return {name.strip(): value.strip() for name, _, value in (n.partition("=") for n in given)}


sheet_options = options(
    click.option(
        "--set",
        "values",
        metavar="HEADING=VALUE",
        multiple=True,
        callback=_pairs,
        help="A value for all rows that have none, such as Дата=20.12.2026.",
    ),
    click.option(
        "--column",
        "columns",
        metavar="YOURS=OURS",
        multiple=True,
        callback=_pairs,
        help="What one of your headings means. * in yours stands for any text.",
    ),
    click.option("--ignore", metavar="HEADING", multiple=True, help="A column to leave out."),
    click.option("--layout", metavar="NAME", help="The settings' layout of a file with no header."),
)
reading_options = options(
    click.option("--house", metavar="HOUSE", help="The GUID or address for rows with no house."),
    sheet_options,
)
file_argument = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
