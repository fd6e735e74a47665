"""A model that stands in for participants. Whatever comes of its answers is model-labelled."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path

import torch
from PIL import Image, ImageOps
from torch import Tensor

from neil.learner.perception.models import Models
from neil.learner.perception.prompts import BROAD_WORDS
from neil.learner.store.views import SEMANTIC

PATCHES = 9
"""Along a side. Stimuli have little detail, and this costs under half of the model's usual 14."""
PROMPT = "a photo of a {}."
CRITERION, LEAST_SHARE = 2.5, 0.01
"""It says yes to pictures that stand out by so many standard deviations, and to at least this share."""
_BATCH = 32


class ModelObserver:
    """The scene encoder. It sees only pictures, and neither space that noise is drawn in is its own."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self.name = Path(models.scene).name

    def answer(self, concept_name: str, pictures: Iterable[Image.Image]) -> list[bool]:
        """Whether it sees the concept in each picture.

        Like a person, it takes its criterion from what it is shown. So give it a whole session at once, and the trials
        on each base image as a session of their own.
        """
        return self.judge(concept_name, self.see(pictures))

    def see(self, pictures: Iterable[Image.Image]) -> Tensor:
        """A unit vector for each picture: the costly step, which is the same for every concept."""
        squares = (ImageOps.pad(each.convert("RGB"), (max(each.size),) * 2, color="grey") for each in pictures)
        seen = [torch.empty(0, self._models.scene_size)]
        while batch := list(islice(squares, _BATCH)):
            seen.append(self._models.encoder.see(batch, grid=PATCHES))
        return torch.cat(seen)

    def judge(self, concept_name: str, seen: Tensor) -> list[bool]:
        if not len(seen):
            return []
        fit = seen @ (self._read([concept_name]) - self._anything)
        criterion = (fit.mean() + CRITERION * fit.std(correction=0)).minimum(fit.quantile(1 - LEAST_SHARE))
        return (fit > criterion).tolist()

    @cached_property
    def _anything(self) -> Tensor:
        """A clear picture fits every name better than a blurred one does, which this takes away."""
        return self._read(BROAD_WORDS)

    def _read(self, names: Iterable[str]) -> Tensor:
        return self._models.encoder.readers[SEMANTIC]([PROMPT.format(name) for name in names]).mean(0)
