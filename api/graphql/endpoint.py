"""GraphQL over HTTP and WebSockets, with GraphiQL for browsers."""

from importlib.resources import files
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse
from strawberry.fastapi import GraphQLRouter
from strawberry.http import GraphQLRequestData

from neil.api.graphql.service import Service


class Endpoint(GraphQLRouter[None, None]):
    def __init__(self, service: Service, path: str) -> None:
        # Any site can make a browser post a multipart form, so uploads rely on the guard's Origin check.
        super().__init__(service, path, multipart_uploads_enabled=True, max_subscriptions_per_connection=20)

    async def render_graphql_ide(self, request: Request) -> HTMLResponse:
        """Strawberry's own page loads its scripts from another host."""
        return HTMLResponse(files("neil.api").joinpath("static/graphiql.html").read_text("utf-8"))

    async def parse_http_body(self, request: Any) -> GraphQLRequestData | list[GraphQLRequestData]:
        try:
            return await super().parse_http_body(request)
        except (AttributeError, IndexError, RecursionError, TypeError, ValueError) as error:
            # Strawberry takes it on trust that valid JSON has the shape of a request.
            raise HTTPException(400, 'The body must be a JSON object such as {"query": "..."}.') from error
