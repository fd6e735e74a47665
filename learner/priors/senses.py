"""A prior: one linear detector for each sense of a concept, in every view."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from neil.learner.compute.arrays import Columns, pack, unpack
from neil.learner.store.records import Features
from neil.learner.store.views import VIEWS, View


@dataclass(frozen=True, slots=True)
class Senses(Columns):
    rows: dict[View, Tensor]
    """(senses, size + 1) in each view: a direction, followed by an offset in log-odds."""

    @classmethod
    def along(cls, directions: dict[View, Tensor]) -> Self:
        """With no offsets."""
        return cls({view: pad(rows, (0, 1)) for view, rows in directions.items()})

    @classmethod
    def unpack(cls, content: bytes) -> Self:
        arrays = unpack(content)
        return cls({view: arrays[view.name] for view in VIEWS})

    def pack(self) -> bytes:
        return pack({view.name: rows for view, rows in self.rows.items()})

    def directions(self, view: View) -> Tensor:
        return self.rows[view][:, :-1]

    def centre(self, view: View) -> Tensor:
        """The mean direction, of unit length."""
        return normalize(self.directions(view).mean(0), dim=0)

    def joined(self) -> Tensor:
        """The rows of all views, side by side."""
        return torch.cat(list(self.rows.values()), 1)

    def mean(self) -> Self:
        return type(self)({view: rows.mean(0, keepdim=True) for view, rows in self.rows.items()})

    def towards(self, other: Self, share: float) -> Self:
        """Each sense, with this share of its log-odds taken from `other`, which has one row."""
        return type(self)({view: rows.lerp(other.rows[view], share) for view, rows in self.rows.items()})

    def shifted(self, offset: float) -> Self:
        """With these log-odds added in every view."""
        return type(self)({view: torch.cat([r[:, :-1], r[:, -1:] + offset], 1) for view, r in self.rows.items()})

    def log_odds(self, view: View, features: Features) -> Tensor:
        """(photos, boxes, senses)."""
        return features.log_odds(view, self.directions(view)).add_(self.rows[view][:, -1])
