import errno
import io
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from gisrelay.adapters.side_files import AppendOnlyFile
from gisrelay.domain.errors import StorageError


class AppendsAsOnWindows(io.FileIO):
    """Windows' C library appends in two steps: it finds the end, and then writes there."""

    def write(self, content):
        self.seek(0, os.SEEK_END)
        time.sleep(0.001)
        return super().write(content)


def test_threads_lose_no_line_where_appending_is_not_atomic(tmp_path, monkeypatch):
    (path := tmp_path / "marks.txt").touch()
    lines = [f"line {number}" for number in range(40)]

    with monkeypatch.context() as patch, ThreadPoolExecutor(8) as pool:
        patch.setattr(Path, "open", lambda path, *_, **__: AppendsAsOnWindows(path, "r+"))
        list(pool.map(lambda line: AppendOnlyFile(path).append(line, durably=False), lines))

    assert sorted(AppendOnlyFile(path).lines()) == sorted(lines)


def test_threads_share_flushes_and_none_returns_before_its_line_is_flushed(tmp_path, monkeypatch):
    file, flushed = AppendOnlyFile(tmp_path / "marks.txt"), []

    def fsync(_):
        lines = set(file.lines())
        time.sleep(0.02)
        flushed.append(lines)

    def append(line):
        file.append(line)
        return line in flushed[-1]

    monkeypatch.setattr(os, "fsync", fsync)
    with ThreadPoolExecutor(20) as pool:
        assert all(list(pool.map(append, map(str, range(20)))))

    assert len(flushed) < 10
    assert len(list(file.lines())) == 20


def test_a_shared_flush_that_fails_fails_for_every_thread(tmp_path, monkeypatch):
    def fsync(_):
        time.sleep(0.01)
        raise OSError(errno.EIO, "broken")

    monkeypatch.setattr(os, "fsync", fsync)
    with ThreadPoolExecutor(8) as pool:
        appends = [
            pool.submit(AppendOnlyFile(tmp_path / "marks.txt").append, n) for n in "abcdefgh"
        ]

    assert {type(each.exception()) for each in appends} == {StorageError}


@settings(max_examples=40)
@given(
    st.lists(st.builds(str.__mul__, st.sampled_from("aя "), st.integers(0, 9000)), max_size=6),
    st.sampled_from(["\n", "\r\n"]),
)
def test_backwards_gives_the_same_lines_with_their_offsets(tmp_path_factory, lines, ending):
    content = ending.join(lines).encode()
    (path := tmp_path_factory.getbasetemp() / "backwards.txt").write_bytes(content)
    file = AppendOnlyFile(path)

    found = list(file.backwards())[::-1]

    assert [line for _, line in found] == list(file.lines()) == [n for n in lines if n.strip()]
    assert [content[place:].split(b"\n")[0].decode().strip() for place, _ in found] == list(
        file.lines()
    )
    assert file.end() == len(content)
