"""The codes of the import of houses.

They come from a regional system that copies GIS's interface, so GIS's own may differ. For that
reason none of them accepts an item unless a read-back bears it out.
"""

from gisrelay.domain.error_table.entries import KnownCode, Meaning


def _bad_item(en: str, ru: str) -> KnownCode:
    return KnownCode(Meaning.BAD_ITEM, en, ru)


_IN_ANOTHER_HOUSE = _bad_item(
    "The part belongs to another house. Check its id and context.FIASHouseGuid.",
    "Эта часть относится к другому дому. Проверьте её идентификатор и context.FIASHouseGuid.",
)
_NOT_THERE_TO_UPDATE = _bad_item(
    "GIS has no such part to update. Submit it with its …ToCreate element, and without an id.",
    "В ГИС нет части, которую нужно изменить. Отправьте её элементом …ToCreate без идентификатора.",
)
_NUMBER_REPEATS = _bad_item(
    "Another part has this number. Retry to update that one, or renumber this one.",
    "Этот номер занят другой частью дома. Повтор отправки изменит её; иначе смените номер.",
)
_BAD_PARAMETER = _bad_item(
    "An OGFData code is unknown, outdated or meant for another kind of object. Check the code.",
    "Код в OGFData неизвестен, устарел или относится к объектам другого вида. Проверьте код.",
)
_BAD_PARAMETER_VALUE = _bad_item(
    "An OGFData value has the wrong type, or names no current entry of its book. Mend the value.",
    "У значения в OGFData неверный тип, либо такой записи нет в справочнике. Исправьте значение.",
)
_PARAMETER_REPEATS = _bad_item(
    "OGFData has a code or a value twice. Give each once.",
    "В OGFData повторяется код или значение. Укажите каждое один раз.",
)
_PARAMETER_FORBIDDEN = _bad_item(
    "The organisation's role may not edit the OGFData codes that the error lists. Leave them out; "
    "if the record does not give them, make this change in the portal.",
    "Роль организации не позволяет менять коды OGFData, названные в ошибке. Уберите их; "
    "если в записи их нет, внесите это изменение в личном кабинете.",
)
_WRONG_KIND_OF_PREMISES = _bad_item(
    "The id is of another kind of premises. Check it and context.element.",
    "Идентификатор относится к помещению другого вида. Проверьте его и context.element.",
)
_HAS_ROOMS = _bad_item(
    "Premises or a block with rooms cannot change their kind. Annul the rooms first.",
    "Вид помещения или блока с комнатами изменить нельзя. Сначала аннулируйте комнаты.",
)
_DEMOLISHED = KnownCode(
    Meaning.BAD_HOUSE,
    "GIS has the house as demolished or annulled, or is about to. Check its FIAS GUID.",
    "Дом в ГИС снесён или аннулирован, либо это оформляется. Проверьте его код ФИАС.",
)
_NO_ENTRANCE = _bad_item(
    "GIS lacks the entrance of this flat or lift. Give EntranceNum, and submit that entrance.",
    "В ГИС нет подъезда этой квартиры или лифта. Укажите EntranceNum и отправьте этот подъезд.",
)

ERRORS = {
    "INT002034": KnownCode(
        Meaning.BAD_REFERENCE,
        "An id names a house or a part that GIS lacks, or has annulled. Look up the present one.",
        "Дома или его части с таким идентификатором в ГИС уже или ещё нет. Найдите действующий.",
    ),
    "INT004007": KnownCode(
        Meaning.BAD_HOUSE,
        "GIS has this house as another kind. Choose between ApartmentHouse and LivingHouse.",
        "В ГИС у этого дома другой тип. Выберите между ApartmentHouse и LivingHouse.",
    ),
    **dict.fromkeys(("INT004013", "INT004014", "INT004015", "INT004086"), _IN_ANOTHER_HOUSE),
    **dict.fromkeys(
        ("INT004025", "INT004026", "INT004027", "INT004028", "INT004093"), _NOT_THERE_TO_UPDATE
    ),
    "INT004030": _bad_item(
        "Only a communal flat has rooms. Change the flat's PremisesCharacteristic first.",
        "Комнаты бывают только в коммунальной квартире. Сначала смените её PremisesCharacteristic.",
    ),
    **dict.fromkeys(
        ("INT004057", "INT004059", "INT004065", "INT004110", "INT004113", "INT004114"),
        _NUMBER_REPEATS,
    ),
    "INT004066": _bad_item(
        "OlsonTZ is not the time zone of this address. Choose another code of book 32.",
        "OlsonTZ не совпадает с часовым поясом этого адреса. Выберите другой код справочника 32.",
    ),
    "INT004074": _bad_item(
        "OKTMO is not the one that FIAS has for the house. Mend it, or leave it out.",
        "ОКТМО отличается от того, что указан для дома в ФИАС. Исправьте или уберите его.",
    ),
    **dict.fromkeys(("INT004075", "INT004076", "INT004078"), _BAD_PARAMETER),
    **dict.fromkeys(("INT004077", "INT004079"), _BAD_PARAMETER_VALUE),
    "INT004091": _bad_item(
        "In a house of blocks every room lies in one. Name it in context.BlockToUpdate.",
        "В доме из блоков каждая комната относится к блоку. Укажите его в context.BlockToUpdate.",
    ),
    "INT004092": _bad_item(
        "Only a house that was created with HasBlocks has blocks. Submit its rooms without one.",
        "Блоки бывают только у дома, созданного с HasBlocks. Отправьте комнаты без блока.",
    ),
    **dict.fromkeys(("INT004094", "INT004164"), _PARAMETER_REPEATS),
    **dict.fromkeys(("INT004096", "INT004097"), _WRONG_KIND_OF_PREMISES),
    **dict.fromkeys(("INT004100", "INT004156", "INT004157"), _NO_ENTRANCE),
    **dict.fromkeys(("INT004117", "INT004138"), _HAS_ROOMS),
    **dict.fromkeys(("INT004120", "INT004129", "INT004130"), _PARAMETER_FORBIDDEN),
    **dict.fromkeys(("INT004123", "INT004160"), _DEMOLISHED),
    "INT004125": _bad_item(
        "State contradicts the OGFData that says whether the house is unsafe. Make them agree.",
        "State противоречит признаку аварийности в OGFData. Приведите их в соответствие.",
    ),
    "INT004126": _bad_item(
        "An authority has declared the house unsafe, and State must say so.",
        "Орган власти признал дом аварийным, и в State должно стоять это состояние.",
    ),
    # Not ENDED: an id may be outdated while the part stands, so an annulment has not succeeded.
    "INT004127": _bad_item(
        "GIS no longer counts this house or part as current. Look up the present one.",
        "Этот дом или его часть в ГИС уже не действует. Найдите действующую запись.",
    ),
    "INT004132": KnownCode(
        Meaning.EXISTS,
        "Someone has placed this house already. Retry to update it.",
        "Этот дом уже кто-то разместил. Повтор отправки изменит его.",
    ),
    "INT004133": _bad_item(
        "HasMultipleHousesWithSameAddress goes only with HasBlocks. Leave it out.",
        "HasMultipleHousesWithSameAddress указывают только вместе с HasBlocks. Уберите его.",
    ),
    "INT004139": _bad_item(
        "A non-residential block has no rooms. Check the block's Category.",
        "В нежилом блоке не бывает комнат. Проверьте Category блока.",
    ),
    "INT004140": _bad_item(
        "A flat with InformationConfirmed needs PremisesCharacteristic.",
        "Квартире с InformationConfirmed нужна PremisesCharacteristic.",
    ),
    "INT004141": _bad_item(
        "A non-residential block has no living area. Leave out GrossArea.",
        "У нежилого блока нет жилой площади. Уберите GrossArea.",
    ),
    "INT004142": _bad_item(
        "A residential block with InformationConfirmed needs GrossArea or NoGrossArea.",
        "Жилому блоку с InformationConfirmed нужна GrossArea или NoGrossArea.",
    ),
    "INT004143": _bad_item(
        "An annulment needs AnnulmentReason, a code of book 330.",
        "Для аннулирования нужен AnnulmentReason, код из справочника 330.",
    ),
    "INT004144": _bad_item(
        "InformationConfirmed needs the fields that the error lists. Add them.",
        "Для InformationConfirmed нужны поля, названные в ошибке. Добавьте их.",
    ),
    "INT004146": _bad_item(
        "A date lies before 1900 or after 5000. Check for an empty date written as 0001-01-01.",
        "Дата раньше 1900 или позже 5000 года. Проверьте, не записана ли пустая как 0001-01-01.",
    ),
    "INT004147": _bad_item(
        "The year of building must be from 1600 to this year.",
        "Год постройки должен быть не раньше 1600 и не позже нынешнего.",
    ),
    "INT004148": _bad_item(
        "The part lost its confirmation in GIS after gisrelay had read it. Retry.",
        "С этой части дома сняли подтверждение уже после чтения из ГИС. Повторите отправку.",
    ),
    "INT004150": _bad_item(
        "UsedYear lies before 1600, or too far ahead. Mend it.",
        "UsedYear раньше 1600 года или слишком далеко в будущем. Исправьте его.",
    ),
    "INT004163": _bad_item(
        "LifeCycleStage cannot say that a house is demolished. Submit demolishHouse instead.",
        "Снос нельзя указать через LifeCycleStage. Для него есть операция demolishHouse.",
    ),
    "INT004165": _bad_item(
        "The date of demolition lies outside the range that the error gives. Mend it.",
        "Дата сноса выходит за пределы, названные в ошибке. Исправьте её.",
    ),
    "INT004169": _bad_item(
        "This HouseManagementType is not allowed here. Use one that the error names.",
        "Такой HouseManagementType здесь недопустим. Укажите один из названных в ошибке.",
    ),
    "INT004170": KnownCode(
        Meaning.ORG_DENIED,
        "The organisation has no function in GIS, such as managing houses. Add it in the portal.",
        "У организации в ГИС нет функции, например управляющей. Добавьте её в личном кабинете.",
    ),
    "INT004171": KnownCode(
        Meaning.HOUSE_DENIED,
        "GIS has no contract or charter that ties the organisation to this house. Place it first.",
        "В ГИС нет договора или устава, связывающего организацию с этим домом. Разместите его.",
    ),
}
