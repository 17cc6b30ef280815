"""The search page: by a number, flat, surname or key, or by any GUID that the log knows."""

from flask import Blueprint, redirect, render_template, url_for
from werkzeug import Response

from gisrelay.application.queries.lookup import Found
from gisrelay.application.queries.search import FoundOrganisation
from gisrelay.console.visit import argument, chosen_position, visit
from gisrelay.domain.values import GUID, MAX_KEY_LENGTH

pages = Blueprint("search", __name__)

_MOST_FOUND = 50


@pages.get("/search")
def search() -> str | Response:
    """List the matching records, or go straight to the page of a single exact match."""
    query = argument("q").strip()[:MAX_KEY_LENGTH]
    query = query.strip("{}") if GUID.fullmatch(query.strip("{}")) else query
    after = chosen_position()
    match visit().relay.queries.search(query, after, _MOST_FOUND):
        case Found(stream, is_record):
            page = "records.record" if is_record else "records.message"
            return redirect(url_for(page, stream=stream))
        case FoundOrganisation(org):
            return redirect(url_for("overview.show", org=org))
        case matches:
            return render_template("search.html", query=matches.query, matches=matches, after=after)
