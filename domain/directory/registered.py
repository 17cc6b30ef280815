"""Finds an organisation in GIS's registry by its ОГРН, ОГРНИП or НЗА."""

from collections.abc import Iterable, Iterator, Sequence

from gisrelay.domain.catalogue import LinkPhrase
from gisrelay.domain.directory.sources import GUIDS_PER_QUERY, Source
from gisrelay.domain.links import NZA_DIGITS, DeadEnd, Registered, dead_end
from gisrelay.domain.recipes.lookup import Lookup
from gisrelay.domain.recipes.spellings import caseless, flag, text
from gisrelay.domain.values import Data

ID_FIELDS = ("orgVersionGUID", "orgPPAGUID", "orgRootEntityGUID")
"""The fields that take such a reference. Each gets the id of its own name."""

OGRN_DIGITS, OGRNIP_DIGITS, KPP_LENGTH = 13, 15, 9

_FIELD_BY_LENGTH = {OGRN_DIGITS: "OGRN", OGRNIP_DIGITS: "OGRNIP", NZA_DIGITS: "NZA"}
_BRANCH = "Subsidiary"
_MOST_NAMED = 5


class _RegistryLookup(Lookup):
    title = "of organisations by number"
    export = Source.REGISTRY.value
    most = GUIDS_PER_QUERY

    def query(self, numbers: Sequence[str]) -> Data:
        pairs = (each.partition(" ") for each in numbers)
        criteria = [
            {_FIELD_BY_LENGTH[len(number)]: number} | ({"KPP": kpp} if kpp else {})
            for number, _, kpp in pairs
        ]
        return {"SearchCriteria": criteria}

    def elements(self, rows: Iterable[Data]) -> Iterator[Data]:
        for row in (each for each in rows if flag(each["OrgVersion"]["IsActual"])):
            version = row["OrgVersion"]
            kind = next(n for n in ("Legal", _BRANCH, "Entrp", "ForeignBranch") if n in version)
            party, ids = version[kind], row | version
            number = next((party[n] for n in _FIELD_BY_LENGTH.values() if n in party), "")
            kpp = text(party.get("KPP", ""))
            element = {
                "GUID": caseless(version["orgVersionGUID"]),
                "Ids": {name: caseless(ids[name]) for name in ID_FIELDS if name in ids},
                "Kpp": kpp,
                "IsBranch": kind == _BRANCH,
            }
            for code in dict.fromkeys([text(number), asked(Registered(text(number), kpp, ""))]):
                yield {"Code": code} | element


REGISTRY_LOOKUP = _RegistryLookup()


def asked(wanted: Registered) -> str:
    """Return what `REGISTRY_LOOKUP` is to be asked: the number, and then any КПП."""
    return f"{wanted.number} {wanted.kpp}".strip()


def chosen(wanted: Registered, elements: Iterable[Data]) -> str | DeadEnd:
    """Return the wanted id of the one entry that is meant. Only a КПП can mean a branch."""
    entries = {n["GUID"]: n for n in elements if wanted.kpp or not n["IsBranch"]}.values()
    about = asked(wanted).replace(" ", "/")
    found: list[str] = sorted({n["Ids"][wanted.id] for n in entries if wanted.id in n["Ids"]})
    if len(found) == 1:
        return found[0]
    if found:
        choices = ", ".join(found[:_MOST_NAMED])
        return dead_end(LinkPhrase.SEVERAL_ORGS(number=about, choices=choices))
    phrase = LinkPhrase.ORG_NOT_REGISTERED if entries else LinkPhrase.NO_SUCH_ORG
    return dead_end(phrase(number=about))
