"""Turns every failure into an RFC 9457 problem document."""

import re
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY
from starlette.types import Scope

from fanlight.shared import limits
from fanlight.shared.errors import (
    FanlightError,
    FieldProblem,
    InvalidInputError,
    Problem,
    TooLargeError,
    fault_message,
    full_disk,
)

MEDIA_TYPE = "application/problem+json"
# Starlette's own limits on a form, which it calls a bad request.
_PAST_A_LIMIT = "^Too many|exceeded maximum size"
_FORM_LIMITS = f"A form may hold {limits.BATCH_PHOTOS} photos, and 1,000 other fields of 1 MB each."
_FAULTS_LISTED = 20


def problem_response(problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    return Response(problem.model_dump_json(), problem.status, headers, MEDIA_TYPE)


def error_response(error: FanlightError) -> Response:
    return problem_response(error.problem(), error.headers)


def body_too_large(scope: Scope) -> Response:
    size = scope[MAX_BODY_SIZE_SCOPE_KEY]
    stated = f"{size // limits.MEGABYTE:,} MB" if size >= limits.MEGABYTE else f"{size // 1024} kB"
    return error_response(TooLargeError(f"This route takes a body of up to {stated}."))


def handle_problems(app: FastAPI) -> None:
    @app.exception_handler(FanlightError)
    async def known(_request: Request, error: FanlightError) -> Response:
        return error_response(error)

    @app.exception_handler(HTTPException)
    async def from_framework(request: Request, error: HTTPException) -> Response:
        if error.status_code == TooLargeError.status:
            return body_too_large(request.scope)
        # FastAPI calls any failure to read a body a bad request, also a check's or that of keeping an upload on disk.
        if isinstance(error.__cause__, RequestValidationError):
            return await invalid(request, error.__cause__)
        if explained := full_disk(error.__cause__):
            return error_response(explained)
        if isinstance(error.__context__, MultiPartException) and re.search(_PAST_A_LIMIT, error.detail):
            return error_response(TooLargeError(_FORM_LIMITS))
        phrase = HTTPStatus(error.status_code).phrase
        detail = error.detail if error.detail != phrase else f"{phrase}: {request.method} {request.url.path}."
        kind = f"urn:fanlight:problem:{phrase.lower().replace(' ', '-')}"
        return problem_response(
            Problem(type=kind, title=phrase, status=error.status_code, detail=detail), error.headers
        )

    @app.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> Response:
        faults = [
            FieldProblem(field=".".join(map(str, fault["loc"])), message=fault_message(fault))
            for fault in error.errors()[:_FAULTS_LISTED]
        ]
        detail = "; ".join(f"{fault.field}: {fault.message}" for fault in faults)
        if isinstance(error.body, bytes):
            detail = "The body is not marked as JSON. Send the header Content-Type: application/json."
        return problem_response(InvalidInputError(detail).problem().model_copy(update={"errors": faults}))
