"""The settings of image search: the operator's contact, the services and the photo limit."""

import os
import re
from dataclasses import dataclass
from typing import Self

import httpx2

from neil.ontology import InvalidInputError
from neil.seeds.web.commons import Commons
from neil.seeds.web.openverse import Openverse
from neil.seeds.web.searches import Service

PHOTOS_A_RUN = 400
_SERVICES = (
    (Commons, "NEIL_COMMONS_URL", "https://commons.wikimedia.org"),
    (Openverse, "NEIL_OPENVERSE_URL", "https://api.openverse.org"),
)


@dataclass(frozen=True, slots=True)
class WebSettings:
    contact: str
    services: tuple[Service, ...]
    photos: int
    """The most that one run downloads."""

    @classmethod
    def choose(cls, contact: str | None, photos: int | None) -> Self:
        """From the arguments and the environment."""
        if photos is not None and photos < 1:
            raise InvalidInputError("The number of photos to fetch must be at least 1.")
        urls = [(service, _base_url(variable, default)) for service, variable, default in _SERVICES]
        services = tuple(service(url) for service, url in urls if url)
        if not services:
            raise InvalidInputError("NEIL_COMMONS_URL and NEIL_OPENVERSE_URL are both off, so nothing can be searched.")
        return cls(_contact(contact or os.environ.get("NEIL_CONTACT", "")), services, photos or PHOTOS_A_RUN)


def _contact(contact: str) -> str:
    contact = contact.strip()
    if not contact:
        raise InvalidInputError(
            "Wikimedia requires a way to reach whoever runs a program that searches it. "
            "Give your email address or the URL of a page of yours, with --contact or in NEIL_CONTACT."
        )
    fits_a_header = contact.isascii() and contact.isprintable() and len(contact) <= 200
    if not (fits_a_header and re.search(r"\S@\S+\.\S|https?://\S", contact)):
        raise InvalidInputError(
            f"The contact {contact[:200]!r} must hold an email address or an http(s) URL, "
            "in at most 200 ASCII characters."
        )
    return re.sub(r"([()\\])", r"\\\1", contact)  # it stands between brackets


def _base_url(variable: str, default: str) -> str | None:
    value = os.environ.get(variable, default).strip()
    if value.lower() in ("off", ""):
        return None
    try:
        url = httpx2.URL(value)
    except httpx2.InvalidURL as error:
        raise InvalidInputError(f"{variable} is not a URL: {error}") from error
    if url.scheme not in ("http", "https") or not url.host or url.query or url.fragment:
        raise InvalidInputError(f'{variable} must be "off" or a base URL such as {default}.')
    return value.rstrip("/")
