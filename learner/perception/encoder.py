"""The one interface to the pretrained models."""

import logging
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from neil.learner.perception.hardware import batch_size, best_device, fastest_precision
from neil.learner.perception.loading import Checkpoint, Weights
from neil.learner.perception.pixels import as_pixels
from neil.learner.perception.prompts import BROAD_WORDS
from neil.learner.perception.regions import RegionEncoder
from neil.learner.perception.scenes import SceneEncoder
from neil.learner.perception.words import OwlReader, Reader, SiglipReader
from neil.learner.store.records import BOXES, Features, Records
from neil.learner.store.views import REGION, SEMANTIC, View
from neil.ontology import InvalidInputError

log = logging.getLogger("neil")


class Resized(NamedTuple):
    """A picture at the size of each model."""

    for_regions: Tensor
    for_scenes: Tensor
    extent: tuple[float, float]


class Encoder:
    """Turns pictures into records, and words into directions, whatever the vocabulary. Any thread may call it.

    Each of the four towers is loaded when it is first needed.
    """

    def __init__(self, region_model: str, scene_model: str, precision: torch.dtype | None = None) -> None:
        self.device = best_device()
        self.precision = precision or fastest_precision(self.device)
        self._owl, self._siglip = (Weights(Checkpoint(name), self.device) for name in (region_model, scene_model))
        self._owl_config = self._owl.checkpoint.config("region", "owlvit", "owlv2")
        self._siglip_config = self._siglip.checkpoint.config("scene", "siglip")
        owl, siglip = self._owl_config.vision_config, self._siglip_config.vision_config
        if (patches := (owl.image_size // owl.patch_size) ** 2) < BOXES:
            raise InvalidInputError(f"The region model gives {patches} boxes a photo, and NEIL keeps {BOXES}.")

        self.region_size: int = self._owl_config.text_config.hidden_size
        self.scene_size: int = siglip.hidden_size
        self.side: int = max(owl.image_size, siglip.image_size)
        """Neither model sees more pixels than this along a side."""
        self._batch_size = batch_size(self.device, patches * owl.intermediate_size)
        self.readers: dict[View, Reader] = {
            REGION: OwlReader(self._owl / self._owl_config.model_type, self._owl_config.text_config, self.precision),
            SEMANTIC: SiglipReader(self._siglip, self._siglip_config.text_config, self.precision),
        }
        """Each turns texts into unit directions in its view."""
        self._loading, self._compiled = threading.RLock(), False
        # Cores work side by side. A GPU takes one batch at a time, so that its memory need hold only one.
        self._turn: AbstractContextManager[object] = nullcontext() if self.device.type == "cpu" else threading.Lock()

    @cached_property
    def fingerprint(self) -> str:
        return self._owl.checkpoint.fingerprint() + self._siglip.checkpoint.fingerprint()

    def load(self) -> tuple[RegionEncoder, SceneEncoder]:
        with self._loading:
            return self._regions, self._scenes

    def compile(self) -> None:
        """Worth its seconds before a long job on a GPU. It is tried once. Where no compiler works, nothing changes."""
        with self._loading:
            if self._compiled:
                return
            self._compiled, towers = True, [network.tower for network in self.load()]
            try:
                for tower in towers:
                    tower.compile()
                for count in (self._batch_size, 1):  # each size is compiled when it is first met
                    self.encode([self.resize(Image.new("RGB", (8, 8)))] * count)
            except RuntimeError as error:
                log.warning("The networks run uncompiled, which is slower: %s", str(error).partition("\n")[0])
                for tower in towers:
                    tower.compile(False)

    def resize(self, picture: Image.Image | Tensor) -> Resized:
        """From an RGB picture, or from (height, width, 3) bytes."""
        (regions, scenes), pixels = self.load(), as_pixels(picture).to(self.device)
        extent = regions.patches.extent(pixels.shape[1], pixels.shape[0])
        return Resized(regions.patches.resize(pixels), scenes.patches.resize(pixels), extent)

    def encode(self, pictures: Sequence[Resized]) -> Records:
        (find_regions, pool), records = self.load(), []
        for at in range(0, len(pictures), self._batch_size):
            for_regions, for_scenes, extents = zip(*pictures[at : at + self._batch_size], strict=True)
            with self._turn:
                regions = find_regions(torch.stack(for_regions), torch.tensor(extents, device=self.device))
                scene, semantic = pool(torch.stack(for_scenes), regions.boxes)
            vectors = {REGION: regions.vectors, SEMANTIC: semantic}
            records.append(Features(regions.boxes, vectors, regions.shift, regions.scale, scene).to_records())
        return np.concatenate(records)

    def see(self, pictures: Sequence[Image.Image], grid: int | None = None) -> Tensor:
        """The scene vector of each RGB picture. Fewer patches along a side than the model's own `grid` cost less."""
        with self._loading:
            scenes = self._scenes
        resized = torch.stack([scenes.patches.resize(as_pixels(each).to(self.device), grid) for each in pictures])
        no_boxes = torch.empty(len(pictures), 0, 4, device=self.device)
        with self._turn:
            batches = zip(resized.split(self._batch_size), no_boxes.split(self._batch_size), strict=True)
            return torch.cat([scenes(*batch)[0] for batch in batches]).cpu()

    @cached_property
    def _regions(self) -> RegionEncoder:
        broad_words = self.readers[REGION]([f"a photo of a {word}" for word in BROAD_WORDS])
        return RegionEncoder(self._owl, self._owl_config, self.precision, broad_words)

    @cached_property
    def _scenes(self) -> SceneEncoder:
        return SceneEncoder(self._siglip, self._siglip_config, self.precision)
