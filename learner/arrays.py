"""Dataclasses of aligned tensors, and how they are stored without pickling."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True, slots=True)
class Columns:
    """A table: every field is a tensor with one row for each item."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: Tensor | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(torch.cat([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def named(self) -> dict[str, Tensor]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def pack(tensors: dict[str, Tensor]) -> bytes:
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **{name: tensor.numpy() for name, tensor in tensors.items()})
    return content.getvalue()


def unpack(content: bytes) -> dict[str, Tensor]:
    with np.load(io.BytesIO(content)) as arrays:
        return {name: torch.from_numpy(array) for name, array in arrays.items()}


def grouped(keys: Tensor) -> Iterator[tuple[int, Tensor]]:
    """Each key, with the rows that have it in their own order."""
    ordered, order = keys.sort(stable=True)
    values, counts = ordered.unique_consecutive(return_counts=True)
    return zip(values.tolist(), order.split(counts.tolist()), strict=True)


def best_of_each(keys: Tensor, scores: Tensor) -> Tensor:
    """The row with the highest score for each key, in the order of the keys."""
    by_score = scores.argsort(descending=True, stable=True)
    ordered, order = keys[by_score].sort(stable=True)
    first = torch.ones(len(keys), dtype=torch.bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return by_score[order[first]]


def matches(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """Every two positions, one in each list, that hold the same key. `second` is sorted."""
    starts, ends = (torch.searchsorted(second, first, side=side) for side in ("left", "right"))
    counts = ends - starts
    owner = torch.arange(len(first)).repeat_interleave(counts)
    return owner, torch.arange(len(owner)) + (ends - counts.cumsum(0))[owner]


def pairs_in_photos(photo: Tensor, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """Every two rows of one table, one from each list, that share a photo. `second` is in the order of the photos."""
    in_first, in_second = matches(photo[first], photo[second])
    return first[in_first], second[in_second]


def spread(count: int, most: int) -> Tensor:
    """At most so many of `count` positions, evenly spaced."""
    return torch.arange(min(count, most)) * count // max(1, min(count, most))
