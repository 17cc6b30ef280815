"""Phrases for the warnings of a summary."""

from gisrelay.domain.catalogue.text import Phrase


class AlertPhrase(Phrase):
    """What holds all work back, or puts it at risk."""

    STORAGE = "{detail}", "сбой хранилища: {detail}"
    RETRY_AFTER = (
        "GIS has asked for no calls until {time}",
        "ГИС попросила не обращаться к ней до {time}",
    )
    GRACE = (
        (
            "no record is read from GIS until {time}: the grace period must pass after a restore, "
            "an erasure, a change of the clock or a move to another machine"
        ),
        (
            "до {time} записи не сверяются с ГИС: после восстановления, стирания данных, "
            "перевода часов или переезда на другую машину нужно выждать"
        ),
    )
    MARKS_MISSING = (
        (
            "this database's marks are missing, so a restore would go unnoticed. Put them back, or "
            "a worker on this machine will first read every unsettled record back"
        ),
        (
            "нет файла отметок этой базы, поэтому восстановление из копии осталось бы "
            "незамеченным. Верните его, иначе сначала будут сверены с ГИС все незавершённые записи"
        ),
    )
    MARKS_WERE_MISSING = (
        (
            "the marks were missing at {time}, so every unsettled record was put in doubt. If this "
            "database is a backup, submit your current data again"
        ),
        (
            "в {time} не было файла отметок, поэтому все незавершённые записи поставлены под "
            "сомнение. Если эта база — резервная копия, подайте текущие данные снова"
        ),
    )
