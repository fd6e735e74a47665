"""Decides who may reach the base. Every request and WebSocket passes here before any route sees it."""

import base64
import ipaddress
import logging
import re
import secrets
from contextlib import suppress
from typing import NamedTuple

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from neil.api.links import DOWNLOADS_PREFIX, GRAPHQL_ROUTE, HEALTH_ROUTE, SPARQL_ROUTE
from neil.ontology import InvalidInputError
from neil.ontology.studies import PARTICIPANT_PREFIX

MIN_TOKEN_LENGTH = 16
MAX_BODY_BYTES = 2 * 2**20
MAX_UPLOAD_BYTES = 64 * 2**20
MAKE_A_TOKEN = "export NEIL_TOKEN=$(openssl rand -hex 24)"

BROWSER_RULES = {
    # Over plain HTTP a browser sends no Sec-Fetch-Site, so this header has it refuse cross-site loads itself.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}

_HOST = re.compile(r"(?:\[(?P<bracketed>[0-9a-f:.]+)\]|(?P<plain>[a-z0-9.-]+))(?::[0-9]+)?")
# No segment starts with a dot or holds an escape, so nothing can resolve it to a path outside the prefix.
_STUDY_PATH = re.compile(rf"{PARTICIPANT_PREFIX}(?:[\w-][\w.-]*(?:/|$))+", re.ASCII)

log = logging.getLogger(__name__)


class Refusal(NamedTuple):
    status: int
    reason: str


class Guard:
    """Without a token, only this machine is served, and only under its loopback names. Other sites never are.

    A study's routes are open to anybody, because each checks its participant's link.
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = (token or "").encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        refusal = _other_site(request) or self._stranger(request)
        if refusal:
            log.warning("Refused: %s", refusal.reason)
        if scope["type"] == "websocket":
            return await (WebSocketClose() if refusal else self._app)(scope, receive, send)

        send = _with_browser_rules(send)
        if refusal:
            challenge = {"WWW-Authenticate": 'Basic realm="NEIL: the token is the password"'}
            reply = JSONResponse(
                {"detail": refusal.reason}, refusal.status, challenge if refusal.status == 401 else None
            )
            return await reply(scope, receive, send)
        return await self._app(scope, _with_size_limit(request, receive), send)

    def _stranger(self, request: HTTPConnection) -> Refusal | None:
        if request.scope["type"] == "http" and _STUDY_PATH.fullmatch(_route(request)):
            return None
        return self._no_token(request) if self._token else _not_local(request)

    def _no_token(self, request: HTTPConnection) -> Refusal | None:
        """Any host name will do here: a site that rebinds its own name to this server has no token."""
        if _route(request) == HEALTH_ROUTE or secrets.compare_digest(_token_of(request), self._token):
            return None
        return Refusal(401, "Send the server's token as `Authorization: Bearer TOKEN`, or as the password of any user.")


def check_token(token: str) -> None:
    if not re.fullmatch(rf"[!-~]{{{MIN_TOKEN_LENGTH},}}", token):
        raise InvalidInputError(
            f"A token needs at least {MIN_TOKEN_LENGTH} ASCII characters and no spaces. Try: {MAKE_A_TOKEN}"
        )


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return (getattr(address, "ipv4_mapped", None) or address).is_loopback
    return host == "localhost"


def _route(request: HTTPConnection) -> str:
    """The path below wherever the application is mounted."""
    return str(request.scope["path"]).removeprefix(request.scope.get("root_path", ""))


def _not_local(request: HTTPConnection) -> Refusal | None:
    # A site can point its own name at 127.0.0.1, but the browser then sends that name as the host.
    host = _HOST.fullmatch(request.headers.get("host", "").lower())
    if host is None or not is_loopback(host["bracketed"] or host["plain"]):
        return Refusal(403, "Without a token, this server answers only to localhost, 127.0.0.1 and [::1].")
    if request.client and not is_loopback(request.client.host):
        return Refusal(403, "Without a token, this server answers only its own machine.")
    return None


def _other_site(request: HTTPConnection) -> Refusal | None:
    """Browsers name the page behind each POST and WebSocket in Origin, and mark other loads in Sec-Fetch-Site."""
    headers = request.headers
    host = headers.get("host", "").lower()
    own_origin = headers.get("origin", f"http://{host}").lower() in (f"http://{host}", f"https://{host}")
    own_site = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    follows_a_link = (
        request.scope.get("method") == "GET"
        and headers.get("sec-fetch-dest") == "document"
        and not _runs_something(request)
    )
    if own_origin and (own_site or follows_a_link):
        return None
    return Refusal(403, "Pages of other sites may not use this server.")


def _runs_something(request: HTTPConnection) -> bool:
    """A link from another site may open a page, but may not start a query or an export."""
    route = _route(request)
    takes_queries = route.startswith((GRAPHQL_ROUTE, SPARQL_ROUTE)) or route.endswith(".jpg")
    return route.startswith(DOWNLOADS_PREFIX) or (takes_queries and bool(request.scope["query_string"]))


def _token_of(request: HTTPConnection) -> bytes:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":  # which is how a browser asks its user
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials.strip().encode() if scheme.lower() == "bearer" else b""


def _with_browser_rules(send: Send) -> Send:
    async def send_with_rules(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update(BROWSER_RULES)
            # Or a browser would guess, and mix the scripts of two versions after an upgrade.
            headers.setdefault("Cache-Control", "no-cache")
        await send(message)

    return send_with_rules


def _with_size_limit(request: HTTPConnection, receive: Receive) -> Receive:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    is_upload = _route(request) == GRAPHQL_ROUTE and media_type == "multipart/form-data"
    what, limit = ("An upload", MAX_UPLOAD_BYTES) if is_upload else ("A request's body", MAX_BODY_BYTES)
    too_large = HTTPException(413, f"{what} may be at most {limit // 2**20} MiB.")
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large
        message = await receive()
        received += len(message.get("body", b""))  # a chunked body declares no length
        if received > limit:
            raise too_large
        return message

    return receive_within_limit
