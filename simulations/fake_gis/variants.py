"""Ways in which the real GIS may behave, where nobody knows which is true."""

from enum import StrEnum


class Variant(StrEnum):
    """Add one to `FakeGis.variants` to play it. gisrelay must be right with or without each."""

    METERS_SHOW_LAST_READINGS = "meters-show-last-readings"
    """The export of meters has the last readings where the base values stood."""

    REFUSES_LATE_READINGS = "refuses-late-readings"
    """An archived meter takes no reading, even one that was taken while it was in service."""

    CORRECTION_CHANGES_ID = "correction-changes-id"
    """A corrected bill gets a new PaymentDocumentID."""

    REFUSES_OLD_SERVICES = "refuses-old-services"
    """A bill is refused if it names a service by the GUID of an earlier version."""

    MATCHES_IN_KOPECKS = "matches-in-kopecks"
    """The `Amount` of a match is in kopecks, as its annotation says, and not in roubles."""

    SHOWS_MATCHES_IN_THE_OTHER_UNIT = "shows-matches-in-the-other-unit"
    """The export has a matched line in kopecks if the import takes roubles, and the reverse."""

    REFUSES_PARTS_OF_A_KOPECK = "refuses-parts-of-a-kopeck"
    """Where a match is in kopecks, they must be whole."""

    REFUSES_A_REPEATED_MATCH = "refuses-a-repeated-match"
    """A payment cannot be matched twice to one line. Otherwise the second sum is added."""

    TAKES_ANY_MATCHED_SUM = "takes-any-matched-sum"
    """A match may be for more than is left of the payment, or of the bill's line."""

    BILLS_STAY_DRAFTS = "bills-stay-drafts"
    """A bill that a failed import has stored is a draft: neither issued nor withdrawn."""

    REFUSES_INCLUDE_RESPONSES = "refuses-include-responses"
    """The export of debt requests refuses `includeResponses` under its newest version."""

    WITHHOLDS_ANSWERS = "withholds-answers"
    """Under every version, that export shows answers only if it has `includeResponses`."""

    HIDES_OWN_PAYMENTS = "hides-own-payments"
    """The export of payments lacks those that the organisation reported itself."""

    DATES_HIDE_OWN_PAYMENTS = "dates-hide-own-payments"
    """Only an export of payments by date lacks them."""

    FILTERS_BY_ORDER_DATE = "filters-by-order-date"
    """That export goes by the day of the payment, and not by the day when it was placed."""

    FILTERS_IN_UTC = "filters-in-utc"
    """The day when a payment was placed is that of UTC, and not of Moscow."""

    FILTERS_IN_KAMCHATKA = "filters-in-kamchatka"
    """That day is Kamchatka's, nine hours ahead of Moscow."""

    DROPS_THE_LAST_DAY = "drops-the-last-day"
    """An interval of seven days has the payments of six."""

    ADDS_A_LAST_DAY = "adds-a-last-day"
    """An interval of seven days has the payments of eight."""

    BANKS_NAME_NO_IDS = "banks-name-no-ids"
    """A bank's payment is exported with the account's number, and no id of a bill or account."""

    STRICT_ANNULMENTS = "strict-annulments"
    """A payment cannot be annulled twice, nor by anyone but its reporter."""

    UPDATE_KEEPS_ADDRESSES = "update-keeps-addresses"
    """An update of a supply contract keeps the addresses that it leaves out."""

    UPDATE_RENEWS_ADDRESS_IDS = "update-renews-address-ids"
    """Each address that such an update carries gets a new ObjectGUID."""

    ADDRESS_RESULT_LACKS_ID = "address-result-lacks-id"
    """The GUID in the result of an address is the contract's version, and not the ObjectGUID."""

    SECOND_ADDRESS_PAGE_FAILS = "second-address-page-fails"
    """The export of a contract's addresses fails on every page but the first."""

    REFUSES_HOUSE_TO_SUPPLIER = "refuses-house-to-supplier"
    """`exportHouseData` denies a supplier the houses that other organisations placed."""

    REFUSES_BRIEF_HOUSE_TO_SUPPLIER = "refuses-brief-house-to-supplier"
    """`exportBriefApartmentHouse` denies a supplier those houses."""

    TAKES_UNDATED_METERS = "takes-undated-meters"
    """A meter is stored without the dates that only the schema's annotations require."""
