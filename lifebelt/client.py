"""A client for a running Lifebelt service."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, Self, Unpack, overload

import httpx

from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.python_records import Asked, Record, Records, Several, is_one_record, plain_records
from lifebelt.transport import ServiceError as ServiceError
from lifebelt.transport import connect, read_retries, send

_Json = dict[str, Any]


class Client:
    """Calls a running service. `api_key` defaults to LIFEBELT_API_KEY.

    Connection errors, 429, 502, 503 and 504 are retried `retries` times: for 25 s by default.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        api_key: str | None = None,
        timeout: float = 60.0,
        retries: int = 8,
    ) -> None:
        # Checked by hand, since importing pydantic would slow the client's start-up.
        if not isinstance(api_key, str | None):
            raise OptionError("api_key", f"must be text, or None; got {type(api_key).__name__}")
        key = (api_key or os.environ.get("LIFEBELT_API_KEY", "")).strip()
        self._retries = read_retries(retries)
        self._http = connect(url, key, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def model(self) -> _Json:
        """What GET /model says: the features, metrics and limits."""
        description: _Json = self._request("GET", "model")
        return description

    @overload
    def predict(self, records: Record, *, what_if: bool = ..., **asked: Unpack[Asked]) -> _Json: ...

    @overload
    def predict(
        self, records: Records, *, what_if: bool = ..., **asked: Unpack[Asked]
    ) -> list[_Json]: ...

    def predict(
        self,
        records: Any,
        *,
        explain: Several = "trees",
        threshold: float | None = None,
        vary: Several = (),
        what_if: bool = False,
    ) -> Any:
        """One answer for a record; a list of answers, in order, for a list or a DataFrame."""
        kinds = _texts("explain", explain) or ["none"]
        query = {"explain": kinds, "vary": _texts("vary", vary)}
        if what_if is not False:
            query["what_if"] = _texts("what_if", [what_if])
        if threshold is not None:
            query["threshold"] = _texts("threshold", [threshold])
        model = cache(self.model)  # one record needs it only if it holds a float32
        if is_one_record(records):
            return self._request("POST", "predict", next(_encode([records], model)), query)
        encoded = _encode(records, model)
        answers: list[_Json] = []
        for part in _split(encoded, query, model()):
            answers += self._predict_part(part, query, len(answers))
        return answers

    def _predict_part(self, part: list[bytes], query: _Json, first: int) -> list[_Json]:
        try:
            answers: list[_Json] = self._request(
                "POST", "predict", b"[%s]" % b",".join(part), query, first
            )
        except ServiceError as error:
            # A proxy's limit, or the size of the answer, may be tighter than /model says.
            half = len(part) // 2
            if error.status != 413 or not half:
                raise
            answers = self._predict_part(part[:half], query, first)
            answers += self._predict_part(part[half:], query, first + half)
        return answers

    def _request(
        self, method: str, path: str, body: bytes = b"", query: _Json | None = None, first: int = 0
    ) -> Any:
        request = self._http.build_request(method, path, content=body, params=query)
        return _read(send(self._http, request, self._retries), first)


def _texts(option: str, given: Any) -> list[str]:
    """An option's values as the query holds them. The service checks them."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [] if given is None else [given]
    try:
        return [str(each).encode(errors="backslashreplace").decode() for each in given]
    except TypeError:  # an array of no dimensions claims to be iterable
        raise OptionError(option, "must be a name or a list of names") from None


def _encode(records: Records, model: Callable[[], _Json]) -> Iterator[bytes]:
    for record in plain_records(records, lambda: model()["exact_float32"]):
        try:
            yield json.dumps(record, separators=(",", ":"), default=str).encode()
        except (TypeError, ValueError) as error:
            raise LifebeltError(f"A record cannot be sent as JSON: {error}.") from error


def _split(records: Iterable[bytes], query: _Json, model: _Json) -> Iterator[list[bytes]]:
    limits, kinds = model["limits"], query["explain"]
    most = limits["max_records"]
    for kind in kinds:
        most = min(most, limits.get(f"max_records_{kind}", most))
    if "trees" in kinds or "paths" in kinds:
        most = min(most, limits["max_contributions"] // model["trees"])
    if "max_values" in limits:
        features = len(model["features"])
        varied = (len(set(query["vary"])) or features) if "changes" in kinds else 1
        most = min(most, limits["max_values"] // (features * varied))
    part: list[bytes] = []
    size = 1
    for record in records:
        if part and (len(part) >= most or size + len(record) + 1 > limits["max_body_bytes"]):
            yield part
            part, size = [], 1
        part.append(record)
        size += len(record) + 1
    if part:
        yield part


def _read(response: httpx.Response, first: int) -> Any:
    status = response.status_code
    if response.next_request:
        # Following a redirect would send the records and the key to a URL the caller never chose.
        target = response.next_request.url.copy_with(userinfo=b"")
        raise ServiceError(
            f"HTTP {status}: redirected to {target}. Use that service's URL.", status
        )
    try:
        body = response.json()
        if response.is_success:
            return body
        detail = [
            {**error, "loc": [step + first if type(step) is int else step for step in error["loc"]]}
            for error in body["detail"]
        ]
        reasons = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in detail)
    except (ValueError, LookupError, TypeError):
        message = f"HTTP {status}, but not from a Lifebelt service: {response.text[:100]!r}"
        raise ServiceError(message, status) from None
    raise ServiceError(f"HTTP {status}: {reasons}", status, detail)
