"""How reading a spreadsheet grows with its rows: python -m benchmarks.sheets [BILLS]

It reads a tenth of the bills and then all of them, ten lines each, from CSV and from .xlsx. Each
file is read in a process of its own. It counts the CPU time from opening the file to its last
record, and how far the process's peak memory rises meanwhile. It does not count starting Python,
writing the file, checking the records against the schema, or storing them.
"""

import csv
import resource
import sys
import time
import zipfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeAlias

from gisrelay import SheetOptions
from gisrelay.sheets.spreadsheet import Spreadsheet
from gisrelay.simulations.sandbox import Sandbox

_Cell: TypeAlias = str | Decimal

_OPERATION = "importPaymentDocumentData"
_ORG = "00000000-0000-4000-8000-000000000001"
_BANK = {"БИК": "040000000", "Расчётный счёт": "40702810000000000001"}
_HEADER = ("ФИАС дома", "Номер ЛС", "Период", "Услуга", "Объём", "Тариф", "Начислено", "К оплате")
_RATES = {
    "Содержание помещения": "28.53",
    "Холодное водоснабжение": "42.30",
    "Горячее водоснабжение": "243.16",
    "Водоотведение": "32.02",
    "Электроснабжение": "6.17",
    "Отопление": "2912.53",
    "Газоснабжение": "7.85",
    "Вывоз ТКО": "845.87",
    "Домофон": "50",
    "Капитальный ремонт": "12.50",
}

_OPEN_XML = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_OPEN_XML}/spreadsheetml/2006/main"'
_RELATION = f"{_OPEN_XML}/officeDocument/2006/relationships"
_RELATIONS = f'<Relationships xmlns="{_OPEN_XML}/package/2006/relationships">{{}}</Relationships>'
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_FIXED_PARTS = {
    "[Content_Types].xml": (
        f'<Types xmlns="{_OPEN_XML}/package/2006/content-types"><Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
        f'<Override PartName="/xl/sheet.xml" ContentType="{_TYPE}.worksheet+xml"/>'
        f'<Override PartName="/xl/sharedStrings.xml" ContentType="{_TYPE}.sharedStrings+xml"/>'
        "</Types>"
    ),
    "_rels/.rels": _RELATIONS.format(
        f'<Relationship Id="b" Type="{_RELATION}/officeDocument" Target="xl/workbook.xml"/>'
    ),
    "xl/workbook.xml": (
        f'<workbook {_MAIN} xmlns:r="{_RELATION}">'
        '<sheets><sheet name="Bills" sheetId="1" r:id="s"/></sheets></workbook>'
    ),
    "xl/_rels/workbook.xml.rels": _RELATIONS.format(
        f'<Relationship Id="s" Type="{_RELATION}/worksheet" Target="sheet.xml"/>'
        f'<Relationship Id="t" Type="{_RELATION}/sharedStrings" Target="sharedStrings.xml"/>'
    ),
}


class Cost(NamedTuple):
    """What reading one file took."""

    cpu_seconds: float
    added_megabytes: float


def _rows(bills: int) -> Iterator[tuple[_Cell, ...]]:
    """Yield the header, and each bill's lines. A house has 100 accounts, and few sums repeat."""
    yield _HEADER
    rates = {name: Decimal(rate) for name, rate in _RATES.items()}
    for n in range(bills):
        house = f"{n // 100:08x}-0000-4000-8000-000000000001"
        for line, (name, rate) in enumerate(rates.items()):
            volume = Decimal((n * 7919 + line * 104_729) % 99_991 + 1) / 100
            charged = round(volume * rate, 2)
            yield house, f"{n:08}", "11.2026", name, volume, rate, charged, charged


def _write_csv(path: Path, bills: int) -> None:
    with path.open("w", encoding="cp1251", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [n if isinstance(n, str) else str(n).replace(".", ",") for n in row]
            for row in _rows(bills)
        )


def _write_workbook(path: Path, bills: int) -> None:
    """Write the cells as Excel does, but as plain text, which is far quicker than a library."""
    strings: dict[str, int] = {}

    def spelled(place: str, cell: _Cell) -> str:
        if isinstance(cell, str):
            return f'<c r="{place}" t="s"><v>{strings.setdefault(cell, len(strings))}</v></c>'
        return f'<c r="{place}"><v>{cell}</v></c>'

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, content in _FIXED_PARTS.items():
            book.writestr(name, content)
        with book.open("xl/sheet.xml", "w") as sheet:
            sheet.write(f"<worksheet {_MAIN}><sheetData>".encode())
            for n, row in enumerate(_rows(bills), start=1):
                cells = (spelled(f"{a}{n}", cell) for a, cell in zip("ABCDEFGH", row, strict=True))
                sheet.write(f'<row r="{n}">{"".join(cells)}</row>'.encode())
            sheet.write(b"</sheetData></worksheet>")
        texts = "".join(f"<si><t>{each}</t></si>" for each in strings)
        book.writestr("xl/sharedStrings.xml", f"<sst {_MAIN}>{texts}</sst>")


_WRITERS = {"csv": _write_csv, "xlsx": _write_workbook}


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _read(path: Path, bills: int) -> Cost:
    """Read a file as far as its records, and check that each has all its lines."""
    with Sandbox() as box, path.open("rb") as file:
        box.relay.ports.codec.layout(_OPERATION)
        began, before = time.process_time(), _peak_megabytes()
        sheet = Spreadsheet(box.relay, _OPERATION, file, _ORG, SheetOptions(values=_BANK))
        found = (each.record["data"] for each in sheet if isinstance(each.record, dict))
        lines = [len(data["ChargeInfo"]) + ("CapitalRepairCharge" in data) for data in found]
        if lines != [len(_RATES)] * bills:
            raise SystemExit(f"{path.name} was misread")
        return Cost(time.process_time() - began, _peak_megabytes() - before)


def measure(kind: str, bills: int) -> Cost:
    """Write a file of that many bills, and return what another process takes to read it."""
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        path = Path(folder, f"{bills}.{kind}")
        pool.submit(_WRITERS[kind], path, bills).result()
        return pool.submit(_read, path, bills).result()


def main(most: int) -> None:
    """Print the cost of a tenth of the bills, of all of them, and their ratio."""
    for kind in _WRITERS:
        costs = []
        for bills in (most // 10, most):
            costs.append(cost := measure(kind, bills))
            taken = f"{cost.cpu_seconds:.1f} s, +{cost.added_megabytes:.0f} MB"
            sys.stdout.write(f"{kind}, {bills:,} bills: {taken}\n")
        cpu, memory = (f"{b / a:.1f}" if a else "-" for a, b in zip(*costs, strict=True))
        sys.stdout.write(f"{kind}, 10 times the rows: CPU {cpu} times, memory {memory} times\n")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
