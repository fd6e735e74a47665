"""Wikimedia Commons, through MediaWiki's Action API."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from bs4 import BeautifulSoup
from pydantic import BaseModel, Field

from neil.ontology.credits import Credit
from neil.seeds.web.downloads import DownloadError, retry_after
from neil.seeds.web.searches import PAGE_SIZE, Cursor, Found, Page, link, plain, usable

THUMBNAIL_WIDTH = 960
"""One of the widths that Wikimedia keeps ready."""
_TRANSIENT_ERRORS = ("maxlag", "ratelimited", "cirrussearch-too-busy", "cirrussearch-backend", "internal_api_error")
_MAX_HTML = 20_000


class Commons:
    name = "Wikimedia Commons"
    seconds_between_searches = 1.0
    hosts_its_photos = True

    def __init__(self, base_url: str) -> None:
        self.base_url = base_url

    def url(self, words: str, cursor: Cursor) -> str:
        parameters: Cursor = {
            "action": "query",
            "format": "json",
            "formatversion": 2,
            "maxlag": 5,
            "generator": "search",
            "gsrsearch": f"filetype:bitmap {words}",
            "gsrnamespace": 6,
            "gsrlimit": PAGE_SIZE,
            "prop": "imageinfo",
            "iiprop": "url|extmetadata",
            "iiurlwidth": THUMBNAIL_WIDTH,
            "iiextmetadatafilter": "LicenseShortName|LicenseUrl|Artist|Attribution|NonFree",
        }
        return f"{self.base_url}/w/api.php?{urlencode(parameters | cursor)}"

    def read(self, body: bytes, headers: Mapping[str, str]) -> Page:
        reply = _Reply.model_validate_json(body)
        if error := reply.error:  # it comes with status 200
            status = HTTPStatus.SERVICE_UNAVAILABLE if error.code.startswith(_TRANSIENT_ERRORS) else HTTPStatus.OK
            raise DownloadError(f"{plain(error.info)} ({plain(error.code)})", status, retry_after(headers))
        if reply.batchcomplete is None and reply.next is None and reply.query is None:
            raise ValueError("neither results nor an error")
        files = sorted(reply.query.pages, key=lambda file: file.index) if reply.query else []
        return Page(usable(files, self._found), reply.next)

    def _found(self, file: "_File") -> Found | None:
        if not file.imageinfo:
            return None
        info = _ImageInfo.model_validate(file.imageinfo[0])
        if info.text("NonFree").lower() in ("true", "1"):
            return None
        credit = Credit(
            licence=info.text("LicenseShortName"),
            licence_url=link(info.html("LicenseUrl")),
            author=info.text("Attribution") or info.text("Artist"),
            title=plain(file.title.removeprefix("File:")),
            page=link(info.descriptionurl),
            service=self.name,
        )
        return Found(info.thumburl, credit)


class _ImageInfo(BaseModel):
    thumburl: str
    descriptionurl: str
    extmetadata: dict[str, dict[str, Any]]

    def html(self, field: str) -> str:
        return str(self.extmetadata.get(field, {}).get("value") or "")[:_MAX_HTML]

    def text(self, field: str) -> str:
        """What a reader of the file's page sees."""
        fragment = BeautifulSoup(f"<div>{self.html(field)}</div>", "html.parser")
        for hidden in fragment.select('[style*="display:none"], [style*="display: none"]'):
            hidden.extract()
        for block in fragment.select("br, p, div, li, td, th, dd"):
            block.insert_before(" ")
        return plain(fragment.get_text())


class _File(BaseModel):
    title: str = ""
    index: int = 0
    """Its rank. The list itself comes in no useful order."""
    imageinfo: list[Any] = []


class _Query(BaseModel):
    pages: list[_File] = []


class _Error(BaseModel):
    code: str
    info: str = ""


class _Reply(BaseModel):
    error: _Error | None = None
    query: _Query | None = None
    """Missing if nothing was found."""
    batchcomplete: bool | None = None
    next: Cursor | None = Field(None, alias="continue")
