"""The endpoints for a load balancer and for Prometheus."""

from dataclasses import asdict
from http import HTTPStatus

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from werkzeug import Response

from gisrelay.application.queries.health import Health
from gisrelay.domain.catalogue import HttpPhrase
from gisrelay.http_api.answers import HEADERS, RequestError, problem_answer
from gisrelay.http_api.endpoints import Access, Call, Endpoint


def get_health(call: Call) -> Health | Response:
    """Say whether records can be delivered.

    Anyone gets `ok`. The other fields are filled in only for a token that has all organisations.
    """
    found = call.whole_relay.health()
    if call.token is None or call.token.limit.is_set:
        found = Health(found.ok, problems=())
    if found.ok:
        return found
    error = RequestError(HTTPStatus.SERVICE_UNAVAILABLE, HttpPhrase.NOT_DELIVERING())
    return problem_answer(error, call.request.headers, asdict(found))


def get_metrics(call: Call) -> Response:
    """Give the metrics for Prometheus.

    They name organisations, so this takes a token that has them all. It may be read-only.
    """
    text = generate_latest(call.relay.metrics)
    return Response(text, headers=HEADERS, content_type=CONTENT_TYPE_PLAIN_0_0_4)


ENDPOINTS = (
    Endpoint(
        "/health",
        get_health,
        Health,
        access=Access.ANYONE,
        errors={HTTPStatus.SERVICE_UNAVAILABLE: "Not healthy. It also has the fields of `Health`."},
    ),
    Endpoint("/metrics", get_metrics, "text/plain", access=Access.UNLIMITED),
)
