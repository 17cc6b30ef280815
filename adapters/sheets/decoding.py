"""Decodes a file of text that is in UTF-8, UTF-16, Windows-1251 or CP866."""

import codecs
import re
from itertools import islice

import chardet

from gisrelay.domain.catalogue import WorkbookPhrase
from gisrelay.domain.errors import SheetError

_WINDOWS, _DOS = "cp1251", "cp866"
_DOS_END_OF_FILE = "\x1a"

# A lone 0xA0 before three digits is the space in Windows' 1 234, and tells nothing.
_WORD = re.compile(rb"(?!(?<=[0-9])\xa0[0-9]{3})[\x80-\xff]{1,40}")
_SAMPLE_WORDS = 2_000
_NOT_RUSSIAN = re.compile("[^А-яЁё№«»„“”’…€–—\u00a0 ]")
_SURE_ODDS = 3
# chardet is sure of lone letters, though any may be meant, and of a dash where a capital stood.
_NO_EVIDENCE = re.compile(r"( .)* |.* […–—»”]\w.*")


def decoded(content: bytes) -> str:
    """Return the text. Raises `SheetError` if it is not text, or could be either of two."""
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        if not is_utf16 and b"\x00" in content:
            raise SheetError(WorkbookPhrase.NOT_TEXT())
        try:
            text = content.decode("utf-16" if is_utf16 else "utf-8-sig")
        except UnicodeDecodeError:
            if is_utf16 or content.startswith(codecs.BOM_UTF8):
                raise
            text = content.decode(_code_page(content))
    except UnicodeDecodeError:
        raise SheetError(WorkbookPhrase.NOT_TEXT()) from None
    if "\x00" in text:
        raise SheetError(WorkbookPhrase.NOT_TEXT())
    return text.rstrip(_DOS_END_OF_FILE)


def _code_page(content: bytes) -> str:
    """Return the code page in which the file's words are Russian.

    chardet misreads short texts such as «ЁЛКИН», so it chooses only where the alphabet cannot.
    """
    words = [word[0] for word in islice(_WORD.finditer(content), _SAMPLE_WORDS)]
    sample = b" %b " % b" ".join(words)
    windows, dos = sample.decode(_WINDOWS, "replace"), sample.decode(_DOS)
    lead = len(_NOT_RUSSIAN.findall(dos)) - len(_NOT_RUSSIAN.findall(windows))
    if lead or not words:
        return _DOS if lead < 0 else _WINDOWS
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=(_WINDOWS, _DOS),
        no_match_encoding=_WINDOWS,
    )
    best, *others = guesses
    page = best["encoding"] or _WINDOWS
    is_sure = all(best["confidence"] > _SURE_ODDS * other["confidence"] for other in others)
    if is_sure and not _NO_EVIDENCE.fullmatch(sample.decode(page, "replace")):
        return page
    raise SheetError(WorkbookPhrase.UNCLEAR_ENCODING(windows=windows.strip(), dos=dos.strip()))
