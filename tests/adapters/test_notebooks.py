import io
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gisrelay.adapters.side_files import AppendOnlyFile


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
