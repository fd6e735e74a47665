"""The one interface to the pretrained models."""

from collections.abc import Sequence
from functools import cached_property

import torch
from PIL import Image
from torch import Tensor

from neil.learner.perception.loading import best_device, fastest_precision, fetch
from neil.learner.perception.regions import RegionEncoder
from neil.learner.perception.scenes import SceneEncoder
from neil.learner.records import Percepts, Records

Resized = tuple[Tensor, Tensor]
"""A photo at the size of each model."""


class Encoder:
    """Turns photos into records, and words into directions, whatever the vocabulary."""

    def __init__(self, region_model: str, scene_model: str, precision: torch.dtype | None = None) -> None:
        device = best_device()
        self.precision = precision or fastest_precision(device)
        self.batch_size = 32 if device.type == "cuda" else 2
        self.regions = RegionEncoder(fetch(region_model), device, self.precision)
        self.scenes = SceneEncoder(fetch(scene_model), device, self.precision)

    @cached_property
    def side(self) -> int:
        """Neither model sees more pixels than this along a side."""
        return max(self.regions.preprocessor.side, self.scenes.preprocessor.side)

    def resize(self, image: Image.Image) -> Resized:
        return self.regions.preprocessor.resize(image), self.scenes.preprocessor.resize(image)

    @torch.no_grad()
    def encode(self, photos: Sequence[Resized]) -> Records:
        for_regions, for_scenes = zip(*photos, strict=True)
        return self.describe(self.regions.features(for_regions), self.scenes.features(for_scenes))

    @torch.no_grad()
    def describe(self, region_features: Tensor, scene_features: Tensor) -> Records:
        regions = self.regions.regions(region_features)
        scene, semantic = self.scenes.pool(scene_features, regions.boxes)
        return Percepts(regions.boxes, regions.vectors, regions.shift, regions.scale, semantic, scene).to_records()
