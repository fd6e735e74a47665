"""What is kept of a photo: one fixed-size record of boxes and vectors."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.learner.compute.arrays import Columns

BOXES = 128
_BOX_STEPS = 65535
Records = npt.NDArray[np.void]


def record_type(region_size: int, semantic_size: int) -> np.dtype[np.void]:
    """168 KB with the default models. Box vectors are int8, scaled to use the range; only direction matters."""
    return np.dtype(
        [
            ("boxes", "<u2", (BOXES, 4)),
            ("shift", "<f4", (BOXES,)),
            ("scale", "<f4", (BOXES,)),
            ("scene", "<f2", (semantic_size,)),
            ("region", "i1", (BOXES, region_size)),
            ("semantic", "i1", (BOXES, semantic_size)),
        ]
    )


@dataclass(frozen=True, slots=True)
class Features(Columns):
    """A batch of photos as the encoders saw them. Vectors have unit length."""

    boxes: Tensor
    """(photos, boxes, 4): left, top, right and bottom, from 0 to 1. The most object-like box comes first."""
    region: Tensor
    """(photos, boxes, size): each box as the region encoder sees it."""
    shift: Tensor
    scale: Tensor
    """(photos, boxes): the region encoder's log-odds for a direction are (cosine + shift) * scale."""
    semantic: Tensor
    """(photos, boxes, size): each box as the scene encoder sees it."""
    scene: Tensor
    """(photos, size): the whole photo, in the same space as `semantic`."""

    def to_records(self) -> Records:
        records = np.zeros(len(self), record_type(self.region.shape[-1], self.scene.shape[-1]))
        records["boxes"] = (self.boxes * _BOX_STEPS).round().cpu().numpy()
        for name in ("shift", "scale", "scene"):
            records[name] = getattr(self, name).cpu().numpy()
        for name in ("region", "semantic"):
            vectors = getattr(self, name)
            records[name] = (
                (vectors * (127 / vectors.abs().amax(-1, keepdim=True))).round().to(torch.int8).cpu().numpy()
            )
        return records

    @classmethod
    def from_records(cls, records: Records, device: torch.device | str = "cpu") -> Self:
        return cls(*(decode(field.name, records[field.name], device) for field in fields(cls)))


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
