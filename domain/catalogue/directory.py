"""Phrases of the directory of organisations and houses."""

from gisrelay.domain.catalogue.text import Phrase


class DirectoryPhrase(Phrase):
    """Why a name or an address was refused, or why a source of the directory was not read."""

    UNKNOWN_ORG = (
        (
            "{value!r} is not a GUID (hexadecimal digits, grouped 8-4-4-4-12) or the name of a "
            "known organisation; {hint}"
        ),
        (
            "{value!r} — не GUID (шестнадцатеричные цифры группами 8-4-4-4-12) и не название "
            "известной организации; {hint}"
        ),
    )
    UNKNOWN_HOUSE = (
        (
            "{value!r} is not a GUID (hexadecimal digits, grouped 8-4-4-4-12) or the address of a "
            "known house; {hint}"
        ),
        (
            "{value!r} — не GUID (шестнадцатеричные цифры группами 8-4-4-4-12) и не адрес "
            "известного дома; {hint}"
        ),
    )
    SEVERAL_ORGS = (
        "{value!r} is the name of several organisations; give the GUID of one: {candidates}",
        "{value!r} — название нескольких организаций; укажите GUID нужной: {candidates}",
    )
    SEVERAL_HOUSES = (
        "{value!r} is the address of several houses; give the GUID of one: {candidates}",
        "{value!r} — адрес нескольких домов; укажите GUID нужного: {candidates}",
    )
    NOT_AN_ADDRESS = (
        "must be an address, as text of up to {most} characters",
        "нужен адрес текстом, не длиннее {most} символов",
    )
    ADDRESS_OF_NO_HOUSE = (
        "serves only in a house's own record; any other names its house in FIASHouseGuid",
        "годится только в записи самого дома; в остальных дом указывают в FIASHouseGuid",
    )
    NEAREST = "the nearest are {candidates}", "ближайшие: {candidates}"
    AND_MORE = "{candidates} and {more} more", "{candidates} и ещё {more}"
    NO_NAMES = (
        "`gisrelay orgs` learns names from GIS",
        "названия из ГИС получает команда orgs",
    )
    NO_ADDRESSES = (
        "`gisrelay houses` learns addresses from GIS",
        "адреса из ГИС получает команда houses",
    )

    CALL_FAILED = "the call failed: {detail}", "вызов не удался: {detail}"
    NO_RESULT = "GIS gave no result in time", "ГИС не дала результата вовремя"
    NOT_IN_REGISTRY = (
        "it needs the organisation's entry in GIS's registry, which is not known",
        "нужна запись организации в реестре ГИС, а она неизвестна",
    )
    NO_ADDRESS = (
        "GIS gave no address for {count} of the houses",
        "ГИС не сообщила адрес для домов: {count}",
    )
    NAME_ERASED = "a name in it was erased", "одно из названий в ней стёрто"
    OWN_BOOK_NEEDS_ORG = (
        "is required, since each organisation has its own book {book}",
        "нужно заполнить: справочник {book} у каждой организации свой",
    )
