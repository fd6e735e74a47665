"""The web application: the pages, GraphQL, SPARQL and pictures of one base, behind the guard."""

import asyncio
import ctypes
import platform
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import uvicorn
from fastapi import APIRouter, FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from neil import KnowledgeBase
from neil.api import pages, participants, sparql, study_pictures
from neil.api.graphql import Service
from neil.api.graphql.endpoint import Endpoint
from neil.api.guard import MAKE_A_TOKEN, MAX_BODY_BYTES, Guard, check_token, is_loopback
from neil.api.links import GRAPHQL_ROUTE, HEALTH_ROUTE, PICTURE_ROUTE
from neil.api.logs import RequestLog
from neil.api.refusals import http_status, public_message
from neil.browsing import PICTURE_SIZE
from neil.learning.jobs import Jobs
from neil.ontology import Box, InvalidInputError, NeilError

PICTURES_AT_ONCE = 4
"""A decoded photo can take hundreds of megabytes."""
KEEP_ALIVE_SECONDS = 75
"""Longer than clients and proxies keep an idle connection, so that none is closed just as a request comes in on it."""


def create_app(kb: KnowledgeBase, *, token: str | None = None, jobs: Jobs | None = None) -> FastAPI:
    """An ASGI application. Without a token it answers only its own machine, wherever it is made to listen."""
    if token is not None:
        check_token(token)
    kb.create()
    service = Service(kb, jobs)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        service.jobs.stop()
        await asyncio.to_thread(service.jobs.wait)

    # FastAPI's documentation pages would load scripts from other hosts.
    app = FastAPI(title="NEIL", lifespan=lifespan, openapi_url=None)
    app.add_middleware(Guard, token=token)
    app.add_middleware(RequestLog)
    app.include_router(Endpoint(service, GRAPHQL_ROUTE))
    app.include_router(sparql.router(kb))
    app.include_router(_pictures(kb))
    app.include_router(study_pictures.router(kb))
    app.include_router(participants.router(kb))
    app.include_router(pages.router(kb))
    app.mount("/static", StaticFiles(packages=[("neil.api", "static")]))

    @app.exception_handler(NeilError)
    def refuse(request: Request, error: NeilError) -> Response:
        return JSONResponse({"detail": public_message(error, kb.folder)}, http_status(error))

    @app.exception_handler(ClientDisconnect)
    def cut_off(request: Request, error: ClientDisconnect) -> Response:
        """No fault of the server's, so the log gets a line and no traceback."""
        return Response(status_code=400)

    @app.get(HEALTH_ROUTE)
    def health() -> dict[str, str]:
        kb.browse.revision()  # fails if the base cannot be read
        return {"status": "ok"}

    return app


def serve(kb: KnowledgeBase, host: str, port: int, token: str | None, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` gets the URL once connections are accepted."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if token is None and not is_loopback(str(address[0])):
            raise InvalidInputError(
                f"Serving on {host} needs a token, because others can reach it. Try: {MAKE_A_TOKEN}"
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise InvalidInputError(f"Cannot listen on {host}, port {port}: {error}") from error
    _share_one_heap()
    with listener:
        # At "info", uvicorn would log each URL, with whatever a client has put in it.
        config = uvicorn.Config(
            create_app(kb, token=token),
            log_level="warning",
            ws_max_size=MAX_BODY_BYTES,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=5,
        )
        host, port = listener.getsockname()[:2]
        announce(f"http://[{host}]:{port}" if family == socket.AF_INET6 else f"http://{host}:{port}")
        uvicorn.Server(config).run([listener])


def _share_one_heap() -> None:
    """glibc gives each thread a heap, and each keeps what its largest request took. A busy server would swell."""
    if platform.libc_ver()[0] == "glibc":
        m_arena_max = -8
        ctypes.CDLL(None).mallopt(m_arena_max, 1)


def _pictures(kb: KnowledgeBase) -> APIRouter:
    router = APIRouter()
    turn = asyncio.Semaphore(PICTURES_AT_ONCE)

    @router.get(PICTURE_ROUTE)
    async def picture(digest: str, box: str | None = None, size: int = PICTURE_SIZE) -> Response:
        try:
            region = None if box is None else Box.parse(box)
        except (TypeError, ValueError):
            raise HTTPException(400, "A box is four numbers: x,y,width,height.") from None
        async with turn:
            jpeg = await asyncio.to_thread(kb.browse.picture, digest, region, size)
        return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=86400"})

    return router
