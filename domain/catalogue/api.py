"""Phrases of the Python API."""

from gisrelay.domain.catalogue.text import Phrase


class ApiPhrase(Phrase):
    """Why the API refuses a call before the record or query in it is looked at."""

    NOT_A_RECORD = "must be an object with key and data", "нужен объект с полями key и data"
    ORG_REQUIRED = (
        "is required, in the record or as --org",
        "не заполнено; заполните столбец или укажите --org",
    )
    ORG_REQUIRED_FOR = "is required for {operation}", "нужно заполнить для {operation}"
    OTHER_ORG = "is not {org}", "не совпадает с {org}"
    NOT_YOUR_ORG = "{org} is not one of your organisations", "{org} нет среди ваших организаций"
    NAME_YOUR_ORG = "name one of your organisations", "укажите одну из ваших организаций"
    CONCERNS_ALL_ORGS = (
        "this concerns all organisations, so it takes a user who has access to them all",
        "это касается всех организаций, поэтому нужен пользователь с доступом ко всем",
    )
    STALE_CURSOR = (
        (
            "this feed has no cursor {cursor}: the database was restored from a backup, or the "
            "cursor is from elsewhere; go on from an earlier cursor, or from 0, and expect repeats"
        ),
        (
            "в этой ленте нет курсора {cursor}: базу восстановили из резервной копии или курсор "
            "взят не отсюда; продолжите с более раннего курсора или с 0 и учтите, что будут повторы"
        ),
    )
    ORGS_NOT_A_LIST = (
        "orgs: must be a list of orgPPAGUIDs, even of one, and not {value}",
        "orgs: нужен список orgPPAGUID, хотя бы из одного, а не {value}",
    )
    ORGS_NOT_GUIDS = "orgs: {value} is not an orgPPAGUID", "orgs: {value} — не orgPPAGUID"
