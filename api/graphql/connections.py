"""Pages in the shape of Relay's cursor connections."""

# mypy: allow-untyped-decorators

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import strawberry

from neil.api.graphql.context import Info
from neil.browsing import NO_OWNER, Listing

Item = TypeVar("Item")
Node = TypeVar("Node")


@strawberry.type
class PageInfo:
    has_next_page: bool
    has_previous_page: bool = strawberry.field(description="Whether this page was asked for with `after`.")
    start_cursor: str | None
    end_cursor: str | None = strawberry.field(description="Pass it as `after` to get the next page.")


@strawberry.type
class Edge(Generic[Node]):
    cursor: str
    node: Node


@strawberry.type
class Connection(Generic[Node]):
    nodes: list[Node]
    edges: list[Edge[Node]]
    page_info: PageInfo
    listing: strawberry.Private[Listing[Any]]
    owner: strawberry.Private[int]

    @strawberry.field(description="The length of the whole list. It takes longer as the list grows.")
    async def total_count(self, info: Info) -> int:
        return await info.context.count(self.listing, self.owner)


async def connect(
    info: Info,
    listing: Listing[Item],
    as_node: Callable[[Item], Node],
    first: int,
    after: str | None,
    owner: int = NO_OWNER,
) -> Connection[Node]:
    page = await info.context.page(listing, owner, first, after)
    nodes = [as_node(item) for item in page.items]
    return Connection(
        nodes=nodes,
        edges=[Edge(cursor=cursor, node=node) for cursor, node in zip(page.cursors, nodes, strict=True)],
        page_info=PageInfo(
            has_next_page=page.has_more,
            has_previous_page=bool(after),
            start_cursor=page.cursors[0] if nodes else None,
            end_cursor=page.cursors[-1] if nodes else None,
        ),
        listing=listing,
        owner=owner,
    )
