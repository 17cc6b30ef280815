"""Recognises a file's format by its first bytes. Billing programs name any of them .xls."""

import codecs
import re
from enum import Enum, auto


class Format(Enum):
    """What a file holds. A zip may be an .xlsx or an .ods."""

    ZIP = auto()
    XLS = auto()
    XML_2003 = auto()
    FLAT_ODS = auto()
    WEB_PAGE = auto()


_HEAD_BYTES = 2**13
_BINARY = {
    Format.ZIP: (b"PK\x03\x04",),
    # The container of Excel 5 and later, or the first record of a workbook that has none.
    Format.XLS: (b"\xd0\xcf\x11\xe0\xa1\xb1", b"\t\0\4\0", b"\t\2\6\0", b"\t\4\6\0", b"\t\x08"),
}
_BEFORE_MARKUP = codecs.BOM_UTF8 + codecs.BOM_UTF16 + b" \t\r\n"
_MARKUP = {
    Format.XML_2003: re.compile(rb"(?s)(?=<).*<(\w+:)?Workbook\s[^>]*:office:spreadsheet"),
    Format.FLAT_ODS: re.compile(rb"(?s)(?=<).*<office:document\s"),
    Format.WEB_PAGE: re.compile(rb"(?is)MIME-Version:|(?=<).*<(html|table|meta|body|style)\b"),
}


def format_of(content: bytes) -> Format | None:
    """Return the file's format, or `None` for what may be delimited text."""
    for kind, starts in _BINARY.items():
        if content.startswith(starts):
            return kind
    # Without its zeros, UTF-16 has the same tags.
    head = content[:_HEAD_BYTES].replace(b"\0", b"").lstrip(_BEFORE_MARKUP)
    return next((kind for kind, start in _MARKUP.items() if start.match(head)), None)
