"""The errors that callers see. Each becomes an RFC 9457 problem document, or one failed entry of a batch."""

import errno
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

from pydantic import BaseModel, Field


class FieldProblem(BaseModel):
    field: str = Field(examples=["body.price"])
    message: str


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    type: str = Field(description="Names the kind of problem. Stable.", examples=["urn:fanlight:problem:not-found"])
    title: str
    status: int
    detail: str = Field(description="The cause, and the remedy where there is one.")
    errors: list[FieldProblem] = Field(default=[], exclude_if=lambda errors: not errors)


class FanlightError(Exception):
    """A failure whose message is written for the caller."""

    status: ClassVar[int] = 500
    code: ClassVar[str] = "internal"
    title: ClassVar[str] = "Internal error"
    headers: ClassVar[dict[str, str]] = {}

    def problem(self) -> Problem:
        return Problem(type=f"urn:fanlight:problem:{self.code}", title=self.title, status=self.status, detail=str(self))


class UnauthorizedError(FanlightError):
    status, code, title = 401, "unauthorized", "A valid API key is needed"
    headers: ClassVar[dict[str, str]] = {"WWW-Authenticate": "Bearer"}


class ForbiddenError(FanlightError):
    status, code, title = 403, "forbidden", "The key does not allow this"


class NotFoundError(FanlightError):
    status, code, title = 404, "not-found", "Not found"


class ConflictError(FanlightError):
    status, code, title = 409, "conflict", "The request conflicts with what is stored"


class TooLargeError(FanlightError):
    status, code, title = 413, "too-large", "The input is past a limit"


class InvalidInputError(FanlightError):
    status, code, title = 422, "invalid-input", "The input cannot be used"


class TooManyRequestsError(FanlightError):
    status, code, title = 429, "too-many-requests", "The key has too many requests in flight"
    headers: ClassVar[dict[str, str]] = {"Retry-After": "1"}


class UnavailableError(FanlightError):
    """A passing fault: the same request may succeed later, so jobs retry it."""

    status, code, title = 503, "unavailable", "A service is unavailable"
    headers: ClassVar[dict[str, str]] = {"Retry-After": "5"}


class OutageError(UnavailableError):
    """A part that Fanlight depends on is away, through no fault of the work. Jobs wait for it, however long."""


class DiskFullError(OutageError):
    status, code, title = 507, "disk-full", "A disk is full"


class SetupError(FanlightError):
    """The settings or the machine keep Fanlight from starting."""

    code, title = "setup", "Fanlight cannot start"


def fault_message(fault: Mapping[str, Any]) -> str:
    """That of one of pydantic's errors, without the words that it puts before a validator's own."""
    message: str = fault["msg"]
    return message.removeprefix("Value error, ")


def full_disk(error: BaseException | None) -> DiskFullError | None:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DiskFullError("The server's disk is full. Free some space.")
    return None


@contextmanager
def explaining_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if explained := full_disk(error):
            raise explained from error
        raise
