"""Phrases of intake."""

from gisrelay.domain.catalogue.text import Phrase


class IntakePhrase(Phrase):
    """Why a submitted record is refused: it is malformed, or conflicts with another record."""

    IS_AN_IMPORT = (
        "{operation} is an import; use `submit` for it",
        "{operation} — это загрузка в ГИС; для неё есть `submit`",
    )
    IS_AN_EXPORT = (
        "{operation} is an export; use `export` for it",
        "{operation} — это выгрузка; для неё есть `export`",
    )
    DATA_REQUIRED = "is required, and must be an object", "нужно заполнить, и нужен объект"
    UNKNOWN_ELEMENT = (
        "{operation} has no {element}; {hint}",
        "в {operation} нет элемента {element}; {hint}",
    )
    ELEMENT_GUESSED = (
        "is left out, so this is taken for {element}; else give {others}",
        "не указан, поэтому запись принята за {element}; иначе укажите {others}",
    )
    CANNOT_CLEAR = (
        "cannot be cleared in {operation}; leave it out",
        "в {operation} это поле нельзя очистить; не указывайте его",
    )
    RECIPE_FAILED = (
        "the recipe {recipe} failed on it with {error}",
        "рецепт {recipe} не смог обработать запись: {error}",
    )
    NATURAL_KEY_TOO_LONG = (
        "has a natural key of more than {most} bytes",
        "естественный ключ длиннее {most} байт",
    )
    REQUEST_TOO_LARGE = (
        "makes a request of more than {most} MiB",
        "запрос получается больше {most} МиБ",
    )
    PAGING_FIELD = (
        "is set by gisrelay, which follows every page from the first; leave it out",
        "это поле задаёт gisrelay, проходя все страницы с первой; не указывайте его",
    )
    ADOPTION_NEEDS_RECIPE = (
        "cannot be adopted without a recipe",
        "без рецепта запись нельзя связать с объектом в ГИС",
    )
    ADOPTION_NAMES_NO_ROW = (
        "does not name the row to adopt, which is known by {known_by}",
        "не указано, с каким объектом ГИС связать запись; его определяют: {known_by}",
    )

    RIVAL_KEY = (
        "already belongs to the record with key {key!r}; one GIS row has one key",
        "уже относится к записи с ключом {key!r}; у одного объекта ГИС один ключ",
    )
    RIVAL_RECORD = (
        (
            "already belongs to the record that `gisrelay history {record}` shows; "
            "one GIS row has one key"
        ),
        (
            "уже относится к записи, которую показывает `gisrelay history {record}`; "
            "у одного объекта ГИС один ключ"
        ),
    )
    ANOTHER_ID = (
        "is {given}, but GIS holds this record as {held}",
        "указано {given}, но в ГИС эта запись хранится как {held}",
    )
    ENDING_IN_DOUBT = (
        "has a repeated ending that a restore has left in doubt; submit once that settles",
        (
            "после восстановления неизвестно, дошло ли до ГИС повторное закрытие объекта; "
            "подайте запись, когда это выяснится"
        ),
    )
