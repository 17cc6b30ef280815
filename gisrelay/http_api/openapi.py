"""Describes the endpoints as an OpenAPI document, from the declarations that also route them."""

import inspect
from collections import defaultdict
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import msgspec

from gisrelay.domain.catalogue import LANGUAGES
from gisrelay.http_api.answers import ERROR_HEADERS, JSON, PROBLEM_JSON, ProblemDetails
from gisrelay.http_api.endpoints import Access, Endpoint
from gisrelay.http_api.parameters import Parameter

_DESCRIPTION = """\
Delivers records to GIS ZhKH once each, and says what became of them. Any request may be repeated.

A body is a JSON array in UTF-8, or in windows-1251 if its Content-Type says so. Errors are RFC 9457
problem details. An empty parameter counts as absent, and an unknown one is refused.
"""

# msgspec gives a time this format only if its type says that it has a zone.
_TIME = {"type": "string", "format": "date-time"}
_TIMES = frozenset(
    {"accepted_at", "at", "due", "earliest", "last_heartbeat", "next_probe", "oldest_pending"}
    | {"received", "since"}
)

_LANGUAGE = {
    "name": "Accept-Language",
    "in": "header",
    "description": f"The language of errors, reasons and hints: {' or '.join(LANGUAGES)}.",
    "schema": {"type": "string", "default": "en"},
}


def document(endpoints: Sequence[Endpoint], root: str) -> dict[str, Any]:
    """Return the document of an API that is mounted at `root`."""
    types = [ProblemDetails, *(n.answer for n in endpoints if not isinstance(n.answer, str))]
    found, schemas = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    schema_of = dict(zip(types, found, strict=True))
    components: dict[str, object] = {name: _as_answered(each) for name, each in schemas.items()}
    paths: dict[str, dict[str, object]] = defaultdict(dict)
    for each in endpoints:
        paths[each.path][each.method.lower()] = _operation(each, schema_of)
        components.update(each.body.components if each.body else {})
    return {
        "openapi": "3.1.0",
        "info": {"title": "gisrelay", "version": version("gisrelay"), "description": _DESCRIPTION},
        "servers": [{"url": root or "/"}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(endpoint: Endpoint, schema_of: Mapping[Any, object]) -> dict[str, object]:
    summary, _, description = (inspect.getdoc(endpoint.handler) or "").partition("\n\n")
    answer = endpoint.answer
    kind, schema = (
        (answer, {"type": "string"}) if isinstance(answer, str) else (JSON, schema_of[answer])
    )
    responses = {"200": {"description": "Done.", "content": {kind: {"schema": schema}}}} | {
        str(status.value): _error(status, text, schema_of[ProblemDetails])
        for status, text in sorted(_errors(endpoint).items())
    }
    operation: dict[str, object] = {
        "operationId": endpoint.name,
        "summary": summary,
        "description": description or summary,
        "parameters": [*(_parameter(endpoint, each) for each in endpoint.parameters), _LANGUAGE],
        "responses": responses,
    }
    if endpoint.body:
        content = {kind: {"schema": each} for kind, each in endpoint.body.schemas.items()}
        operation["requestBody"] = {"required": True, "content": content}
    if endpoint.access is Access.ANYONE:
        operation["security"] = [{}, {"token": []}]
    return operation


def _parameter(endpoint: Endpoint, parameter: Parameter) -> dict[str, object]:
    schema = dict(parameter.kind.schema)
    if parameter.repeats:
        schema = {"type": "array", "items": schema}
    if parameter.default is not None:
        schema["default"] = parameter.default
    if parameter.required:
        schema["minLength"] = 1
    found = {
        "name": parameter.name,
        "in": "path" if endpoint.is_in_path(parameter) else "query",
        "description": parameter.description,
        "required": parameter.required,
        "schema": schema,
    }
    if not parameter.required:
        found["allowEmptyValue"] = True
    return found | ({"example": parameter.example} if parameter.example else {})


def _errors(endpoint: Endpoint) -> dict[HTTPStatus, str]:
    """Return each error status that an endpoint can answer with, and what it means."""
    errors = {
        HTTPStatus.BAD_REQUEST: "The request is wrong, and nothing of it was stored.",
        HTTPStatus.UNAUTHORIZED: "The token is missing or unknown.",
        HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE: "The address and headers are too long.",
        HTTPStatus.INTERNAL_SERVER_ERROR: "gisrelay has failed, or stored data is damaged.",
    }
    if endpoint.access is not Access.ANYONE:
        errors[HTTPStatus.FORBIDDEN] = "The token is read-only, or lacks that organisation."
        errors[HTTPStatus.SERVICE_UNAVAILABLE] = "The database is down. Repeat the request."
    if endpoint.body:
        limit = f"{endpoint.body.max_bytes // 2**20} MiB"
        errors[HTTPStatus.REQUEST_ENTITY_TOO_LARGE] = (
            f"The body is past {limit}, or has too many entries."
        )
        errors[HTTPStatus.UNSUPPORTED_MEDIA_TYPE] = "The body is compressed."
    return errors | dict(endpoint.errors)


def _error(status: HTTPStatus, description: str, schema: object) -> dict[str, object]:
    headers = {
        name: {"required": True, "schema": {"type": "string"}}
        for name in ERROR_HEADERS.get(status, {})
    }
    content = {PROBLEM_JSON: {"schema": schema}}
    return {"description": description, "content": content} | (
        {"headers": headers} if headers else {}
    )


def _as_answered(schema: dict[str, Any]) -> dict[str, Any]:
    """Return a type's schema with what a client generator must be told.

    A field with a default is in every answer, and a cursor would overflow a generator's 32 bits.
    """
    if "enum" in schema:
        return {"title": schema["title"], "type": "string", "enum": schema["enum"]}
    properties = {name: _field(name, each) for name, each in schema["properties"].items()}
    is_optional = {"cursor"} - set(schema["required"])
    required = [name for name in properties if name not in is_optional]
    return schema | {"properties": properties, "required": required}


def _field(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    if name in ("cursor", "next"):
        return {"type": "integer", "format": "int64"}
    if name in _TIMES:
        return {"anyOf": [_TIME, {"type": "null"}]} if "anyOf" in schema else _TIME
    if schema == {"type": "object"}:
        return schema | {"additionalProperties": True}
    return {key: value for key, value in schema.items() if key not in ("default", "propertyNames")}
