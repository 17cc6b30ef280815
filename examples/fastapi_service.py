"""A FastAPI service with the relay in its lifespan. To try it, see docs/embedding.md."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from decimal import Decimal
from typing import Annotated

from fastapi import Body, FastAPI, HTTPException, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

import gisrelay

ORG = "000000a1-aaaa-4bbb-8ccc-dddddddddddd"
HOUSE = "000000a3-aaaa-4bbb-8ccc-dddddddddddd"


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, object]]:
    """Deliver for as long as the service runs."""
    with gisrelay.connect() as relay:
        registry = CollectorRegistry()
        registry.register(relay.metrics)
        async with relay.running():
            yield {"relay": relay, "registry": registry}


app = FastAPI(lifespan=lifespan)


@app.put("/accounts/{number}")
async def put_account(
    request: Request,
    response: Response,
    number: str,
    area: Annotated[Decimal, Body(embed=True)],
    wait_seconds: Annotated[float, Query(ge=0, le=120)] = 30,
) -> dict[str, object]:
    """Answer with the outcome, or with 202 if GIS takes longer. Asking again is safe."""
    org: gisrelay.Organisation = request.state.relay.org(ORG)
    house = {"FIASHouseGuid": HOUSE}
    data = {
        "isUOAccount": True,
        "TotalSquare": area,
        "Accommodation": [house],
        "PayerInfo": {},
        "AccountNumber": number,
    }
    try:
        # `submit` waits for the disk, so it runs off the event loop.
        item = await asyncio.to_thread(
            org.submit, "importAccountData", key=number, context=house, data=data
        )
    except gisrelay.InvalidRecordError as error:
        raise HTTPException(422, str(error)) from None
    try:
        outcome = await asyncio.wait_for(item.settled(), wait_seconds)
    except TimeoutError:
        outcome = await asyncio.to_thread(item.outcome)
    response.status_code = 202 if outcome.status in ("pending", "unknown") else 200
    return {"status": outcome.status, "gis_id": outcome.gis_id, "errors": outcome.errors}


@app.get("/health")
def health(request: Request, response: Response) -> gisrelay.Health:
    """Report the relay's health, with 503 while nothing can be delivered."""
    found: gisrelay.Health = request.state.relay.health()
    response.status_code = 200 if found.ok else 503
    return found


@app.get("/metrics")
def metrics(request: Request) -> Response:
    """Serve the relay's metrics to Prometheus."""
    return Response(generate_latest(request.state.registry), media_type=CONTENT_TYPE_LATEST)
