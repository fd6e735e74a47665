"""The pages and routes that a participant's link opens.

The guard lets anybody reach `PARTICIPANT_PREFIX`, so each route there checks the link for itself.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from importlib.resources import files
from typing import Literal, TypeVar

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from pydantic import BaseModel, Field, ValidationError

from neil import KnowledgeBase
from neil.ontology import NeilError, NotFoundError
from neil.ontology.studies import PARTICIPANT_PREFIX
from neil.studies.sessions import ClosedError, Session

MAX_ANSWER_BYTES = 1024
REQUESTS_A_SECOND, REQUESTS_AT_ONCE = 30, 600
"""For each link. A trial takes two requests, and the page shows at most seven trials a second."""
WORKERS = 8

_PRIVATE = {"Cache-Control": "no-store"}
_MEDIA_TYPES = {"study.css": "text/css", "study.js": "text/javascript"}

T = TypeVar("T")
log = logging.getLogger(__name__)


class _Answer(BaseModel, strict=True):
    stimulus: str
    yes: bool
    milliseconds: int = Field(ge=0)


class _Allowance:
    """A token bucket for each link."""

    def __init__(self) -> None:
        self._full_at: dict[str, float] = {}

    def check(self, link: str) -> None:
        if self._full_at.get(link, 0) - time.monotonic() > REQUESTS_AT_ONCE / REQUESTS_A_SECOND:
            raise HTTPException(429, "This link has sent too many requests.", {"Retry-After": "1"})

    def spend(self, link: str) -> None:
        self._full_at[link] = max(self._full_at.get(link, 0), time.monotonic()) + 1 / REQUESTS_A_SECOND


def router(kb: KnowledgeBase) -> APIRouter:
    routes, allowance = APIRouter(prefix=PARTICIPANT_PREFIX.rstrip("/")), _Allowance()
    assets = files("neil.api").joinpath("static", "study")
    # Participants have threads of their own, so that no number of them can keep the owner waiting.
    workers = ThreadPoolExecutor(WORKERS, thread_name_prefix="participant")

    async def with_session(link: str, act: Callable[[Session], T]) -> T:
        allowance.check(link)
        try:
            session = await asyncio.wrap_future(workers.submit(kb.imagine.session, link))
            allowance.check(link)
            allowance.spend(link)  # after the link is checked, so that made-up links take no memory
            return await asyncio.wrap_future(workers.submit(act, session))
        except (NotFoundError, ClosedError) as error:
            raise HTTPException(404 if isinstance(error, NotFoundError) else 403, str(error)) from None
        except NeilError as error:  # its message is for the owner, and may name a path
            log.warning("A participant could not be served: %s", error)
            raise HTTPException(503, "The study cannot be reached just now.") from None

    @routes.get("/assets/{name}")
    def asset(name: Literal["study.css", "study.js"]) -> Response:
        return Response(assets.joinpath(name).read_bytes(), media_type=_MEDIA_TYPES[name])

    @routes.get("/{link}")
    def without_slash(link: str) -> Response:
        """Relative, so that it holds behind a proxy."""
        return RedirectResponse(f"./{link}/")

    @routes.get("/{link}/")
    async def page(link: str) -> Response:
        """The same for every link. Its script asks for the state, and shows a refusal in words."""
        status = 200
        try:
            await with_session(link, lambda session: None)
        except HTTPException as refusal:
            status = refusal.status_code
        return HTMLResponse(assets.joinpath("index.html").read_bytes(), status, _PRIVATE)

    @routes.get("/{link}/state")
    async def state(link: str) -> Response:
        return JSONResponse(asdict(await with_session(link, Session.state)), headers=_PRIVATE)

    @routes.post("/{link}/consent")
    async def consent(link: str) -> Response:
        return JSONResponse(asdict(await with_session(link, Session.consent)))

    @routes.get("/{link}/stimuli/{stimulus}.jpg")
    async def picture(link: str, stimulus: str) -> Response:
        jpeg = await with_session(link, lambda session: session.stimulus(stimulus))
        return Response(jpeg, media_type="image/jpeg", headers=_PRIVATE)

    @routes.post("/{link}/answers")
    async def answer(link: str, request: Request) -> dict[str, bool]:
        given = await _read_answer(request)
        await with_session(link, lambda session: session.answer(given.stimulus, given.yes, given.milliseconds))
        return {"saved": True}

    @routes.post("/{link}/withdrawal")
    async def withdrawal(link: str) -> dict[str, bool]:
        await with_session(link, Session.withdraw)
        return {"withdrawn": True}

    return routes


async def _read_answer(request: Request) -> _Answer:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_ANSWER_BYTES:
            raise HTTPException(413, f"An answer may be at most {MAX_ANSWER_BYTES} bytes.")
    try:
        return _Answer.model_validate_json(body)
    except ValidationError:
        raise HTTPException(400, 'An answer is JSON: {"stimulus": NAME, "yes": true, "milliseconds": 850}.') from None
