"""The client's HTTP layer: URL checks, proxies and retries."""

import ipaddress
import os
import time
import urllib.request
from collections.abc import Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from numbers import Real
from typing import Any

import httpx

from lifebelt.model.errors import LifebeltError, OptionError

_TRANSIENT_STATUSES = (429, 502, 503, 504)
_TRANSIENT_ERRORS = (httpx.NetworkError, httpx.ConnectTimeout, httpx.RemoteProtocolError)
_FIRST_WAIT, _LONGEST_WAIT = 0.1, 30.0  # seconds between two tries
_LONGEST_TIMEOUT = 1e9  # seconds; a socket refuses much more


class ServiceError(LifebeltError):
    """The service refused a request, or could not be reached.

    `status` is the HTTP status, or None when there was no answer. `detail` is the service's list
    of errors; an index in a `loc` counts from the start of the records that were passed in.
    """

    def __init__(
        self, message: str, status: int | None = None, detail: Sequence[dict[str, Any]] = ()
    ) -> None:
        super().__init__(message)
        self.status = status
        self.detail = list(detail)


def connect(url: str, key: str, timeout: float) -> httpx.Client:
    address = _read_url(url)
    headers = {"content-type": "application/json"}
    if key:
        if not key.isascii() or not key.isprintable():
            raise ServiceError("The API key must be printable ASCII.")
        if address.userinfo:
            raise ServiceError(
                "The URL's user and password would replace the API key, since both are sent as "
                "Authorization. Take them out of the URL, or give no key."
            )
        headers["authorization"] = f"Bearer {key}"
    limits, transport = _read_timeout(timeout), _transport(address)
    return httpx.Client(base_url=address, headers=headers, timeout=limits, transport=transport)


def send(http: httpx.Client, request: httpx.Request, retries: float) -> httpx.Response:
    """Sends a request, retrying temporary failures with backoff. Returns the last response.

    Its tries share one id, and the later ones are marked, so that the prediction log counts one.
    """
    # Not httpx-retries: it takes as many lines to set up, and imports asyncio at start-up.
    request.headers["x-request-id"] = os.urandom(12).hex()
    attempt = 0
    while True:
        is_last = attempt >= retries
        wait = _FIRST_WAIT * 2**attempt
        try:
            response = http.send(request)
        except httpx.RequestError as error:
            if is_last or not isinstance(error, _TRANSIENT_ERRORS):
                place = http.base_url.copy_with(userinfo=b"")
                raise ServiceError(f"No answer from {place}: {error}") from error
        else:
            if is_last or response.status_code not in _TRANSIENT_STATUSES:
                return response
            wait = max(wait, _asked_wait(response.headers))
        time.sleep(min(wait, _LONGEST_WAIT))
        request.headers["x-retry"] = "true"
        attempt += 1


def read_retries(retries: Any) -> float:
    with suppress(OverflowError):
        if isinstance(retries, Real) and float(retries) >= 0:
            return float(retries)
    raise OptionError("retries", "must be a number from 0")


def _read_timeout(timeout: Any) -> httpx.Timeout:
    with suppress(TypeError, ValueError, LookupError):
        limits = httpx.Timeout(timeout)
        seconds = [each for each in limits.as_dict().values() if each is not None]
        if all(isinstance(each, Real) and 0 <= each <= _LONGEST_TIMEOUT for each in seconds):
            return limits
    raise OptionError("timeout", "must be a number of seconds from 0, or None")


def _read_url(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
    except (httpx.InvalidURL, TypeError, UnicodeError):
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        without_password = str(url).rpartition("@")[2]
        raise ServiceError(f"{without_password!r} is not a URL such as http://127.0.0.1:8000.")
    if address.query:
        raise ServiceError("The service's URL must have no query. Take out all from the '?' on.")
    return address


def _transport(address: httpx.URL) -> httpx.HTTPTransport:
    """Uses only the proxy for `address`. httpx fails on any bad proxy variable, even unused."""
    proxies = urllib.request.getproxies()
    scheme = address.scheme if address.scheme in proxies else "all"
    proxy = proxies.get(scheme)
    if not proxy or _is_this_machine(address.host):
        return httpx.HTTPTransport()
    if urllib.request.proxy_bypass(address.netloc.decode()):
        return httpx.HTTPTransport()
    try:
        return httpx.HTTPTransport(proxy=proxy if "://" in proxy else f"http://{proxy}")
    except (httpx.InvalidURL, ValueError, ImportError) as error:
        raise ServiceError(
            f"Cannot use the proxy in {scheme.upper()}_PROXY. Set it to a URL such as "
            f"http://proxy:3128 (SOCKS needs socksio), or add {address.host} to NO_PROXY."
        ) from error


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _asked_wait(headers: Mapping[str, str]) -> float:
    """The seconds to wait according to Retry-After, which holds either seconds or a date."""
    after = headers.get("retry-after", "")
    try:
        if after.isdecimal():
            return float(after)
        return parsedate_to_datetime(after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0.0
