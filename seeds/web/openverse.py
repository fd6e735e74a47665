"""Openverse, as an anonymous client."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from pydantic import BaseModel

from neil.ontology.credits import Credit
from neil.seeds.web.searches import PAGE_SIZE, Cursor, Found, Page, link, plain, usable

_NOT_CC_LICENCES = {"cc0": "CC0", "pdm": "Public Domain Mark"}


class Openverse:
    name = "Openverse"
    seconds_between_searches = 3.1  # under 20 a minute
    hosts_its_photos = False

    def __init__(self, base_url: str) -> None:
        self.base_url = base_url

    def url(self, words: str, cursor: Cursor) -> str:
        parameters: Cursor = {
            "q": words,
            "page": 1,
            "page_size": PAGE_SIZE,
            # The terms that Commons asks of its files too, so that no photo restricts a dataset's use.
            "license_type": "commercial,modification",
            # Commons is searched directly, and Openverse would link to its full-size originals.
            "excluded_source": "wikimedia",
        }
        return f"{self.base_url}/v1/images/?{urlencode(parameters | cursor)}"

    def read(self, body: bytes, headers: Mapping[str, str]) -> Page:
        reply = _Reply.model_validate_json(body)
        # The count of pages is already cut to the depth that a client may reach.
        return Page(
            usable(reply.results, self._found), {"page": reply.page + 1} if reply.page < reply.page_count else None
        )

    def _found(self, result: Any) -> Found | None:
        image = _Image.model_validate(result)
        if image.mature or not image.license:
            return None
        licence = _NOT_CC_LICENCES.get(image.license, f"CC {image.license.upper()}")
        credit = Credit(
            licence=plain(f"{licence} {image.license_version or ''}"),
            licence_url=link(image.license_url),
            author=plain(image.creator),
            title=plain(image.title),
            page=link(image.foreign_landing_url),
            service=self.name,
        )
        return Found(image.url, credit)


class _Image(BaseModel):
    url: str
    foreign_landing_url: str
    license: str
    license_version: str | None = None
    license_url: str | None = None
    creator: str | None = None
    title: str | None = None
    mature: bool = False


class _Reply(BaseModel):
    page: int
    page_count: int
    results: list[Any]
