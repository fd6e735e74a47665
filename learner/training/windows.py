"""Stored photos as training sees them. A window is a box, or for scenes and attributes the whole photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from neil.learner.compute.arrays import Columns
from neil.learner.scoring import attributes, scenes
from neil.learner.scoring.objects import PriorScores
from neil.learner.scoring.predictions import Predictor
from neil.learner.store.records import WHOLE_PHOTO, Features
from neil.learner.training.fitting import with_prior
from neil.learner.training.space import FeatureSpace
from neil.ontology import Kind

_PHOTOS_AT_ONCE = 32
_WINDOWS_AT_ONCE = 4096


@dataclass(frozen=True, slots=True)
class Windows(Columns):
    """Every window of some photos, in the order of their slots."""

    slot: Tensor
    box: Tensor
    """(photos, windows): the number of each window's box, or `WHOLE_PHOTO`."""
    corners: Tensor
    scene: Tensor
    described: Tensor
    priors: Tensor
    """(photos, windows, concepts): log-odds by priors, without facts."""

    def features(self, photo: Tensor, window: Tensor, concept: int) -> Tensor:
        return with_prior(self.described[photo, window], self.priors[photo, window, concept])

    def scores(self, photos: Tensor, concept: int, coefficients: Tensor) -> Tensor:
        """(photos, windows), by one detector, or by one for each photo."""
        coefficients = coefficients.expand(len(photos), -1)
        parts = zip(photos.split(_PHOTOS_AT_ONCE), coefficients.split(_PHOTOS_AT_ONCE), strict=True)
        described = torch.cat([(self.described[some] @ own[:, :-1, None])[..., 0] for some, own in parts])
        return described + self.priors[photos, :, concept] * coefficients[:, -1:]


@dataclass(frozen=True, slots=True)
class WindowReader:
    """For the concepts of one kind."""

    kind: Kind
    predictor: Predictor
    space: FeatureSpace

    @classmethod
    def of(cls, kind: Kind, predictor: Predictor, sample: Tensor) -> Self:
        """The feature space is that of the photos in `sample`."""
        store = predictor.store
        if kind is Kind.SCENE:
            return cls(kind, predictor, FeatureSpace.of(store.whole_photos(sample)))
        return cls(kind, predictor, FeatureSpace.of(Features.from_records(store.records(sample))))

    def photos(self, slots: Tensor, columns: Sequence[int]) -> Windows:
        """With the priors of these columns of the bank."""
        return Windows.join([self._photos(some, list(columns)) for some in slots.split(_PHOTOS_AT_ONCE)])

    def boxes(self, slots: Tensor, boxes: Tensor, columns: Tensor) -> Tensor:
        """(rows, features) of single objects or scenes, each for its own column of the bank."""
        parts = [torch.empty(0, len(self.space.prior_alone()))]
        for rows in torch.arange(len(slots)).split(_WINDOWS_AT_ONCE) if len(slots) else ():
            windows = self.predictor.store.windows(slots[rows], boxes[rows])
            prior = self._priors(windows)[:, 0].gather(1, columns[rows, None])[:, 0]
            parts.append(with_prior(self.space.describe(windows)[:, 0], prior))
        return torch.cat(parts)

    def _photos(self, slots: Tensor, columns: list[int]) -> Windows:
        features = Features.from_records(self.predictor.store.records(slots))
        boxes = features, torch.arange(features.boxes.shape[1])
        whole = features.whole(), torch.tensor([WHOLE_PHOTO])
        parts = {Kind.OBJECT: [boxes], Kind.SCENE: [whole], Kind.ATTRIBUTE: [boxes, whole]}[self.kind]
        return Windows(
            slots,
            torch.cat([numbers for _, numbers in parts]).expand(len(slots), -1),
            torch.cat([windows.boxes for windows, _ in parts], 1),
            features.scene,
            torch.cat([self.space.describe(windows) for windows, _ in parts], 1),
            self._priors(features)[..., columns],
        )

    def _priors(self, features: Features) -> Tensor:
        detectors, levels = self.predictor.detectors, self.predictor.levels
        if self.kind is Kind.OBJECT:
            return PriorScores.of(features, detectors, self.predictor.competition).without_facts
        if self.kind is Kind.SCENE:
            return scenes.with_competition(scenes.score_scenes(features, detectors), detectors.scenes.from_feed)[
                :, None
            ]
        in_photos = attributes.score_photos(features, detectors, levels)
        return torch.cat([attributes.score_boxes(features, detectors, levels), in_photos[:, None]], 1)
