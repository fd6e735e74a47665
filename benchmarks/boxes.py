"""Boxes to classify, with their features in both spaces of imaginary classifiers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor

from neil.graph import Graph
from neil.graph.images.decoding import open_picture
from neil.learner.compute.geometry import iou, to_corners
from neil.learner.imagination.hog import colour_hog
from neil.learner.imagination.pieces import crop
from neil.learner.perception.models import Models
from neil.learner.priors.names import Priors
from neil.learner.store.records import Features
from neil.learner.store.views import REGION
from neil.ontology import Kind, Photo
from neil.truth import read_box_truth

SEEN_BY_NAME = -2.0
"""The region encoder's log-odds at which a search result is taken to show its concept."""


@dataclass(frozen=True)
class Boxes:
    name: npt.NDArray[np.str_]
    photo: npt.NDArray[np.int64]
    region: npt.NDArray[np.float32]
    hog: npt.NDArray[np.float32]

    @classmethod
    def true(cls, graph: Graph, models: Models, folder: Path) -> Self:
        """All but crowds. Each takes the region vector of the stored box with the highest IoU, however low."""
        truth, parts = read_box_truth(folder.with_suffix(".truth.json")), []
        for photo, seen in _photos(graph, models, folder):
            if boxes := [box for box in truth.photos[photo.name] if not box.crowd]:
                corners = torch.stack([to_corners(true.box, photo.width, photo.height) for true in boxes])
                best = iou(corners[:, None], seen.boxes).argmax(1)
                parts.append(cls._of(photo, [true.name for true in boxes], corners, seen.vectors[REGION][0, best]))
        return cls._join(parts)

    @classmethod
    def searched(cls, graph: Graph, models: Models, folder: Path, meanings: dict[str, str]) -> Self:
        """One box a search result. They have no truth, so this choice is model-labelled.

        For a query with a meaning it is the box that best fits that name, if one does. Otherwise it is the most
        object-like box, and has no name.
        """
        priors, parts = Priors(graph, models), []
        concepts = [graph.concepts.find(name, Kind.OBJECT) for name in meanings.values()]
        names = dict(zip(meanings, priors.names(concepts), strict=True))
        for photo, seen in _photos(graph, models, folder):
            query, box = Path(photo.name).parts[0], 0
            if query in names:
                score, box = names[query].log_odds(REGION, seen).flatten().max(0)
                if score < SEEN_BY_NAME:
                    continue
            parts.append(cls._of(photo, [meanings.get(query, "")], seen.boxes[:, box], seen.vectors[REGION][:, box]))
        return cls._join(parts)

    @classmethod
    def _of(cls, photo: Photo, names: list[str], corners: Tensor, region: Tensor) -> Self:
        assert photo.path
        image = open_picture(photo.path).image
        hog = colour_hog(crop(image, corners * torch.tensor(image.size * 2)))
        return cls(np.array(names), np.full(len(names), photo.id), region.numpy(), hog.numpy())

    @classmethod
    def _join(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def _photos(graph: Graph, models: Models, folder: Path) -> Iterator[tuple[Photo, Features]]:
    slots, store = graph.photos.slots(), models.vectors(graph)
    for photo in graph.photos.by_ids(slots).values():
        if photo.path and photo.path.is_relative_to(folder):
            yield photo, Features.from_records(store.records(torch.tensor([slots[photo.id]])))
