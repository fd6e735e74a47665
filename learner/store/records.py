"""What is kept of a photo: one fixed-size record of boxes and vectors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.learner.compute.arrays import Columns
from neil.learner.compute.geometry import FRAME, area
from neil.learner.store.views import SEMANTIC, VIEWS, View

BOXES = 128
OBJECT_LIKE = 32
"""Whole objects are mostly among this many of a photo's first boxes."""
WHOLE_PHOTO = -1
"""In place of a box's number."""
_BOX_STEPS = 65535
Records = npt.NDArray[np.void]


def record_type(sizes: Mapping[View, int]) -> np.dtype[np.void]:
    """168 KB with the default models. Box vectors are int8, scaled to use the range; only direction matters."""
    return np.dtype(
        [
            ("boxes", "<u2", (BOXES, 4)),
            ("shift", "<f4", (BOXES,)),
            ("scale", "<f4", (BOXES,)),
            ("scene", "<f2", (sizes[SEMANTIC],)),
            *((view.name, "i1", (BOXES, sizes[view])) for view in VIEWS),
        ]
    )


@dataclass(frozen=True, slots=True)
class Features(Columns):
    """A batch of photos as the encoders saw them. Vectors have unit length."""

    boxes: Tensor
    """(photos, boxes, 4): left, top, right and bottom, from 0 to 1. The most object-like box comes first."""
    vectors: dict[View, Tensor]
    """(photos, boxes, size) in each view."""
    shift: Tensor
    scale: Tensor
    """(photos, boxes): what the region encoder needs to turn a cosine into log-odds."""
    scene: Tensor
    """(photos, size): the whole photo, in the semantic view."""

    @classmethod
    def read(cls, field: Callable[[str], Tensor]) -> Self:
        """From a function that gives the decoded values of a record's field."""
        vectors = {view: field(view.name) for view in VIEWS}
        return cls(field("boxes"), vectors, field("shift"), field("scale"), field("scene"))

    @classmethod
    def from_records(cls, records: Records, device: torch.device | str = "cpu") -> Self:
        return cls.read(lambda field: decode(field, records[field], device))

    def to_records(self) -> Records:
        records = np.zeros(len(self), record_type({view: rows.shape[-1] for view, rows in self.vectors.items()}))
        records["boxes"] = (self.boxes * _BOX_STEPS).round().cpu().numpy()
        for name in ("shift", "scale", "scene"):
            records[name] = getattr(self, name).cpu().numpy()
        for view, vectors in self.vectors.items():
            scaled = vectors * (127 / vectors.abs().amax(-1, keepdim=True))
            records[view.name] = scaled.round().to(torch.int8).cpu().numpy()
        return records

    def log_odds(self, view: View, directions: Tensor) -> Tensor:
        """(photos, boxes, directions), by the view's own encoder."""
        return view.log_odds(self.vectors[view] @ directions.T, self.shift[..., None], self.scale[..., None])

    def joined(self) -> Tensor:
        """(photos, boxes, size): the vectors of all views, side by side."""
        return torch.cat(list(self.vectors.values()), -1)

    def centred_cosines(self) -> Tensor:
        """(photos, photos), of one box each, in all views. Measured about their mean, where their differences show."""
        centred = torch.cat([normalize(rows[:, 0] - rows[:, 0].mean(0)) for rows in self.vectors.values()], 1)
        return centred @ centred.T / len(self.vectors)

    def pick(self, photos: Tensor, boxes: Tensor) -> Self:
        """A row for each of these photos, with its box (rows,) or boxes (rows, boxes)."""
        at = photos[:, None], boxes if boxes.dim() == 2 else boxes[:, None]
        vectors = {view: rows[at] for view, rows in self.vectors.items()}
        return type(self)(self.boxes[at], vectors, self.shift[at], self.scale[at], self.scene[photos])

    def whole(self) -> Self:
        """Each photo as one box. A view that has no vector of the whole photo gives that of the largest object."""
        picked = self.pick(torch.arange(len(self), device=self.boxes.device), largest_object(self.boxes))
        return picked.as_whole(torch.ones(len(self), dtype=torch.bool, device=self.boxes.device))

    def as_whole(self, rows: Tensor) -> Self:
        """Of one box a photo. Where `rows` is true, that is the largest object, and the whole photo takes its place."""
        chosen = rows[:, None, None]
        semantic = torch.where(chosen, self.scene[:, None], self.vectors[SEMANTIC])
        boxes = torch.where(chosen, FRAME.to(rows.device), self.boxes)
        return replace(self, boxes=boxes, vectors=self.vectors | {SEMANTIC: semantic})


def largest_object(boxes: Tensor) -> Tensor:
    """The number of one box in each photo."""
    return area(boxes[:, :OBJECT_LIKE]).argmax(1)


def decode(field: str, stored: npt.NDArray[np.generic], device: torch.device | str = "cpu") -> Tensor:
    """Values of one field of records, as `Features` holds them."""
    values = torch.from_numpy(stored.astype(np.int8 if stored.dtype == np.int8 else np.float32)).to(device).float()
    if field == "boxes":
        return values.div_(_BOX_STEPS)
    return values if field in ("shift", "scale") else normalize(values, dim=-1, out=values)


def pick(records: Records, field: str, rows: npt.NDArray[np.int64], boxes: Tensor | None) -> npt.NDArray[np.generic]:
    """One field of some records, or of one box in each, touching nothing else."""
    values: npt.NDArray[np.generic] = records[field][rows] if boxes is None else records[field][rows, boxes.numpy()]
    return values
