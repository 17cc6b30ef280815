"""Makes a flat's meter an office's, once its premises are found to be non-residential."""

from collections.abc import Collection
from dataclasses import replace

from gisrelay.domain.content import Content
from gisrelay.domain.recipes.metering.meter_fields import IN_A_FLAT, IN_AN_OFFICE, places_in
from gisrelay.domain.values import Data


def placed(content: Content, offices: Collection[str]) -> Content:
    """Return the content as that of an office's meter, if all its premises are among `offices`."""
    if (data := _renamed(content.data, offices)) == content.data:
        return content
    cleared = tuple(path.replace(f".{IN_A_FLAT}", f".{IN_AN_OFFICE}") for path in content.cleared)
    return replace(content, data=data, cleared=cleared)


def _renamed(data: Data, offices: Collection[str]) -> Data:
    """Rename the element at any depth, since each form of a meter's record has it elsewhere."""
    renamed: Data = {}
    for name, value in data.items():
        places = places_in(name, value) if name == IN_A_FLAT else []
        if places and all(each in offices for each in places):
            renamed[IN_AN_OFFICE] = value
        else:
            renamed[name] = _renamed(value, offices) if isinstance(value, dict) else value
    return renamed
