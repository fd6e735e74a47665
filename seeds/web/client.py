"""Rate-limited searches and downloads: one request at a time, spaced out, and only when the host allows."""

import io
from collections import Counter
from collections.abc import Callable, Mapping
from http import HTTPStatus
from time import gmtime, sleep, strftime
from time import time as now
from typing import Protocol, TypeVar

from neil.seeds.web.downloads import Caps, DownloadError, RefusedDownloadError, download, host_of, user_agent
from neil.seeds.web.searches import Cursor, Found, Page, Service

PAGE_CAPS, PHOTO_CAPS = Caps(4_000_000, 60), Caps(20_000_000, 60)
SECONDS_BETWEEN_PHOTOS = 0.4
"""From one host."""
FIRST_RETRY_SECONDS = 5.0
"""If the host names no time. MediaWiki asks for five seconds at least."""
LONGEST_WAIT, LONGEST_PAUSE = 60, 7 * 24 * 3600
"""Seconds. A host that asks for more than the first is left to a later run."""
TRIES = 3
"""The failures in a row after which a host is left to a later run."""

T = TypeVar("T")


class Pauses(Protocol):
    """Each host's Retry-After time, in seconds since 1970. It persists between runs."""

    def paused_until(self, host: str) -> float: ...

    def pause(self, host: str, until: float) -> None: ...


class Client:
    """For one run. `waiting` is called every second of a wait, and may raise to end it."""

    def __init__(self, contact: str, pauses: Pauses, waiting: Callable[[], None]) -> None:
        self._contact, self._pauses, self._waiting = contact, pauses, waiting
        self._ready: dict[str, float] = {}
        self._failures: Counter[str] = Counter()

    def search(self, service: Service, words: str, cursor: Cursor) -> Page:
        def read(body: bytes, headers: Mapping[str, str]) -> Page:
            try:
                return service.read(body, headers)
            except ValueError as error:
                raise DownloadError(f"{host_of(service.base_url)} sent no search results.", HTTPStatus.OK) from error

        url = service.url(words, cursor)
        return self._get(url, service, PAGE_CAPS, service.seconds_between_searches, read, _is_transient)

    def photo(self, service: Service, found: Found) -> bytes:
        """There are other photos to take, so a host is asked again only if it reported being busy."""
        return self._get(found.url, service, PHOTO_CAPS, SECONDS_BETWEEN_PHOTOS, lambda body, _: body, _is_busy)

    def _get(
        self,
        url: str,
        service: Service,
        caps: Caps,
        spacing: float,
        read: Callable[[bytes, Mapping[str, str]], T],
        worth_retrying: Callable[[DownloadError], bool],
    ) -> T:
        host = host_of(url)
        # Third parties have no need of the operator's address.
        contact = self._contact if service.hosts_its_photos or host == host_of(service.base_url) else ""
        while True:
            self._wait_for(host)
            body, wait = io.BytesIO(), spacing
            try:
                reply = download(url, body, caps, trusted=service.base_url, headers={"User-Agent": user_agent(contact)})
                result = read(body.getvalue(), reply.headers)
            except DownloadError as error:
                if error.retry_after:
                    self._pauses.pause(host, now() + min(error.retry_after, LONGEST_PAUSE))
                self._failures[host] += _is_transient(error)
                if not worth_retrying(error) or self._failures[host] >= TRIES:
                    raise
                wait = max(wait, 0 if error.retry_after else FIRST_RETRY_SECONDS * self._failures[host])
            else:
                self._failures[host] = 0
                return result
            finally:
                self._ready[host] = now() + wait

    def _wait_for(self, host: str) -> None:
        if self._failures[host] >= TRIES:
            raise DownloadError(f"{host} keeps failing.")
        until = max(self._ready.get(host, 0), self._pauses.paused_until(host))
        if until - now() > LONGEST_WAIT:
            when = strftime("%Y-%m-%d %H:%M UTC", gmtime(until))
            raise DownloadError(f"{host} has asked for no requests until {when}.")
        while (left := until - now()) > 0:
            self._waiting()
            sleep(min(left, 1))


def is_final(error: DownloadError) -> bool:
    """Whether there is no point in asking for this photo in a later run."""
    return isinstance(error, RefusedDownloadError) or error.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)


def _is_busy(error: DownloadError) -> bool:
    return error.status == HTTPStatus.TOO_MANY_REQUESTS or (_is_transient(error) and error.retry_after is not None)


def _is_transient(error: DownloadError) -> bool:
    status = error.status or HTTPStatus.SERVICE_UNAVAILABLE
    return not is_final(error) and (
        status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR
    )
