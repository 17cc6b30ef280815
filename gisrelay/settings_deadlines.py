"""Checks the settings' `[[deadlines]]`, and turns them into rules."""

from collections.abc import Iterator, Mapping
from zoneinfo import available_timezones

from gisrelay.domain.catalogue import CommonPhrase, DeadlinePhrase
from gisrelay.domain.days import MOSCOW_ZONE, checked_month
from gisrelay.domain.errors import InvalidRecordError, Problem, SettingsError, suggest
from gisrelay.domain.recipes.registry import Registry
from gisrelay.domain.timeliness.rules import DeadlineRule

_LAST_DAY = 31
_MOST_MONTHS_AFTER = 24


def deadline_rules(given: object, recipes: Registry) -> tuple[DeadlineRule, ...]:
    """Return the rules. Raises `SettingsError`, which names the rule and its key."""
    try:
        return tuple(_rules(given, recipes))
    except InvalidRecordError as error:
        raise SettingsError(error.text) from None


def _rules(given: object, recipes: Registry) -> Iterator[DeadlineRule]:
    if not isinstance(given, list | tuple) or not all(isinstance(n, Mapping) for n in given):
        raise InvalidRecordError(Problem("deadlines", DeadlinePhrase.NOT_RULES()))
    places: dict[tuple[str, str], str] = {}
    for number, table in enumerate(given):
        rule = _rule(table, place := f"deadlines[{number}]", recipes)
        if (other := places.setdefault((rule.operation, rule.since), place)) != place:
            raise InvalidRecordError(Problem(place, DeadlinePhrase.SECOND_RULE(other=other)))
        yield rule


def _rule(table: Mapping[str, object], place: str, recipes: Registry) -> DeadlineRule:
    problems = [
        Problem(f"{place}.{n}", CommonPhrase.UNKNOWN_FIELD(hint=suggest(n, DeadlineRule._fields)))
        for n in map(str, table)
        if n not in DeadlineRule._fields
    ]
    named = str(table.get("operation", ""))
    monthly = [recipe.operation for recipe in recipes if recipe.by_month]
    if (operation := recipes.operation_named(named)) not in monthly:
        tables = (each.name for name, each in recipes.tables().items() if name in monthly)
        cause = DeadlinePhrase.NO_MONTHS(hint=suggest(named, [*tables, *monthly]))
        problems.append(Problem(f"{place}.operation", cause))

    day = _whole(_LAST_DAY if table.get("day") == "last" else table.get("day"))
    if not 1 <= day <= _LAST_DAY:
        problems.append(Problem(f"{place}.day", DeadlinePhrase.NOT_A_DAY()))
    if not 0 <= (months_after := _whole(table.get("months_after", 1))) <= _MOST_MONTHS_AFTER:
        cause = DeadlinePhrase.NOT_MONTHS_AFTER(most=_MOST_MONTHS_AFTER)
        problems.append(Problem(f"{place}.months_after", cause))
    zone = str(table.get("zone", MOSCOW_ZONE))
    if zone != MOSCOW_ZONE and zone not in (zones := available_timezones()):
        cause = DeadlinePhrase.NOT_A_ZONE(hint=suggest(zone, sorted(zones), at_most=3))
        problems.append(Problem(f"{place}.zone", cause))
    if problems:
        raise InvalidRecordError(*problems)
    since = checked_month(table["since"], f"{place}.since") if "since" in table else ""
    return DeadlineRule(operation, day, months_after, zone, since)


def _whole(value: object) -> int:
    """Return a whole number as it is, and -1 for anything else."""
    return value if type(value) is int else -1
