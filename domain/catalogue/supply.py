"""Phrases of the recipes for supply contracts and their addresses."""

from gisrelay.domain.catalogue.text import Phrase


class SupplyPhrase(Phrase):
    """Why a supply contract or one of its addresses is refused."""

    NEEDS_ADDRESS = (
        "a new contract needs at least one address",
        "новому договору нужен хотя бы один адрес",
    )
    ADDRESS_TWICE = (
        "an earlier entry has the same house, flat and room",
        "этот дом, квартира и комната уже указаны выше",
    )
    ADDRESSES_STAY = (
        "a contract's record cannot clear addresses; delete each through {operation}",
        "запись договора не удаляет адреса; удалите каждый через {operation}",
    )
    TERMINATED = (
        "the contract is terminated, so it can only be annulled; a new one needs a new key",
        "договор расторгнут, его можно только аннулировать; для нового нужен новый ключ",
    )
    ADDRESSES_NOT_GIVEN = (
        "GIS does not give the addresses of contract {root}, and an update could lose them",
        "ГИС не выдаёт адреса договора {root}, а при изменении они могли бы пропасть",
    )
    NEEDS_CONTRACT = (
        'is required: give the contract as {{"ref": KEY}}, or its root GUID',
        'обязательное поле: укажите договор как {{"ref": KEY}} или его корневой GUID',
    )
    OTHER_HOUSE = "the address is in house {house}", "адрес относится к дому {house}"
    ADDRESS_MOVED = (
        "this key's address is in house {house}; delete it first, or use a new key",
        "адрес с этим ключом относится к дому {house}; удалите его или возьмите новый ключ",
    )
    OTHER_CONTRACT = (
        "this key's address is in contract {root}; delete it first, or use a new key",
        "адрес с этим ключом входит в договор {root}; удалите его или возьмите новый ключ",
    )
