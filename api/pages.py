"""The web app and its downloads."""

import asyncio
import os
from collections.abc import Iterator
from importlib.resources import files
from typing import BinaryIO

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, StreamingResponse

from neil import KnowledgeBase
from neil.api.links import DOWNLOADS_PREFIX

ADDRESSES = (
    *("/", "/search", "/concepts", "/concepts/{id:int}", "/facts", "/facts/{id:int}", "/photos", "/photos/{id:int}"),
    *("/label", "/graph", "/review", "/vocabulary", "/studies", "/studies/{name:path}", "/queries"),
)
"""Each gets the same document, and static/app/main.js chooses the page."""
CHUNK_BYTES = 2**20


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter()
    document = files("neil.api").joinpath("static/app/index.html").read_bytes()
    one_export = asyncio.Lock()  # an export can be as large as all the photos

    async def app() -> HTMLResponse:
        return HTMLResponse(document)

    for address in ADDRESSES:
        routes.get(address)(app)

    @routes.get(DOWNLOADS_PREFIX + "{name}")
    async def download(name: str, instances: bool = True) -> StreamingResponse:
        async with one_export:
            file, media_type = await asyncio.to_thread(kb.download, name, instances=instances)
        headers = {
            "Content-Disposition": f'attachment; filename="{name}"',
            "Content-Length": str(os.fstat(file.fileno()).st_size),
            "Cache-Control": "no-store",
        }
        return StreamingResponse(_chunks(file), media_type=media_type, headers=headers)

    return routes


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
