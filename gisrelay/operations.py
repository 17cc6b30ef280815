"""The one place where an operation is registered: its recipe, labels and spreadsheet columns.

A host adds its own in the same form, through the setting `recipes` or `connect(recipes=...)`.
"""

import pkgutil
from collections.abc import Iterable

from gisrelay.domain.errors import SettingsError
from gisrelay.domain.recipes.billing.bills import Bills
from gisrelay.domain.recipes.billing.debts import DebtAnswers
from gisrelay.domain.recipes.billing.services import (
    AdditionalServices,
    CommonResources,
    MunicipalServices,
)
from gisrelay.domain.recipes.housing.accounts import Accounts
from gisrelay.domain.recipes.housing.houses import Houses
from gisrelay.domain.recipes.metering.meters import Meters
from gisrelay.domain.recipes.metering.readings import Readings
from gisrelay.domain.recipes.paying.acknowledgments import Acknowledgments
from gisrelay.domain.recipes.paying.payments import Payments
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.registry import Label, Registration, Registry
from gisrelay.domain.recipes.supply.supply_addresses import SupplyAddresses
from gisrelay.domain.recipes.supply.supply_contracts import SupplyContracts
from gisrelay.sheets.kinds.accounts import ACCOUNTS
from gisrelay.sheets.kinds.bills import BILLS
from gisrelay.sheets.kinds.flats import FLATS
from gisrelay.sheets.kinds.meters import METERS
from gisrelay.sheets.kinds.payments import PAYMENTS
from gisrelay.sheets.kinds.readings import READINGS
from gisrelay.sheets.table import Table

BUILT_IN = (
    Registration(
        Houses(),
        Label("Houses and premises", "Дома и помещения"),
        Label("Export of a house", "Выгрузка дома"),
        FLATS,
    ),
    Registration(
        Accounts(),
        Label("Accounts", "Лицевые счета"),
        Label("Export of accounts", "Выгрузка лицевых счетов"),
        ACCOUNTS,
    ),
    Registration(
        Meters(),
        Label("Meters", "Приборы учёта"),
        Label("Export of meters", "Выгрузка приборов учёта"),
        METERS,
    ),
    Registration(
        Readings(),
        Label("Meter readings", "Показания"),
        Label("Export of readings", "Выгрузка показаний"),
        READINGS,
    ),
    Registration(
        Bills(),
        Label("Bills", "Платёжные документы"),
        Label("Export of bills", "Выгрузка платёжных документов"),
        BILLS,
    ),
    Registration(Payments(), Label("Payments", "Платежи"), table=PAYMENTS),
    Registration(Acknowledgments(), Label("Matches of payments to bills", "Квитирование")),
    Registration(DebtAnswers(), Label("Answers about debts", "Ответы о задолженности")),
    Registration(
        SupplyContracts(),
        Label("Supply contracts", "Договоры ресурсоснабжения"),
        Label("Export of supply contracts", "Выгрузка договоров ресурсоснабжения"),
    ),
    Registration(
        SupplyAddresses(),
        Label("Addresses of supply contracts", "Адреса договоров ресурсоснабжения"),
        Label("Export of contracts' addresses", "Выгрузка адресов договоров"),
    ),
    Registration(AdditionalServices(), Label("Additional services", "Дополнительные услуги")),
    Registration(
        MunicipalServices(),
        Label("Utility services", "Коммунальные услуги"),
        Label("Export of own services", "Выгрузка собственных услуг"),
    ),
    Registration(CommonResources(), Label("Resources for common needs", "Ресурсы на общие нужды")),
)


def load_registry(recipes: Iterable[object] = ()) -> Registry:
    """Return the built-in operations, with those that the setting `recipes` adds or replaces."""
    return Registry([*BUILT_IN, *map(load_registration, recipes)])


def load_registration(given: object) -> Registration:
    """Load one entry of the setting `recipes`. Raises `SettingsError`.

    It is a `Registration`, a recipe's class or instance, or the `module:name` of any of those.
    """
    try:
        found = pkgutil.resolve_name(given) if isinstance(given, str) else given
        found = found() if isinstance(found, type) and issubclass(found, Recipe) else found
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise SettingsError(f"recipes: {given!r} cannot be loaded: {error}") from error
    if isinstance(found, Recipe):
        found = Registration(found)
    if not isinstance(found, Registration):
        raise SettingsError(f"recipes: {given!r} is not a subclass of gisrelay.recipes.Recipe")
    _check(found, given)
    return found


def _check(registration: Registration, given: object) -> None:
    for field, kind, wanted in (
        ("recipe", Recipe, "an instance of a Recipe, not its class"),
        ("label", Label | None, "a Label"),
        ("export_label", Label | None, "a Label"),
        ("table", Table | None, "a Table"),
    ):
        if not isinstance(getattr(registration, field), kind):
            raise SettingsError(f"recipes: the `{field}` of {given!r} must be {wanted}")
    for name in ("operation", "export", "row_elements"):
        if not hasattr(registration.recipe, name):
            raise SettingsError(f"recipes: {given!r} has no `{name}`")
