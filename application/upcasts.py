"""Reads vault content that an older format stored, as this format would have stored it.

Stored bytes are never rewritten. The names here describe what was stored then, so they do not
follow today's recipes. An event's upcasts belong to its `Topic`.
"""

from dataclasses import replace

from msgspec import structs

from gisrelay.domain.content import HOUSE, ValidatedContent
from gisrelay.domain.recipes import merging

_PREMISES = "Accommodation"


def from_format_1(stored: ValidatedContent) -> ValidatedContent:
    """Remove the whole house that format 1 filled in for a spreadsheet's row with no flat.

    The user never gave that value, and sending it would replace the premises that GIS holds.
    """
    if not stored.source:  # only format 1 kept a spreadsheet's row inside the content
        return stored
    content = stored.content
    premises = content.data.get(_PREMISES, [])
    if len(premises) != 1 or HOUSE not in premises[0]:
        return stored
    data = merging.without(content.data, [f"{_PREMISES}.{HOUSE}"])
    return structs.replace(stored, content=replace(content, data=data))
