"""Phrases about pulling what GIS holds, and about submitting what was pulled."""

from gisrelay.domain.catalogue.text import Phrase


class PullPhrase(Phrase):
    """Why a row was not pulled whole, or why a pulled record is refused."""

    NOT_A_MARK = (
        "is not a mark that `pull` wrote for this operation; pull the record again",
        "это не метка, которую `pull` ставит для этой операции; выгрузите запись заново",
    )
    OTHER_ROW = (
        "the record now names another row than was pulled; if you mean that, remove this mark",
        "запись теперь указывает не на то, что было выгружено; если так и нужно, удалите метку",
    )
    KEY_HAS_OTHER_ROW = (
        "this key was just given to another of GIS's rows, {gis_id}; give the record a new key",
        "этот ключ только что отдан другой записи ГИС, {gis_id}; дайте записи новый ключ",
    )
    CANNOT_BE_EDITED = (
        "it differs from what was pulled, and GIS cannot change such a record",
        "запись отличается от выгруженной, а ГИС не умеет менять такие записи",
    )
    NEEDS_UNIT = (
        (
            "GIS's export does not show the unit of a resource for common needs, so a correction "
            "could lose it. Give each resource that has a rate or a volume its Unit: S for square "
            "metres, or D for its book's unit"
        ),
        (
            "выгрузка ГИС не показывает единицу измерения ресурса на общие нужды, и исправление "
            "могло бы её стереть. Укажите её у каждого вида ресурса с тарифом или объёмом: "
            "«кв. м» или «из справочника» (в поле Unit: S или D)"
        ),
    )
    NEEDS_BASE_VALUES = (
        (
            "GIS takes this change only along with the meter's base values, which its export "
            "does not prove; add them to the record from the meter's papers"
        ),
        (
            "ГИС принимает такое изменение только вместе с базовыми показаниями, а по выгрузке "
            "их узнать нельзя; добавьте их в запись по документам прибора"
        ),
    )

    DRAFT = (
        "{row} is a draft that was never issued",
        "{row}: это черновик, который не был выставлен",
    )
    NO_RECORD = "{row} makes no valid record: {cause}", "{row}: запись не составлена: {cause}"
    NOT_KNOWN_BY = (
        "the recipe's `as_record` does not give what the row is known by",
        "`as_record` рецепта не даёт того, по чему запись опознаётся",
    )
    LEFT_OUT = (
        "no import takes what GIS holds in {fields}, so the record leaves that out",
        "импорт не принимает то, что ГИС хранит в {fields}, поэтому в записи этого нет",
    )
    TOO_LONG_FOR_A_CELL = (
        "it is too long for a spreadsheet's cell; pull into a .jsonl file",
        "запись не помещается в ячейку таблицы; выгрузите её в файл .jsonl",
    )
    TOO_LONG_FOR_A_LINE = (
        "it is longer than the {most} characters that a line may have",
        "запись длиннее {most} знаков, допустимых в строке",
    )
    INCOMPLETE = (
        "{export} lacks {rows} of the rows that GIS is known to hold, so the file is incomplete",
        "в выгрузке {export} не хватает записей, которые точно есть в ГИС ({rows}); файл неполон",
    )
    NAME_TO_WRITE = (
        "{name}: the name must end in .jsonl, .xlsx or .csv",
        "{name}: имя должно оканчиваться на .jsonl, .xlsx или .csv",
    )
