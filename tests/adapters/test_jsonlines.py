import io
import json
import os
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_array_s_records_are_numbered_by_their_first_lines(encoding, newline):
    lines = ["", "[", "\t{", '\t\t"name": "Ёлкин\u2028",', '"area": 45.50},', LINES[1], "]", ""]

    found = read(newline.join(lines).encode(encoding))

    assert found == [(3, VALUES[0]), (6, VALUES[1])]
    assert str(found[0][1]["area"]) == "45.50"


def test_an_array_may_be_empty_or_joined_to_another():
    raw = b"".join(f"[{line}]\n".encode("utf-8-sig") for line in (LINES[0], " ", LINES[1]))

    assert read(raw) == [(1, VALUES[0]), (3, VALUES[1])]


@pytest.mark.parametrize(
    ("element", "cause"),
    [
        ('{"name": "Ёлкин"}'.encode("cp1251"), "save the file as UTF-8"),
        (b'{"data": {"a": 1, "a": 2}, "key": "1"}', "a: is given twice"),
        (b"9" * 100_000, "number that is too long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_element_is_named_and_the_next_is_read(element, cause):
    (number, error), following = read(b'[\n%b,\n{"key": "007"}]' % element)

    assert (number, following) == (2, (3, VALUES[1]))
    assert cause in str(error)


@pytest.mark.parametrize(
    ("rest", "line", "cause"),
    [
        (b',\n{\n"a" 1},\n{}]', 4, "ожидается двоеточие, строка 4, позиция 5"),
        (b" {}]", 2, "ожидается запятая, строка 2, позиция 4"),
        (b",\n]", 3, "ожидается значение, строка 3, позиция 1"),
        (b',\n{"a": "b', 3, "не закрыта кавычка, строка 3, позиция 7"),
        (b"]\n{}", 3, "лишний текст после конца, строка 3, позиция 1"),
        (b"", 2, "нет закрывающей скобки"),
    ],
)
def test_an_error_of_syntax_names_its_line_and_ends_the_array(rest, line, cause):
    first, (number, error) = read(b"[\n{}" + rest)

    assert (first, number) == ((2, {}), line)
    assert cause in error.text.render("ru")
    assert str(error).endswith("nothing after this was read")


@pytest.mark.parametrize("separator", [",", ",\n"])
def test_an_array_is_read_a_little_at_a_time(monkeypatch, separator):
    monkeypatch.setattr(jsonlines, "MAX_LINE_LENGTH", 50)
    values = [{"key": "7" * (n % 40)} for n in range(5000)]
    text = f"[{separator.join(map(json.dumps, values))} ?"
    file = io.BytesIO(text.encode())
    records = jsonlines.read(stream := io.BufferedReader(file))

    first, read_so_far = next(records), file.tell()
    *found, (line, error) = first, *records
    stream.close()

    assert read_so_far < len(text) / 4
    assert [value for _, value in found] == values
    assert found[-1][0] == line == text.count("\n") + 1
    assert f"column {len(text.splitlines()[-1])})" in str(error)


def test_an_array_may_come_through_a_pipe():
    out, into = os.pipe()
    os.write(into, f"[\n{LINES[1]}\n]".encode("utf-8-sig"))
    os.close(into)

    with os.fdopen(out, "rb") as stream:
        assert list(jsonlines.read(stream)) == [(2, VALUES[1])]
