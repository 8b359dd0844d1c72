"""A reply that is ready to send, and a refusal, whose reply says why."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Self

from msgspec import Struct
from starlette.types import Message, Send

from lifebelt.model.answer_field import about
from lifebelt.model.json_text import to_json
from lifebelt.model.records.encoder import MAX_PROBLEMS
from lifebelt.model.records.findings import RecordProblem
from lifebelt.model.wording import shorten

Place = Sequence[str | int]
Headers = Sequence[tuple[bytes, bytes]]

SMALL_BODY = 2**16  # bytes; uvicorn buffers this much of any request or reply anyway
JSON: Headers = ((b"content-type", b"application/json"),)
RETRY_SOON: Headers = ((b"retry-after", b"1"),)
CLOSE = (b"connection", b"close")
WHOLE_BODY = "lifebelt.whole_body"  # in a start message, for a server that needs no other
_PART = 2**20  # bytes sent at a time


@dataclass(slots=True)
class Reply:
    body: bytes | bytearray
    headers: Headers = JSON
    status: int = 200

    def start(self) -> Message:
        headers = [*self.headers, (b"content-length", b"%d" % len(self.body))]
        return {"type": "http.response.start", "status": self.status, "headers": headers}

    async def send(self, send: Send) -> None:
        """Sends a large reply in parts, and returns only when the client has taken them."""
        await send(self.start())
        if len(self.body) <= SMALL_BODY:
            return await send({"type": "http.response.body", "body": bytes(self.body)})
        for start in range(0, len(self.body), _PART):
            part = bytes(memoryview(self.body)[start : start + _PART])
            await send({"type": "http.response.body", "body": part, "more_body": True})
        return await send({"type": "http.response.body"})


class ErrorDetail(Struct, forbid_unknown_fields=True):
    """One reason for a refusal."""

    loc: Annotated[
        list[str | int], about("The part of the request, a record's index, and the field.")
    ]
    msg: Annotated[str, about("What is wrong, and how to put it right.")]
    type: Annotated[str, about("The kind of error, for programs.")]

    @classmethod
    def at(cls, place: Place, kind: str, message: str) -> Self:
        steps = [shorten(step) if isinstance(step, str) else step for step in place]
        return cls(steps, message, kind)


class Errors(Struct, forbid_unknown_fields=True):
    """Every refusal outside /v2."""

    detail: Annotated[list[ErrorDetail], about(f"At most {MAX_PROBLEMS} reasons.")]


class V2Error(Struct):
    """The only error shape that Open Inference Protocol clients understand."""

    error: Annotated[str, about("What is wrong, and how to put it right.")]


def documented(description: str, shape: str) -> dict[str, Any]:
    """A response in OpenAPI. `shape` is the name of its body's schema, such as Errors."""
    schema = {"$ref": f"#/components/schemas/{shape}"}
    return {"description": description, "content": {"application/json": {"schema": schema}}}


class Refusal(Exception):
    def __init__(self, status: int, errors: Iterable[ErrorDetail], headers: Headers = ()) -> None:
        self.status = status
        self.errors = list(islice(errors, MAX_PROBLEMS))
        self.headers = headers

    @classmethod
    def of(
        cls, status: int, kind: str, message: str, place: Place = ("body",), headers: Headers = ()
    ) -> Self:
        return cls(status, [ErrorDetail.at(place, kind, message)], headers)

    def reply(self, route_path: str) -> Reply:
        body: Errors | V2Error = Errors(self.errors)
        if route_path == "/v2" or route_path.startswith("/v2/"):
            body = V2Error("; ".join(map(_one_line, self.errors)))
        return Reply(to_json(body), [*JSON, *self.headers], self.status)


def _one_line(error: ErrorDetail) -> str:
    place = ".".join(map(str, error.loc[1:]))
    return f"{place}: {error.msg}" if place else error.msg


def refuse_problems(problems: Iterable[RecordProblem], indexed: bool) -> None:
    """Raises a 422 if there are problems. `indexed` adds the record's index to each location."""
    errors = []
    for problem in islice(problems, MAX_PROBLEMS):
        place: list[str | int] = ["body", problem.row] if indexed else ["body"]
        if problem.field is not None:
            place.append(problem.field)
        errors.append(ErrorDetail.at(place, problem.kind, problem.message))
    if errors:
        raise Refusal(422, errors)
