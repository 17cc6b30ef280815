"""Needs attention: what has not arrived, by cause."""

from collections import defaultdict

from flask import Blueprint, render_template

from gisrelay.application.ports.console_queries import Member
from gisrelay.application.queries.attention_groups import members
from gisrelay.application.unit_of_work import read_unit
from gisrelay.console.advice import SECTIONS, advice
from gisrelay.console.listing import chosen_group, lines, size_of
from gisrelay.console.visit import argument, chosen_org, chosen_position, visit

pages = Blueprint("attention", __name__)

_LINES_PER_PAGE = 50
_EXAMPLES = 3
_FAILURES_SHOWN = 10


@pages.get("/attention")
def groups() -> str:
    """Every group, with a few of its records."""
    org, sections = chosen_org(), defaultdict(list)
    with read_unit(visit().relay.ports) as uow:
        console_queries = uow.tx.console_queries
        for group, size in console_queries.sizes(org):
            if fitting := advice(group.cause):
                examples = lines(
                    uow, (each.subject for each in members(uow, group, None, _EXAMPLES))
                )
                sections[fitting.section].append((group, size, fitting, examples))
        failed = console_queries.failed_outcomes(_FAILURES_SHOWN)
        return render_template(
            "attention.html",
            org=org,
            sections={name: sections[name] for name in SECTIONS if name in sections},
            failed=[(handler, *lines(uow, [record])) for handler, record in failed],
            refused=console_queries.refused_posts(_FAILURES_SHOWN),
        )


@pages.get("/attention/group")
def group() -> str:
    """A page of one group."""
    chosen = chosen_group()
    position = chosen_position()
    after = Member(argument("after_org"), position, "") if position else None
    with read_unit(visit().relay.ports) as uow:
        found = members(uow, chosen, after, _LINES_PER_PAGE + 1)
        page = found[:_LINES_PER_PAGE]
        return render_template(
            "group.html",
            org=chosen.org,
            group=chosen,
            size=size_of(uow, chosen),
            advice=advice(chosen.cause),
            lines=lines(uow, (each.subject for each in page)),
            is_first=after is None,
            last=page[-1] if len(found) > len(page) else None,
        )
