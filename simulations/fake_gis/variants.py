"""Ways in which the real GIS may behave, where nobody knows which is true."""

from enum import StrEnum


class Variant(StrEnum):
    """Add one to `FakeGis.variants` to play it. gisrelay must be right with or without each."""

    METERS_SHOW_LAST_READINGS = "meters-show-last-readings"
    """The export of meters has the last readings where the base values stood."""

    CORRECTION_CHANGES_ID = "correction-changes-id"
    """A corrected bill gets a new PaymentDocumentID."""

    BILLS_STAY_DRAFTS = "bills-stay-drafts"
    """A bill that a failed import has stored is a draft: neither issued nor withdrawn."""

    REFUSES_INCLUDE_RESPONSES = "refuses-include-responses"
    """The export of debt requests refuses `includeResponses` under its newest version."""

    WITHHOLDS_ANSWERS = "withholds-answers"
    """Under every version, that export shows answers only if it has `includeResponses`."""

    HIDES_OWN_PAYMENTS = "hides-own-payments"
    """The export of payments lacks those that the organisation reported itself."""

    TAKES_UNDATED_METERS = "takes-undated-meters"
    """A meter is stored without the dates that only the schema's annotations require."""
