import io
from decimal import Decimal

import pytest

from gisrelay.adapters import jsonlines

LINES = ['{"name": "Ёлкин\u2028", "area": 45.50}', '{"key": "007"}']
VALUES = [{"name": "Ёлкин\u2028", "area": Decimal("45.50")}, {"key": "007"}]


def read(raw):
    with io.BufferedReader(io.BytesIO(raw)) as stream:
        return list(jsonlines.read(stream))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, newline):
    text = newline.join([LINES[0], "", f"  {LINES[1]} ", "", ""])

    assert read(text.encode(encoding)) == [(1, VALUES[0]), (3, VALUES[1])]


def test_files_that_were_joined_keep_their_marks_out_of_the_records():
    raw = b"".join(f"{line}\n".encode("utf-8-sig") for line in LINES)

    assert [value for _, value in read(raw)] == VALUES


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"name": "Ёлкин"}'.encode("cp1251"), "save the file as UTF-8"),
        (b'{"key": "1",}', "is not JSON (Expecting property name"),
        (b'{"key": "1", "key": "2"}', "key: is given twice"),
        (b"[" * 100_000, "nested too deeply"),
        (b"9" * 100_000, "number that is too long"),
        (b"1e" + b"9" * 100, "number that is too long"),
        (b" " * 3_000_000 + b"{}", "is longer than 1000000 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_and_the_next_is_read(line, cause):
    (number, error), following = read(line + b'\n{"key": "007"}')

    assert (number, following) == (1, (2, VALUES[1]))
    assert cause in str(error).replace("Illegal trailing comma", "Expecting property name")
