"""Dataclasses of aligned tensors, and how they are stored without pickling."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import torch
from torch import Tensor

from neil.graph.store.npz import read_npz, write_npz

_ROWS_PAIRED = 2**15


@dataclass(frozen=True, slots=True)
class Columns:
    """A table: every field is a tensor with one row for each item, or a dict of such tensors."""

    def __len__(self) -> int:
        column = getattr(self, fields(self)[0].name)
        return len(next(iter(column.values())) if isinstance(column, dict) else column)

    def __getitem__(self, rows: Tensor | slice) -> Self:
        return self._combine([self], lambda column: column[rows])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls._combine(parts, lambda *columns: torch.cat(columns))

    def to(self, device: torch.device | str) -> Self:
        return self._combine([self], lambda column: column.to(device))

    @classmethod
    def _combine(cls, tables: Sequence[Self], function: Callable[..., Tensor]) -> Self:
        def combine(*columns: Any) -> Any:
            if isinstance(columns[0], dict):
                return {key: function(*(column[key] for column in columns)) for key in columns[0]}
            return function(*columns)

        return cls(*(combine(*(getattr(table, field.name) for table in tables)) for field in fields(cls)))

    def named(self) -> dict[str, Tensor]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def pack(tensors: dict[str, Tensor]) -> bytes:
    return write_npz({name: tensor.numpy() for name, tensor in tensors.items()})


def unpack(content: bytes) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in read_npz(content).items()}


def grouped(keys: Tensor, at_least: int = 1) -> Iterator[tuple[int, Tensor]]:
    """Each key that so many rows have, with those rows in their own order."""
    ordered, order = keys.sort(stable=True)
    values, counts = ordered.unique_consecutive(return_counts=True)
    common = counts >= at_least
    groups = order[common.repeat_interleave(counts)].split(counts[common].tolist())
    return zip(values[common].tolist(), groups, strict=True)


def best_of_each(keys: Tensor, scores: Tensor) -> Tensor:
    """The row with the highest score for each key, in the order of the keys."""
    order = best_first(keys, scores)
    first = torch.ones(len(keys), dtype=torch.bool)
    first[1:] = keys[order].diff() != 0
    return order[first]


def matches(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """Every two positions, one in each list, that hold the same key. `second` is sorted."""
    starts, ends = (torch.searchsorted(second, first, side=side) for side in ("left", "right"))
    counts = ends - starts
    owner = torch.repeat_interleave(counts)
    return owner, torch.arange(len(owner), device=owner.device) + (ends - counts.cumsum(0))[owner]


def pairs_in_photos(
    photo: Tensor, first: Tensor, second: Tensor, wanted: Callable[[Tensor, Tensor], Tensor]
) -> tuple[Tensor, Tensor]:
    """The `wanted` pairs of rows of one table, one from each list, that share a photo.

    `second` is in the order of the photos. The pairs are made and tested block by block, because most are not wanted.
    """
    photo_of_second, found = photo[second], []
    for block in first.split(_ROWS_PAIRED):
        in_block, in_second = matches(photo[block], photo_of_second)
        pairs = torch.stack([block[in_block], second[in_second]])
        found.append(pairs[:, wanted(*pairs)])
    of_first, of_second = torch.cat(found, 1)
    return of_first, of_second


def within_groups(keys: Tensor, amounts: Tensor) -> Tensor:
    """For each row, the sum of the amounts in the earlier rows of its key. `keys` is sorted."""
    before = amounts.cumsum(0) - amounts
    return before - before[torch.searchsorted(keys, keys)]


def best_first(keys: Tensor, scores: Tensor) -> Tensor:
    """The rows in the order of their keys, and within each key the highest score first."""
    by_score = scores.argsort(descending=True, stable=True)
    return by_score[keys[by_score].argsort(stable=True)]


def weighted_sample(importance: Tensor, most: int) -> Tensor:
    """Draws about `most` cells, by their importance. Gives how many cells each stands for, and 0 for the undrawn."""
    if int((importance > 0).sum()) <= most:
        return (importance > 0).float()
    chance = (importance.flatten().double() * most / importance.sum()).clamp_(max=1)
    reached = chance.cumsum(0)
    drawn = (reached + 0.5).floor() > (reached - chance + 0.5).floor()
    return torch.where(drawn, 1 / chance, 0).float().view_as(importance)


def distinct(*keys: Tensor) -> Tensor:
    """The keys of all these lists, sorted, each once."""
    values: Tensor = torch.cat(keys).unique()
    return values


def spread(count: int, most: int) -> Tensor:
    """At most so many of `count` positions, evenly spaced."""
    return torch.arange(min(count, most)) * count // max(1, min(count, most))
