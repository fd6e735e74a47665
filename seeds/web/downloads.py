"""Downloads that are capped in size, time and redirects, and that an untrusted URL cannot aim at a private address."""

import re
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from importlib.metadata import version
from typing import IO, Any, NamedTuple

import httpx2

from neil.ontology import NeilError
from neil.seeds.web.addresses import is_public

MAX_REDIRECTS = 5
CONNECT_SECONDS, SILENCE_SECONDS = 10, 60
_HOST = re.compile(rb"[\w.:-]+")


class Caps(NamedTuple):
    size: int
    """Bytes, after any Content-Encoding is undone."""
    seconds: float
    """For the whole download, with its redirects."""


class Reply(NamedTuple):
    status: int
    """200, or 304 for a conditional request."""
    headers: Mapping[str, str]
    """Their names match in any letter case."""


class DownloadError(NeilError):
    """A download that failed, and that may work another time."""

    def __init__(self, message: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after
        """The seconds that the server asked for."""


class RefusedDownloadError(DownloadError):
    """A download that broke one of NEIL's rules, and would do so again."""


def download(
    url: str, into: IO[bytes], caps: Caps, *, trusted: str | None = None, headers: Mapping[str, str] | None = None
) -> Reply:
    """Write the body at `url` to a file, which holds a part of it if this raises.

    `trusted` is a URL that the user gave. Its scheme, host and port may be private, if the download starts there
    and for as long as it stays there. Every other address must be public.
    """
    place = host_of(url)
    try:
        with _time_limit(caps.seconds, place) as deadline:
            transport = _CheckedTransport(httpx2.URL(trusted) if trusted else None, deadline)
            with httpx2.Client(transport=transport, headers={"User-Agent": user_agent(), **(headers or {})}) as client:
                return _follow(client, client.build_request("GET", url), into, caps.size)
    except (httpx2.InvalidURL, UnicodeError) as error:
        raise RefusedDownloadError(f"Cannot download from {place}: {error}") from error
    except (httpx2.HTTPError, socket.gaierror) as error:
        raise DownloadError(f"Cannot download from {place}: {error}") from error


def host_of(url: str) -> str:
    """With its port, if it has one. Messages name this much, because the rest of a URL may hold a secret."""
    try:
        return _checked(httpx2.URL(url)).netloc.decode()
    except (httpx2.InvalidURL, UnicodeError) as error:
        raise RefusedDownloadError(f"That is not a valid URL: {error}") from error


def user_agent(contact: str = "") -> str:
    """In the form that Wikimedia asks for: the client, how to reach its operator, and the library."""
    operator = f" ({contact})" if contact else ""
    return f"NEIL-bot/{version('neil-kb')}{operator} httpx2/{httpx2.__version__}"


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds to wait. The header holds either them or a date."""
    value = headers.get("Retry-After", "")
    try:
        return float(value) if value.isdecimal() else max(0, parsedate_to_datetime(value).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def _follow(client: httpx2.Client, request: httpx2.Request, into: IO[bytes], size: int) -> Reply:
    """The client could follow redirects itself, but it would read their bodies whole."""
    for _ in range(MAX_REDIRECTS + 1):
        response = client.send(request, stream=True)
        try:
            if response.next_request is None:
                return _receive(response, into, size)
        finally:
            response.close()
        request = response.next_request
    raise RefusedDownloadError(f"{request.url.host} redirects more than {MAX_REDIRECTS} times.")


def _receive(response: httpx2.Response, into: IO[bytes], size: int) -> Reply:
    host, status = response.url.netloc.decode(), httpx2.codes
    if response.status_code not in (status.OK, status.NOT_MODIFIED):
        answer = f"{response.status_code} {status.get_reason_phrase(response.status_code)}".strip()
        raise DownloadError(f"{host} answered {answer}.", response.status_code, retry_after(response.headers))
    too_large = RefusedDownloadError(f"The file from {host} is larger than {size:,} bytes.")
    if int(response.headers.get("Content-Length", 0)) > size:
        raise too_large
    for chunk in response.iter_bytes():  # decompressed a megabyte at a time
        if (size := size - len(chunk)) < 0:
            raise too_large
        into.write(chunk)
    return Reply(response.status_code, response.headers)


def _checked(url: httpx2.URL) -> httpx2.URL:
    if url.scheme not in ("http", "https") or not _HOST.fullmatch(url.raw_host) or not 0 <= (url.port or 0) < 2**16:
        raise RefusedDownloadError("Only http and https URLs with a valid host and port can be downloaded.")
    return url


class _Deadline:
    """Cuts the connections when time is up. A timeout on each read would let a server drip bytes for ever."""

    def __init__(self, seconds: float, cleanup: ExitStack) -> None:
        self._end = time.monotonic() + seconds
        self._cleanup = cleanup

    @property
    def left(self) -> float:
        return max(0, self._end - time.monotonic())

    def trace(self, event: str, details: Mapping[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            # A duplicate, because TLS takes the original over.
            connection = self._cleanup.enter_context(details["return_value"].get_extra_info("socket").dup())
            timer = threading.Timer(self.left, self._cut, [connection])
            self._cleanup.callback(timer.cancel)
            timer.start()

    @staticmethod
    def _cut(connection: socket.socket) -> None:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def _time_limit(seconds: float, place: str) -> Iterator[_Deadline]:
    with ExitStack() as cleanup:
        deadline = _Deadline(seconds, cleanup)
        try:
            yield deadline
        except httpx2.HTTPError:
            if deadline.left:
                raise
        if not deadline.left:  # even with no error: a body of unstated length just seems to end when it is cut
            raise DownloadError(f"The download from {place} took more than {seconds:g} seconds.")


class _CheckedTransport(httpx2.HTTPTransport):
    """Looks a host up once, and connects to the very address that it checked, so a second lookup cannot rebind it."""

    def __init__(self, trusted: httpx2.URL | None, deadline: _Deadline) -> None:
        # Connections are pooled by address, and one must not serve a host whose certificate it has not checked.
        super().__init__(_certificates(), limits=httpx2.Limits(max_keepalive_connections=0))
        self._trusted = _origin(trusted) if trusted else None
        self._deadline = deadline

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        url = _checked(request.url)
        if _origin(url) != self._trusted:
            self._trusted = None
        host = url.raw_host.decode()
        addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
        if not self._trusted and not all(map(is_public, addresses)):
            raise RefusedDownloadError(f"{url.netloc.decode()} is a private address, so NEIL does not connect to it.")
        for address in addresses[:-1]:
            with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                return self._send(request, host, address)
        return self._send(request, host, addresses[-1])

    def _send(self, request: httpx2.Request, host: str, address: str) -> httpx2.Response:
        timeout = httpx2.Timeout(SILENCE_SECONDS, connect=min(CONNECT_SECONDS, self._deadline.left))
        extensions = {"sni_hostname": host, "timeout": timeout.as_dict(), "trace": self._deadline.trace}
        pinned = httpx2.Request("GET", request.url.copy_with(host=address), headers=request.headers)
        pinned.extensions = extensions
        return super().handle_request(pinned)


def _origin(url: httpx2.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


_certificates = cache(httpx2.create_ssl_context)
