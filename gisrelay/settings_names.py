"""Reads the organisations and houses that the settings mention, by GUID or by name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from gisrelay.application.ports import Ports, Subscription
from gisrelay.application.queries.directory import read_directory
from gisrelay.domain.directory.directory import GivenNames
from gisrelay.domain.directory.names import Named, Names, is_name
from gisrelay.domain.errors import InvalidRecordError, SettingsError
from gisrelay.domain.incoming import Feed
from gisrelay.settings import Settings


def given_names(settings: Settings) -> GivenNames:
    """Return the names and the addresses that the settings give."""
    return GivenNames(
        _named(settings.names.orgs),
        _named(settings.names.houses) + _named(settings.sheets.houses),
        [*(each.org for each in subscriptions(settings)), *compared(settings)],
    )


def subscriptions(settings: Settings, names: Names | None = None) -> tuple[Subscription, ...]:
    """Return the feeds of incoming work to fetch. Without `names`, only GUIDs count."""
    return tuple(
        Subscription(org, feed)
        for feed in Feed
        for org in _guids(getattr(settings.incoming, feed), f"incoming.{feed}", names)
    )


def subscriptions_by_name(settings: Settings) -> tuple[Subscription, ...]:
    """Return the feeds whose organisation is given by name, with that name in place of a GUID."""
    given = ((org, feed) for feed in Feed for org in getattr(settings.incoming, feed))
    return tuple(Subscription(org, feed) for org, feed in given if is_name(org))


def compared(settings: Settings, names: Names | None = None) -> tuple[str, ...]:
    """Return the organisations to compare on a schedule. Without `names`, only GUIDs count."""
    return _guids(settings.compare.organisations, "compare.organisations", names)


def with_names_resolved(ports: Ports, settings: Settings) -> Ports:
    """Return the ports for a worker, whose schedules also cover the organisations given by name.

    This waits for a worker's start, so that `orgs` can first learn a name that the settings use.
    Raises `SettingsError` for a name that is unknown or ambiguous.
    """
    if not any(map(is_name, _scheduled(settings))):
        return ports
    names = read_directory(ports).orgs
    try:
        feeds, orgs = subscriptions(settings, names), compared(settings, names)
    except InvalidRecordError as error:
        raise SettingsError(str(error)) from None
    return replace(ports, subscriptions=feeds, compared=orgs)


def _scheduled(settings: Settings) -> Iterator[str]:
    yield from settings.compare.organisations
    for feed in Feed:
        yield from getattr(settings.incoming, feed)


def _guids(orgs: Sequence[str], setting: str, names: Names | None) -> tuple[str, ...]:
    if names is None:
        return tuple(dict.fromkeys(org.strip().lower() for org in orgs if not is_name(org)))
    resolved = (names.resolve(org, f"{setting}[{n}]") for n, org in enumerate(orgs))
    return tuple(dict.fromkeys(resolved))


def _named(table: Mapping[str, str]) -> list[Named]:
    return [Named(name, guid.lower()) for name, guid in table.items()]
