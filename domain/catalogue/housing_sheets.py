"""Phrases about the spreadsheets of houses, flats and meters."""

from gisrelay.domain.catalogue.text import Phrase


class HousingPhrase(Phrase):
    """Why a row of a house, of one of its parts or of a meter is refused."""

    KEY_IN_OTHER_HOUSE = (
        "its key {key!r} is taken in the house {house}. Give this row another in a column Ключ",
        "ключ {key!r} уже занят в доме {house}. Дайте строке другой в столбце «Ключ»",
    )

    # Houses and flats
    NO_NUMBER = (
        "has no value. If the row is the house itself, put Дом in a column Вид объекта",
        "не заполнено. Если это строка самого дома, впишите «Дом» в столбец «Вид объекта»",
    )
    MAY_BE_NO_FLAT = (
        "{cell!r:.60} may be no flat. Say what it is in a column Вид объекта",
        "{cell!r:.60} — возможно, не квартира. Укажите, что это, в столбце «Вид объекта»",
    )
    PART_TWICE = (
        (
            "is in an earlier row too, with other values. Leave one row; if these are different "
            "things, such as a flat and an office, say so in a column Вид объекта"
        ),
        (
            "уже есть в строке выше, с другими значениями. Оставьте одну строку; если это разные "
            "объекты, например квартира и офис, укажите это в столбце «Вид объекта»"
        ),
    )
    KEY_OF_OTHER_PART = (
        (
            "its key {key!r} belongs to something with another number or place. In a column Ключ, "
            "give this row a new key, or that one to change that very thing"
        ),
        (
            "ключ {key!r} занят объектом с другим номером или местом. В столбце «Ключ» дайте "
            "строке новый ключ или впишите этот, чтобы изменить тот самый объект"
        ),
    )
    NOT_A_PARAMETER = (
        "must be like «20125 целое 3; 20002 код 5001», not {cell!r:.60}",
        "нужно, например, «20125 целое 3; 20002 код 5001», а не {cell!r:.60}",
    )
    UNLISTED_PARAMETER = (
        "{cell!r:.100} is not in the workbook's list of parameters, which gives its code",
        "{cell!r:.100} нет в списке параметров этой книги, откуда берётся код",
    )
    UNLISTED_VALUE = (
        "{cell!r:.60} is not among this parameter's values: {values:.300}",
        "{cell!r:.60} нет среди значений этого параметра: {values:.300}",
    )

    # Meters
    KEY_OF_OTHER_METER = (
        (
            "is the number of a meter in another place, or of another resource. In a column Ключ, "
            "give this row a new key to have both, or {key!r} to correct that meter"
        ),
        (
            "этот номер уже у прибора в другом месте или на другом ресурсе. В столбце «Ключ» дайте "
            "строке новый ключ, чтобы остались оба, или впишите {key!r}, чтобы исправить тот прибор"
        ),
    )
    KEY_OF_RENUMBERED_METER = (
        "its key {key!r} belongs to the meter {number}. Give this row another in a column Ключ",
        "ключ {key!r} занят прибором {number}. Дайте строке другой в столбце «Ключ»",
    )
    METER_ARCHIVED = (
        (
            "this meter has been archived, so its row is no longer needed. If it is back in "
            "service, give the row a new key in a column Ключ"
        ),
        (
            "этот прибор уже отправлен в архив, и его строка больше не нужна. Если он снова "
            "установлен, дайте строке новый ключ в столбце «Ключ»"
        ),
    )
    METER_OF_OTHER_FLAT = (
        "is the number of a meter in the flat {flat}; check that number, and this row's flat",
        "это номер прибора из помещения {flat}; проверьте его и помещение в этой строке",
    )
    REPLACES_ITSELF = (
        "is this meter's own number; give that of the meter which was taken out",
        "это номер самого прибора; укажите номер снятого",
    )
    NO_REAL_SERIAL = (
        (
            "{cell!r:.60} does not tell whether its rows are one meter or several. Give each "
            "meter a key in a column Ключ"
        ),
        (
            "по номеру {cell!r:.60} не понять, один прибор в этих строках или несколько. Дайте "
            "каждому прибору ключ в столбце «Ключ»"
        ),
    )
    ELECTRICITY_ALONE = (
        "a meter of electricity can measure nothing else. Give each meter a key in a column Ключ",
        "у электросчётчика нет других ресурсов. Дайте каждому прибору ключ в столбце «Ключ»",
    )
    BEYOND_THE_TARIFFS = (
        "is filled, but the meter's number of tariffs is {count}",
        "заполнено, хотя тарифов у прибора: {count}",
    )
    NOT_WITH_VOLUMES = (
        "must be blank for a meter that reports a volume",
        "у прибора, который передаёт объём, ячейка должна быть пустой",
    )
    LINKS_CONTRADICT = (
        "is filled, but the row says that the meter works with no others",
        "заполнено, хотя в строке сказано, что прибор не связан с другими",
    )
