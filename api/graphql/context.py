"""What the resolvers of one request share: the base, its jobs, and the loaders that batch their reads."""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import cache, cached_property
from typing import Any, Protocol, TypeVar

import strawberry
from strawberry.dataloader import DataLoader

from neil import KnowledgeBase
from neil.browsing import Listing, Page
from neil.learning.jobs import Jobs
from neil.ontology import InvalidInputError
from neil.ontology.iris import Iris

T = TypeVar("T")


class OfConcept(Protocol):
    @property
    def concept_id(self) -> int: ...


Owned = TypeVar("Owned", bound=OfConcept)


class Context:
    def __init__(self, kb: KnowledgeBase, jobs: Jobs) -> None:
        self.kb = kb
        self.jobs = jobs
        self.notes: list[str] = []
        """Why a list is empty. They go into the reply's `extensions`."""
        self._loader = cache(_batching)

    @cached_property
    def iris(self) -> Iris:
        return self.kb.browse.iris()

    def load(self, read: Callable[..., Mapping[int, T]], id: int, *arguments: object) -> Awaitable[T]:
        """`read([id], *arguments)[id]`, with one call of `read` for all the ids that resolvers are waiting for."""
        return self._loader(read, *arguments).load(id)

    def page(self, listing: Listing[T], owner: int, first: int, after: str | None) -> Awaitable[Page[T]]:
        return self.load(_pages, owner, listing, first, after)

    def count(self, listing: Listing[Any], owner: int) -> Awaitable[int]:
        return self.load(_counts, owner, listing)

    def of_concept(self, read: Callable[[Iterable[int]], list[Owned]], concept_id: int) -> Awaitable[list[Owned]]:
        """For a `read` that gives the things of many concepts in one list."""
        return self.load(_by_concept, concept_id, read)


Info = strawberry.Info[Context, None]


def as_number(id: strawberry.ID) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", id):
        raise InvalidInputError(f'"{id[:40]}" is not an id. Ids are whole numbers.')
    return int(id)


def _batching(read: Callable[..., Mapping[int, Any]], *arguments: object) -> DataLoader[int, Any]:
    async def load(ids: list[int]) -> list[Any]:
        found = read(set(ids), *arguments)
        return [found[id] for id in ids]

    # With a cache, the second mutation of a request would answer with what the first one read.
    return DataLoader(load, cache=False)


def _pages(owners: Iterable[int], listing: Listing[T], first: int, after: str | None) -> dict[int, Page[T]]:
    return listing.pages(owners, first, after)


def _counts(owners: Iterable[int], listing: Listing[Any]) -> dict[int, int]:
    return listing.counts(owners)


def _by_concept(ids: Iterable[int], read: Callable[[Iterable[int]], list[Owned]]) -> dict[int, list[Owned]]:
    grouped = defaultdict(list)
    for item in read(ids):
        grouped[item.concept_id].append(item)
    return grouped
