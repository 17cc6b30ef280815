"""Mistakes with services, supply contracts, matches and the feed of payments, each with a scene."""

from dataclasses import replace

from msgspec import structs

from gisrelay.application.comparing import diff
from gisrelay.application.delivery import incoming_feeds, shared_rows, stepped_imports
from gisrelay.application.operator import vault_search
from gisrelay.application.references import circles
from gisrelay.application.references.linking import Linker
from gisrelay.domain.matching import lookalikes
from gisrelay.domain.message.events import Verdict
from gisrelay.domain.numbered import FoundRow
from gisrelay.domain.recipes.billing.services import OwnServices
from gisrelay.domain.recipes.paying import (
    acknowledgment_plans,
    acknowledgment_rows,
    acknowledgments,
)
from gisrelay.domain.recipes.paying.acknowledgments import Acknowledgments
from gisrelay.domain.recipes.stepped import Done, Progress
from gisrelay.domain.recipes.supply import supply_merging
from gisrelay.domain.recipes.supply.supply_addresses import SupplyAddresses
from gisrelay.domain.recipes.supply.supply_contracts import SupplyContracts
from gisrelay.domain.record import decisions
from gisrelay.simulations.fake_gis import Fault
from gisrelay.simulations.fake_gis.variants import Variant
from gisrelay.simulations.matches import MATCHES, match, unmatching
from gisrelay.simulations.payment_records import annulment
from gisrelay.simulations.supply import ADDRESSES, CONTRACTS, pair
from gisrelay.simulations.trials.households import amended
from gisrelay.simulations.trials.sidelines import (
    ANOTHERS_FLAT,
    CUSTOMER,
    FLATS,
    SERVICES,
    SUPPLIER,
    WATER,
    with_lines,
)
from gisrelay.simulations.trials.steps import (
    Action,
    Alter,
    Alteration,
    Deed,
    Edit,
    Existing,
    Hand,
    OldRow,
    Operate,
    Outsider,
    Script,
    Spelling,
    Wait,
)
from tests.simulation.drift_mutants import LAGGING, overlooking_a_field
from tests.simulation.month_mutants import crash, overlooking_what_gis_holds
from tests.simulation.mutants import existence_in_place_of_content
from tests.simulation.mutating import DOUBLED, WRONGLY_ACCEPTED, Catch, wrap
from tests.simulation.scenes import ACCOUNT, BILL, QUICK, M, N, hand
from tests.support import DAY

ANY_SUM = replace(LAGGING, variants=(Variant.TAKES_ANY_MATCHED_SUM,))
RENEWING = replace(LAGGING, variants=(Variant.CORRECTION_CHANGES_ID,))
WITH_PAYMENTS = replace(QUICK, incoming={"payments": [M.org], "every": 3 * DAY})

SERVICE = hand(WATER)
OTHER_WATER = SERVICES.municipal("service other", "Другая вода")
CONTRACT = hand(SUPPLIER.contract(FLATS[0]))
ADDRESS = [*CONTRACT, *hand(SUPPLIER.address(FLATS[1]))]
NEW_TERMS = hand(SUPPLIER.contract(FLATS[0], BillingDate={"Date": 7, "DateType": "N"}))
PAID = [*BILL, *hand(M.payment(N))]
MATCHED = [*PAID, *hand(match(M, N))]
PART_MATCHED = [*PAID, *hand(match(M, N, amount="20"))]
SUPPLIED = [
    Existing(ANOTHERS_FLAT),
    *CONTRACT,
    Hand((CUSTOMER,), by_number=frozenset({(M.org, CUSTOMER.record["key"])})),
]
RENAMED = SERVICES.municipal("service other", "Третья вода")
WATER_KEY = WATER.record["key"]
STILL_THERE = Catch("chained-and-private", "after erasure it is still in a")
TWICE_LIVE = Catch("no-duplicates", "2 times, live")
ANNULLED_AT_A_BANK = [*BILL, Outsider(Deed.PAY_AT_A_BANK), Outsider(Deed.ANNUL_AT_A_BANK)]


def taking_withdrawn_already_for_done(patch):
    patch.setattr(decisions, "look_for_a_successor", lambda *_: [])


def billing_another_service(patch):
    def target(real, linker, link, *rest):
        if link.parent and link.parent.key == WATER.record["key"]:
            other = structs.replace(link.parent, key=OTHER_WATER.record["key"])
            link = structs.replace(link, parent=other)
        return real(linker, link, *rest)

    wrap(patch, Linker, "_target", target)


def forgetting_a_sort_order(patch):
    patch.setattr(OwnServices, "completed", lambda _, content, __: content)


def carrying_no_other_address(patch):
    patch.setattr(supply_merging, "with_addresses", lambda terms, _: terms)


def updating_an_address_from_the_record_alone(patch):
    patch.setattr(SupplyAddresses, "completed", lambda _, content, __: content)


def taking_every_verdict_for_yes(patch):
    def on_verdict(real, record, item, _, **known):
        return real(record, item, Verdict.ACCEPTED, **known)

    wrap(patch, decisions, "on_verdict", on_verdict)


def overlooking_our_own_lines(patch):
    patch.setattr(Acknowledgments, "progress", lambda *_: Progress.UNTOUCHED)
    wrap(
        patch,
        acknowledgments,
        "next_plan",
        lambda real, ledger, _, situation: real(ledger._replace(held={}), None, situation),
    )


def matching_without_taking_turns(patch):
    patch.setattr(shared_rows, "obstacle", lambda *_: None)


def taking_every_match_for_complete(patch):
    patch.setattr(Acknowledgments, "progress", lambda *_: Progress.COMPLETE)


def taking_every_cancel_for_complete(patch):
    wrap(patch, acknowledgments, "_cancelling", lambda real, situation: Done(*real(situation)))


def rejecting_a_match_that_crashed(patch):
    def on_verdict(real, record, item, verdict, **known):
        is_crash = verdict is Verdict.INTERRUPTED
        return real(record, item, Verdict.REJECTED if is_crash else verdict, **known)

    patch.setattr(stepped_imports, "on_verdict", lambda *_: [])
    wrap(patch, decisions, "on_verdict", on_verdict)


def forgetting_what_a_payment_has_spent(patch):
    def lines_to_add(real, ledger, data):
        return real(ledger._replace(**{ledger._fields[3]: 10**6}), data)

    wrap(patch, acknowledgment_plans, "_lines_to_add", lines_to_add)


def handing_our_own_payment_back(patch):
    patch.setattr(incoming_feeds, "_is_ours", lambda *_: False)


def losing_annulments(patch):
    wrap(
        patch,
        incoming_feeds,
        "work_in",
        lambda real, *args: (n for n in real(*args) if not n.undoes),
    )


def standing_on_the_contract_s_version(patch):
    by_version = {"SupplyResourceContract.ContractGUID": "ContractGUID"}
    patch.setattr(SupplyContracts, "referred_as", SupplyContracts.referred_as | by_version)


def standing_on_the_house_in_place_of_the_flat(patch):
    def target(real, linker, link, *rest):
        found = real(linker, link, *rest)
        return SUPPLIER.house if link.numbered and isinstance(found, FoundRow) else found

    wrap(patch, Linker, "_target", target)


def waiting_in_a_circle(patch):
    patch.setattr(circles, "closed_by", lambda *_: [])


def erasing_no_reply(patch):
    patch.setattr(vault_search, "xml_values", lambda _: set())


def erasing_no_carried_page(patch):
    patch.setattr(vault_search, "json_strings", lambda _: set())


def overlooking_lookalikes(patch):
    patch.setattr(lookalikes, "among", lambda *_: [])


def reading_a_match_s_sum_wrongly(patch):
    patch.setattr(acknowledgment_rows, "in_roubles", str)


def comparing_no_sum_of_a_match(patch):
    wrap(
        patch,
        Acknowledgments,
        "ours",
        lambda real, *a: replace(real(*a), given=frozenset(), fields={}),
    )


def taking_a_cancelled_match_for_unread(patch):
    patch.setattr(diff, "_is_seen_undone", lambda *_: False)


def misspelt(*entries):
    """Return the step in which GIS holds these rows, the last of them misspelt."""
    *parents, last = entries
    return Existing((*map(OldRow, parents), OldRow(last, Spelling.SPACES)))


SIDELINE_MISTAKES = [
    (
        standing_on_the_contract_s_version,
        Catch("parents-first", "a version of its contract"),
        QUICK,
        SUPPLIED,
    ),
    (
        standing_on_the_house_in_place_of_the_flat,
        Catch("parents-first", "PremisesGUID that is not its parent's"),
        QUICK,
        SUPPLIED,
    ),
    (
        waiting_in_a_circle,
        Catch("settles", "a record that waits for it"),
        QUICK,
        [*BILL, *hand(match(M, N), M.withdrawal(N), M.bill(N, "90"), M.payment(N))],
    ),
    (erasing_no_reply, STILL_THERE, QUICK, [*ADDRESS, Operate(Action.ERASE, 0, ("contract",))]),
    (
        erasing_no_carried_page,
        STILL_THERE,
        QUICK,
        [*SERVICE, *hand(OTHER_WATER), *hand(RENAMED), Operate(Action.ERASE, 0, (WATER_KEY,))],
    ),
    (overlooking_lookalikes, TWICE_LIVE, QUICK, [misspelt(WATER), *SERVICE]),
    (overlooking_lookalikes, TWICE_LIVE, QUICK, [misspelt(SUPPLIER.contract(FLATS[0])), *CONTRACT]),
    (
        overlooking_lookalikes,
        TWICE_LIVE,
        QUICK,
        [misspelt(SUPPLIER.contract(FLATS[0]), SUPPLIER.address(FLATS[1])), *ADDRESS],
    ),
    (
        reading_a_match_s_sum_wrongly,
        Catch("match-drift", "a sum that GIS did not have"),
        QUICK,
        [*PART_MATCHED, Alter()],
    ),
    (
        comparing_no_sum_of_a_match,
        Catch("match-drift", "but diff says same"),
        QUICK,
        [*PART_MATCHED, Alter()],
    ),
    (
        taking_a_cancelled_match_for_unread,
        Catch("match-drift", "has no line"),
        QUICK,
        [*MATCHED, Alter(Alteration.CLOSE)],
    ),
    (
        taking_withdrawn_already_for_done,
        WRONGLY_ACCEPTED,
        RENEWING,
        [*BILL, Alter(), Wait(5), *hand(M.withdrawal(N))],
    ),
    (
        billing_another_service,
        Catch("parents-first", "has a ServiceType that is not"),
        QUICK,
        [*ACCOUNT, *hand(WATER, OTHER_WATER), *hand(with_lines(M.bill(N), WATER))],
    ),
    (
        forgetting_a_sort_order,
        Catch("no-lost-fields", "lost SortOrder"),
        QUICK,
        [*SERVICE, Edit(), Wait(600), *hand(amended(WATER, {"MainMunicipalServiceName": "Вода"}))],
    ),
    (
        taking_every_verdict_for_yes,
        WRONGLY_ACCEPTED,
        QUICK,
        [*SERVICE, Script(Fault.REJECT_ITEM, WATER.operation), *hand(SERVICES.deletion(WATER))],
    ),
    (
        overlooking_a_field("SortOrder"),
        Catch("drift-shows", "staff changed SortOrder"),
        QUICK,
        [*hand(amended(WATER, {"SortOrder": "1"})), Alter()],
    ),
    (overlooking_what_gis_holds, DOUBLED, QUICK, [crash(CONTRACTS, 1), *CONTRACT]),
    (overlooking_what_gis_holds, DOUBLED, QUICK, [crash(ADDRESSES, 1), *ADDRESS]),
    (
        existence_in_place_of_content,
        WRONGLY_ACCEPTED,
        QUICK,
        [*CONTRACT, crash(CONTRACTS, 0), *hand(SUPPLIER.roll_over("2040-12-31"))],
    ),
    (
        carrying_no_other_address,
        Catch("no-lost-fields", "of an address"),
        QUICK,
        [*ADDRESS, *NEW_TERMS],
    ),
    (
        updating_an_address_from_the_record_alone,
        Catch("no-lost-fields", "lost Pair.EndSupplyDate"),
        QUICK,
        [
            *ADDRESS,
            Edit(),
            Wait(600),
            *hand(SUPPLIER.address(FLATS[1], Pair=[pair(StartSupplyDate="2026-01-15")])),
        ],
    ),
    (
        overlooking_a_field("ComptetionDate"),
        Catch("drift-shows", "staff changed ComptetionDate"),
        QUICK,
        [*CONTRACT, Alter()],
    ),
    (
        taking_every_verdict_for_yes,
        WRONGLY_ACCEPTED,
        QUICK,
        [
            *PAID,
            Script(Fault.REJECT_ITEM, "importNotificationsOfOrderExecutionCancellation"),
            *hand(annulment(M.payment(N))),
        ],
    ),
    (
        overlooking_our_own_lines,
        Catch("true-matches", "matched a line twice"),
        QUICK,
        [*PAID, crash(MATCHES, 1), *hand(match(M, N, amount="20"))],
    ),
    (
        matching_without_taking_turns,
        Catch("true-matches", "more than the bill"),
        ANY_SUM,
        [
            *BILL,
            *hand(*(M.payment(N, "60", n) for n in (1, 2))),
            *hand(match(M, N), match(M, N, 2)),
        ],
    ),
    (
        forgetting_what_a_payment_has_spent,
        Catch("true-matches", "more than the payment"),
        ANY_SUM,
        [*BILL, *hand(M.payment(N, "60")), *hand(match(M, N))],
    ),
    (
        taking_every_match_for_complete,
        Catch("true-matches", "item 1 is accepted, but"),
        QUICK,
        [*PAID, crash(MATCHES, 0), *hand(match(M, N))],
    ),
    (
        taking_every_match_for_complete,
        Catch("true-matches", "item 2 is accepted, but"),
        QUICK,
        [*MATCHED, crash(MATCHES, 0), *hand(unmatching(M, N))],
    ),
    (
        taking_every_cancel_for_complete,
        Catch("true-matches", "item 2 is accepted, but"),
        QUICK,
        [*PAID, *hand(match(M, N), unmatching(M, N))],
    ),
    (
        rejecting_a_match_that_crashed,
        Catch("true-matches", "is rejected, but GIS applied it"),
        QUICK,
        [*PAID, crash(MATCHES, 1), *hand(match(M, N))],
    ),
    (handing_our_own_payment_back, Catch("incoming-once", "no incoming work"), WITH_PAYMENTS, PAID),
    (losing_annulments, Catch("incoming-once", "never handed"), WITH_PAYMENTS, ANNULLED_AT_A_BANK),
]
