import pytest

from gisrelay.sheets import cells


@pytest.mark.parametrize(
    ("read", "value", "spellings"),
    [
        (
            cells.number,
            "1234.5",
            "1234,5|1 234,50|1\u00a0234.5|1,234.5|1.234,5|+01234.5|1.2345E+03",
        ),
        (cells.number, "12.345", "12,345|12.345"),
        (cells.number, "100", "100|100,|100.00"),
        (cells.number, "1234", "1\u00a0234|1 234"),
        (cells.number, "0", "0|0,0"),
        (cells.percent, "50", "50|50 %"),
        (cells.day, "2026-12-31", "31.12.2026|31.12.26|2026-12-31|31/12/2026|12/31/2026|46387"),
        (cells.day, "2026-12-31", "31 декабря 2026 г.|Dec 31, 2026|31-Dec-26|31.12.2026 0:00"),
        (cells.month, "2026-12", "12.2026|12.26|1226|2026-12|Декабрь 2026|дек.26|01.12.2026|46387"),
        (cells.birthday, "1955-02-01", "01.02.1955|20121"),
        (cells.moment, "2026-12-31T18:00:00", "31.12.2026 18:00|12/31/2026 6:00 PM"),
        (cells.yes_or_no, "true", "да|ДА|Yes|1|ИСТИНА|TRUE"),
        (cells.yes_or_no, "", "нет|No|0|FALSE"),
        (cells.identifier, "007", '007| 007\u00a0|="007"|\'007'),
        (cells.identifier, "12.00", "12.00"),
        (cells.digits, "11223344595", "112-233-445 95"),
    ],
)
def test_each_spelling_means_the_same(read, value, spellings):
    assert {read(cells.tidied(each)) for each in spellings.split("|")} == {value}


@pytest.mark.parametrize(
    ("read", "cause", "spellings"),
    [
        (cells.number, "must be a number", "12,5,1|1 23|12 м3|1e3|,|1.234.5|01.02.2026"),
        (cells.number, "rounded", "1,23E+11"),
        (cells.number, "below zero", "-3|−3|(3)"),
        (cells.day, "must be a date", "31.02.2026|12.2026|2026|20261|вчера|13/13/2026"),
        (cells.day, "day or the month first", "01/02/2026"),
        (cells.birthday, "four digits", "01.02.55"),
        (cells.month, "must be a month", "13.2026|12.11"),
        (
            cells.identifier,
            "into a number",
            "1,23E+11|1.23457E+11|1E+15|4001.0|4001,00|4\u00a0001|4,001|4\u00a0001,00",
        ),
        (cells.identifier, "into a date", "01.02.2026|01.фев|1-Feb|янв.45"),
        (cells.text, "wrong encoding", "РџС‘С‚СЂ|йЧБОПЧ|????"),
        (cells.text, "Excel's error", "#Н/Д|#REF!|#ДЕЛ/0!|#####"),
        (cells.yes_or_no, "must be one of да, нет", "может быть|-1|2"),
    ],
)
def test_what_is_not_clear_is_refused_with_its_cause(read, cause, spellings):
    for each in spellings.split("|"):
        with pytest.raises(ValueError, match=cause) as refused:
            read(cells.tidied(each))
        assert refused.value.text.render("ru") != str(refused.value)


def test_a_minus_may_follow_its_number():
    assert [cells.signed(each) for each in ("35,40-", "1 234,5−", "0-")] == [
        "-35.4",
        "-1234.5",
        "0",
    ]
