"""Keyset paging. A cursor holds a place in an order, so pages stay whole while a learner adds and removes rows."""

import base64
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

from neil.graph.store.columns import id_list
from neil.graph.store.database import Database
from neil.ontology import InvalidInputError

T = TypeVar("T")

NO_OWNER = 0
"""The owner of a list that belongs to the base as a whole."""

_PLACE = re.compile(r"(?P<list>[^:]+):(?P<rank>-?\d+(\.\d+)?(e[-+]\d+)?):(?P<id>\d{1,18})", re.ASCII)


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    items: list[T]
    cursors: list[str]
    """One for each item. The page `after` a cursor starts with the next item."""
    has_more: bool


@dataclass(frozen=True, slots=True)
class Listing(Generic[T]):
    """An ordered list of rows, or one such list for each owner, such as the instances of each concept."""

    db: Database
    table: str
    fetch: Callable[[Iterable[int]], Mapping[int, T]]
    where: str = "true"
    """SQL of our own, in which `owner.value` is the owner's id. Anything from a user goes in `parameters`."""
    parameters: tuple[object, ...] = ()
    rank: str | None = None
    """The column or expression to sort by, highest first. Ties, and lists with no rank, go by id."""

    def between(self, lowest: float, highest: float) -> Self:
        """The part of a ranked list whose rank lies in this range, both ends included."""
        where = f"({self.where}) AND {self.rank} BETWEEN ? AND ?"
        return replace(self, where=where, parameters=(*self.parameters, lowest, highest))

    def page(self, first: int, after: str | None = None, owner: int = NO_OWNER) -> Page[T]:
        return self.pages([owner], first, after)[owner]

    def pages(self, owners: Iterable[int], first: int, after: str | None = None) -> dict[int, Page[T]]:
        """A page for each owner, in the same few statements however many owners there are."""
        if first < 0:
            raise InvalidInputError(f"A page cannot hold {first} items.")
        beyond, place = self._beyond(after) if after else ("true", ())
        order = f"{self.rank} DESC, rowid" if self.rank else "rowid"
        found: dict[int, list[tuple[float, int]]] = {owner: [] for owner in owners}
        with self.db.snapshot():
            for owner, rank, id in self.db.execute(
                f"""SELECT owner.value, {self.rank or 0} AS rank, item.rowid
                    FROM json_each(?) AS owner CROSS JOIN {self.table} AS item
                    WHERE item.rowid IN (
                        SELECT rowid FROM {self.table} WHERE ({self.where}) AND {beyond} ORDER BY {order} LIMIT ?
                    )
                    ORDER BY rank DESC, item.rowid""",
                *(id_list(found), *self.parameters, *place, first + 1),
            ):
                found[owner].append((rank, id))
            items = self.fetch({id for places in found.values() for _, id in places[:first]})
        return {
            owner: Page(
                [items[id] for _, id in places[:first]],
                [self._cursor(rank, id) for rank, id in places[:first]],
                has_more=len(places) > first,
            )
            for owner, places in found.items()
        }

    def counts(self, owners: Iterable[int]) -> dict[int, int]:
        """The length of each owner's whole list. Unlike a page, this takes longer as the list grows."""
        return dict(
            self.db.execute(
                f"""SELECT owner.value, (SELECT count(*) FROM {self.table} WHERE {self.where})
                    FROM json_each(?) AS owner""",
                *self.parameters,
                id_list(owners),
            )
        )

    @property
    def _order_name(self) -> str:
        return f"{self.table} by {self.rank or 'id'}"

    def _cursor(self, rank: float, id: int) -> str:
        return base64.urlsafe_b64encode(f"{self._order_name}:{rank!r}:{id}".encode()).decode()

    def _beyond(self, cursor: str) -> tuple[str, Sequence[object]]:
        """The SQL for the rows after a cursor, and its parameters."""
        try:
            place = _PLACE.fullmatch(base64.urlsafe_b64decode(cursor).decode())
        except ValueError:
            place = None
        if place is None or place["list"] != self._order_name:
            raise InvalidInputError(f'"{cursor[:80]}" is not a cursor of this list.')
        rank, id = float(place["rank"]), int(place["id"])
        if self.rank is None:
            return "rowid > ?", (id,)
        # The first comparison stands alone so that SQLite can seek in the index.
        return f"{self.rank} <= ? AND ({self.rank} < ? OR rowid > ?)", (rank, rank, id)
