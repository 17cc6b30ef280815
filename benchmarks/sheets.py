"""How reading a spreadsheet grows with its rows: python -m benchmarks.sheets [ROWS]

It turns rows into records and stores nothing. Each file is read in a process of its own.
"""

import csv
import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from openpyxl import Workbook

from gisrelay.sheets.spreadsheet import Spreadsheet
from gisrelay.simulations.sandbox import Sandbox

_ORG = "00000000-0000-4000-8000-000000000001"
_HEADER = ["Номер ЛС", "Тип ЛС", "ФИАС дома", "Общая площадь", "Фамилия", "Имя", "Отчество"]


def _rows(count: int) -> Iterator[list[str]]:
    yield _HEADER
    for n in range(count):
        house = f"{n // 100:08x}-0000-4000-8000-000000000001"
        yield [f"{n:08}", "ЛС УО", house, f"{30 + n % 70},{n % 10}", "Иванова", "Анна", "Петровна"]


def _write(path: Path, count: int) -> None:
    if path.suffix == ".csv":
        with path.open("w", encoding="cp1251", newline="") as file:
            csv.writer(file, delimiter=";").writerows(_rows(count))
        return
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in _rows(count):
        sheet.append(row)
    book.save(path)


def _read(path: Path, count: int) -> tuple[float, float]:
    """Read a file, and return the seconds of CPU and the peak memory in MB."""
    with Sandbox() as box, path.open("rb") as file:
        box.relay.ports.codec.layout("importAccountData")
        began = time.process_time()
        rows = Spreadsheet(box.relay, "importAccountData", file, org=_ORG)
        if sum(isinstance(row.record, dict) for row in rows) != count:
            raise SystemExit(f"{path.name} was misread")
        return time.process_time() - began, resource.getrusage(
            resource.RUSAGE_SELF
        ).ru_maxrss / 1024


def main(most: int) -> None:
    """Print the cost of a tenth of the rows, of all of them, and their ratio."""
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for kind in ("csv", "xlsx"):
            costs = []
            for count in (most // 10, most):
                path = Path(folder, f"{count}.{kind}")
                pool.submit(_write, path, count).result()
                costs.append(pool.submit(_read, path, count).result())
                sys.stdout.write(
                    f"{kind} {count} rows: {costs[-1][0]:.1f} s, {costs[-1][1]:.0f} MB\n"
                )
            cpu, memory = (large / small for small, large in zip(*costs, strict=True))
            sys.stdout.write(f"{kind} ratio: CPU {cpu:.1f}, memory {memory:.1f}\n")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300_000)
