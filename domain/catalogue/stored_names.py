"""Puts the stored names that a reason quotes, such as a pause's cause, into words."""

from gisrelay.domain.catalogue.text import PHRASES, Language, Text

# The entry that words a name, by the placeholder that it fills.
_CODES = {
    "cause": "console.pauses.{}.title",
    "detail": "history.detail.{}",
    "finding": "history.finding.{}",
    "status": "console.statuses.{}",
}


def with_names_worded(text: Text) -> Text:
    """Return the text with an entry of the catalogue for each stored name that has one."""
    return Text(text.code, {name: _worded(name, value) for name, value in text.values.items()})


def render_reason(text: Text, language: Language) -> str:
    """Return a reason in that language. Stored names are English, so there they stay."""
    return (text if language == "en" else with_names_worded(text)).render(language)


def _worded(placeholder: str, value: str | int | Text) -> str | int | Text:
    if isinstance(value, Text):
        return with_names_worded(value)
    code = _CODES.get(placeholder, "").format(value)
    return Text(code) if code in PHRASES else value
