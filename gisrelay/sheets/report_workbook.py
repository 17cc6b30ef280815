"""Writes a house's report as a spreadsheet: a summary, the records, and what is missing."""

from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

from gisrelay.adapters.sheets import writing
from gisrelay.adapters.sheets.writing import Kind, Page
from gisrelay.application.queries.house_report import Lacking, Report, ReportLine, in_moscow
from gisrelay.domain.catalogue import CONSOLE_PAGES, REPORT_WORDS, Language
from gisrelay.domain.timeliness.contents import OPERATIONS, RecordKind
from gisrelay.field_labels import key_label

_OF_LINES = (
    *("operation", "key", "status", "due", "accepted_at"),
    *("timeliness", "due_by", "remarks", "stored_key"),
)
_OF_LACKING = ("key", "number", "submitted", "status", "timeliness", "stored_key")


def write(
    report: Report, labels: Mapping[str, str], file: BinaryIO, kind: Kind, language: Language
) -> None:
    """Write a sheet for each part. A CSV file has the lines, and after them what is missing."""
    words = REPORT_WORDS.templates(language)
    statuses = CONSOLE_PAGES.templates(language)["statuses"]

    def page(title: str, columns: tuple[str, ...], rows: list[dict[str, str]]) -> Page:
        cells = [[row.get(name, "") for name in columns] for row in rows]
        return Page([words["columns"][name] for name in columns], cells, title=words[title])

    def of_key(key: str) -> dict[str, str]:
        return {"key": key_label(key, language), "stored_key": key}

    def of_line(line: ReportLine) -> dict[str, str]:
        return of_key(line.key) | {
            "operation": labels.get(line.operation, line.operation),
            "status": statuses[line.status],
            "due": in_moscow(line.due, language),
            "accepted_at": in_moscow(line.accepted_at, language),
            "timeliness": words["timeliness"][line.timeliness],
            "due_by": words["due_by"]["rule" if line.due_by_rule else "record"] if line.due else "",
            "remarks": " ".join(line.remarks(language)),
        }

    def of_lacking(each: Lacking) -> dict[str, str]:
        line = of_line(each.submitted) if each.submitted else {"key": ""}
        return line | of_key(each.key) | {"number": each.number, "submitted": line["key"]}

    lines = list(map(of_line, report.lines))
    lacking = (
        ("no_bill", RecordKind.ACCOUNTS, report.no_bill),
        ("no_reading", RecordKind.METERS, report.no_reading),
    )
    if kind == "csv":
        for title, parents, some in lacking:
            about = {"operation": labels[OPERATIONS[parents]], "timeliness": words[title]}
            lines += (about | of_key(each.key) for each in some)
        pages = [page("records", _OF_LINES, lines)]
    else:
        pages = [
            Page(
                [words["title"], ""],
                list(_summary(report, words, language)),
                title=words["summary"],
            ),
            page("records", _OF_LINES, lines),
            *(page(title, _OF_LACKING, list(map(of_lacking, some))) for title, _, some in lacking),
        ]
    writing.write(pages, file, kind, words["records"])


def _summary(report: Report, words: Mapping[str, Any], language: Language) -> Iterator[list[str]]:
    columns = words["columns"]
    yield [columns["org"], ", ".join(filter(None, [report.org_name, report.org]))]
    yield [columns["house"], ", ".join(filter(None, [report.address, report.house]))]
    yield [columns["period"], report.period]
    yield [words["made_at"], in_moscow(report.made_at, language)]
    for kind, count in report.counts.items():
        yield [words["kinds"][kind], words["in_all"].format(**count._asdict(), of=count.expected)]
    yield ["", words["counted"]]
    yield ["", words["about_times"]]
    if report.has_houseless:
        yield ["", words["houseless"]]
