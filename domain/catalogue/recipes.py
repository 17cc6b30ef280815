"""Phrases of the built-in recipes."""

from gisrelay.domain.catalogue.text import Phrase


class RecipePhrase(Phrase):
    """Why a built-in recipe refuses a record, or a change to one."""

    # Any operation
    ID_NOT_KNOWN_YET = (
        "the earlier version is still on its way, so GIS's id for it is not known",
        "прежняя версия ещё в пути, и её идентификатор в ГИС неизвестен",
    )
    HELD_AS = "GIS holds the earlier version as {id}", "прежняя версия хранится в ГИС как {id}"
    WOULD_BE_SECOND = (
        (
            "{cause}. Without that id this would be a second one: put it in the data, "
            'or {{"ref": KEY}} with this record\'s own key. For a second one, use a new key'
        ),
        (
            "{cause}. Без этого идентификатора получится второй объект: укажите его в данных "
            'или впишите {{"ref": KEY}} с ключом этой записи. Для второго объекта нужен новый ключ'
        ),
    )
    CLEAR_IN_LIST = (
        "stands in a list; give it in place of the whole list",
        "стоит внутри списка; укажите это вместо всего списка",
    )
    MALFORMED_CLEAR = (
        'must be exactly {{"clear": true}}; to keep the value, leave the field out',
        'нужно в точности {{"clear": true}}; чтобы сохранить значение, не указывайте поле',
    )

    # Own services
    IS_A_HEADING = (
        "the id is that of a heading of the book; submit the service under a new key, with no id",
        "это идентификатор раздела справочника; подайте услугу под новым ключом и без него",
    )
    OTHER_HEADING = (
        "GIS holds it under ParentCode {code}; to move it, delete it and submit it anew",
        "в ГИС он находится в разделе ParentCode {code}; для переноса удалите его и подайте заново",
    )

    # Houses
    NOT_OWN_HOUSE = "must be the house's own", "нужен код самого этого дома"
    ONLY_ROOMS_INSIDE = (
        "only a room lies in premises or a block",
        "в помещении или блоке может находиться только комната",
    )
    NEW_HOUSE_LACKS = (
        "GIS has no such house, and a new one needs these too: {fields}",
        "такого дома нет в ГИС, а для нового нужно заполнить ещё: {fields}",
    )
    MAY_BE_AN_OFFICE = (
        (
            "GIS holds non-residential premises numbered {number!r}, and no such flat. In a column "
            "Вид объекта, put Нежилое помещение to mean those, or Квартира to create a flat too"
        ),
        (
            "в ГИС есть нежилое помещение с номером {number!r}, а такой квартиры нет. В столбце "
            "«Вид объекта» впишите «Нежилое помещение», если речь о нём, или «Квартира», чтобы "
            "создать ещё и квартиру"
        ),
    )
    FIXED_FIELD = (
        "cannot be cleared; give another value, or one of its alternatives",
        "это поле нельзя очистить; укажите другое значение или одно из заменяющих полей",
    )
    HOUSE_NOT_GIVEN = "GIS does not give the house {house}", "ГИС не отдаёт дом {house}"
    ACCOUNTS_NOT_GIVEN = (
        "GIS does not give the list of accounts in house {house}",
        "ГИС не отдаёт список лицевых счетов дома {house}",
    )
    NO_PREMISES = (
        "GIS does not show the premises {guid} in the house {house}",
        "ГИС не показывает помещение {guid} в доме {house}; проверьте дом и GUID",
    )

    # Accounts
    ACCOUNT_NEEDS_HOUSE = (
        "is required, since data.Accommodation has no FIASHouseGuid",
        "нужно заполнить, так как в data.Accommodation нет FIASHouseGuid",
    )
    ACCOUNT_ELSEWHERE = (
        "is {house}, but data.Accommodation puts the account in {other}",
        "указан дом {house}, но по data.Accommodation счёт относится к дому {other}",
    )
    ACCOUNT_CLOSED = (
        "the account is closed in GIS, which then ignores its premises; clear Closed too",
        "счёт закрыт в ГИС, и она не изменит его помещения; очистите также Closed",
    )

    # Meters
    VERSION_IS_OURS = (
        "is set by gisrelay; submit or adopt the meter under this key, and leave it out",
        "это поле задаёт gisrelay; подайте или свяжите прибор учёта с этим ключом, а поле уберите",
    )
    METER_NEEDS_PLACE = (
        "is required, since a meter is known by it",
        "нужно заполнить: по этому полю определяется прибор учёта",
    )
    NEW_METER_NEEDS_DATE = (
        "is required by GIS for a new meter; to keep GIS's own, adopt the meter first",
        (
            "для нового прибора учёта ГИС требует это поле; чтобы сохранить значение из ГИС, "
            "сначала свяжите прибор с ключом (adopt)"
        ),
    )
    METER_HAS_READINGS = (
        (
            "is not {number!r}, the number of this key's meter, which has readings. To replace "
            "the meter, first submit DeviceDataToUpdate with ArchiveDevice under this key. To "
            "correct a typing mistake, submit "
            "DeviceDataToUpdate.UpdateAfterDevicesValues.MeteringDeviceNumber, and let GIS "
            "accept that"
        ),
        (
            "у прибора учёта с этим ключом номер {number!r}, и по нему есть показания. Чтобы "
            "заменить прибор, сначала подайте с этим ключом DeviceDataToUpdate с ArchiveDevice. "
            "Чтобы исправить опечатку, подайте "
            "DeviceDataToUpdate.UpdateAfterDevicesValues.MeteringDeviceNumber и дождитесь, пока "
            "ГИС примет исправление"
        ),
    )
    CLEAR_NEEDS_WHOLE_METER = (
        (
            "cannot be cleared by UpdateAfterDevicesValues; submit the whole meter as "
            "DeviceDataToCreate"
        ),
        (
            "через UpdateAfterDevicesValues поле нельзя очистить; подайте прибор целиком как "
            "DeviceDataToCreate"
        ),
    )
    CLEAR_OF_REQUIRED = (
        "cannot be cleared, since GIS requires it; leave it out to keep GIS's value",
        "это поле обязательно в ГИС, его нельзя очистить; не указывайте его, и значение останется",
    )
    METERS_NOT_GIVEN = (
        "GIS does not give the list of meters in house {house}",
        "ГИС не отдаёт список приборов учёта дома {house}",
    )
    NO_METER = (
        "the list of meters in house {house} has no meter with the GIS number {number}",
        "в доме {house} нет прибора учёта с номером {number} в ГИС ЖКХ; проверьте номер и дом",
    )
    SEVERAL_METERS = (
        "the list of meters in house {house} has several meters with the GIS number {number}",
        "в доме {house} несколько приборов учёта с номером {number}; укажите GUID нужного",
    )

    # Readings, bills and payments
    OTHER_READING = (
        "belongs to the reading {slot}; another period or resource needs another key",
        "уже относится к показанию {slot}; для другого периода или ресурса нужен другой ключ",
    )
    OTHER_METERS_READING = (
        (
            "belongs to a reading of another meter, which is not yet in GIS and would be lost; "
            "give the new meter's reading another key, or `cancel` the earlier one"
        ),
        (
            "уже относится к показанию другого прибора учёта, которое ещё не в ГИС и пропало бы; "
            "дайте показанию нового прибора другой ключ или отмените прежнее (`cancel`)"
        ),
    )
    OTHER_BILL = (
        "belongs to the bill for {period}, which this would overwrite; use another key",
        "уже относится к платёжному документу за {period}, и он был бы заменён; нужен другой ключ",
    )
    BILL_OF_OTHER_ACCOUNT = (
        (
            "this key's bill is on another account, and a bill cannot move; "
            "withdraw it first, or use another key"
        ),
        (
            "платёжный документ с этим ключом выставлен на другой лицевой счёт, и перенести его "
            "нельзя; сначала отзовите его или возьмите другой ключ"
        ),
    )
    SECOND_PAYMENT = (
        (
            "belongs to a payment that GIS may hold, and GIS would take this as a second one; "
            'annul that with {{"Cancel": true}}, and use another key'
        ),
        (
            "уже относится к платежу, который может быть в ГИС, и она примет этот за второй; "
            'аннулируйте прежний через {{"Cancel": true}} и возьмите другой ключ'
        ),
    )
    ANNULLED_BY_KEY = (
        "leave it out: the key says which payment is annulled",
        "не указывайте это поле: какой платёж аннулировать, определяет ключ",
    )
    ENDING_FLAG = "must be true, or left out", "должно быть true, либо поле не указывается"
