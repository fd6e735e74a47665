"""Fits the box regressor to the boxes that people have drawn, and finds by cross-validation where it helps."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from neil.learner.compute.arrays import best_first, best_of_each, distinct, within_groups
from neil.learner.compute.geometry import iou
from neil.learner.scoring.box_regression import BoxKernel, BoxRegressor, offsets, shifted
from neil.learner.scoring.verdicts import Judged
from neil.learner.store.records import BOXES, Features
from neil.learner.store.vectors import VectorStore
from neil.learner.training.fitting import FOLDS

MOST_EXAMPLES = 1000
LEAST_FIT, LEAST_BEST_FIT = 0.45, 0.2
"""The IoU at which a stored box is an example of a drawn one, and at which the best one is."""
PENALTIES = (0.12, 0.5, 2.0)
HUBER = 1.5
"""An example whose error is over this many median errors loses weight."""
LEAST_GAIN = 0.03
"""In held-out IoU. Box voting gains nearly as much without any regression."""
POOLING = 20.0
"""A concept's own gain counts half against that of all concepts at this weight of examples."""


@dataclass(frozen=True, slots=True)
class BoxFit:
    regressor: BoxRegressor
    slots: Tensor
    """Of the photos that it was fitted to. Each one's fold is its place here, modulo `FOLDS`."""
    by_fold: Tensor
    """(folds, examples, 4): the coefficients without each fold."""

    @classmethod
    def of(cls, drawn: Judged, store: VectorStore) -> Self | None:
        """None if no concept gains."""
        drawn = _in_turns(drawn)[:MOST_EXAMPLES]
        slots = drawn.slot.unique()
        if len(slots) < 2:
            return None
        drawn, box, fit = _examples(drawn, store)
        if len(drawn.slot.unique()) < 2:
            return None
        examples = store.windows(drawn.slot, box)
        kernel, corners, weight = BoxKernel.of(examples), examples.boxes[:, 0], fit.square()
        gram, wanted = kernel(examples)[:, 0], offsets(corners, drawn.corners)
        fold = torch.searchsorted(slots, drawn.slot) % FOLDS

        def validated(noise: Tensor) -> tuple[Tensor, Tensor]:
            by_fold = torch.stack([_ridge(gram, wanted, noise, fold != held_out) for held_out in range(FOLDS)])
            return by_fold, (gram @ by_fold)[fold, torch.arange(len(fold))]

        def gains(predicted: Tensor) -> Tensor:
            return weight * (iou(shifted(corners, predicted), drawn.corners) - fit)

        tried = {penalty: validated(penalty / weight)[1] for penalty in PENALTIES}
        penalty = max(tried, key=lambda penalty: float(gains(tried[penalty]).sum()))
        errors = (tried[penalty] - wanted).norm(dim=1) + 1e-6
        noise = penalty / weight * (errors / (HUBER * errors.median())).clamp(min=1)
        by_fold, predicted = validated(noise)
        concepts = _gaining(drawn.concept, gains(predicted), weight)
        if not len(concepts):
            return None
        return cls(BoxRegressor(kernel, _ridge(gram, wanted, noise, fold >= 0), concepts), slots, by_fold)

    def held_out_corners(self, slots: Tensor, store: VectorStore) -> Tensor:
        """(photos, boxes, 4): corrected without the help of each photo's own drawn boxes."""
        fold = torch.searchsorted(self.slots, slots) % FOLDS
        parts = []
        for rows in torch.arange(len(slots)).split(16):
            features = Features.from_records(store.records(slots[rows]))
            parts.append(shifted(features.boxes, self.regressor.kernel(features) @ self.by_fold[fold[rows]]))
        return torch.cat(parts)


def _in_turns(drawn: Judged) -> Judged:
    """Shuffled, with concepts taking turns, so that a rare concept keeps its boxes when only the first are used."""
    order = best_first(drawn.concept, torch.rand(len(drawn), generator=torch.Generator().manual_seed(0)))
    turn = within_groups(drawn.concept[order], torch.ones_like(order))
    return drawn[order[turn.argsort(stable=True)]]


def _examples(drawn: Judged, store: VectorStore) -> tuple[Judged, Tensor, Tensor]:
    """For each stored box that serves: the drawn box that it fits best, its own number, and their IoU."""
    fits = iou(store.gather("boxes", drawn.slot), drawn.corners[:, None])
    row, box = ((fits > LEAST_FIT) | ((fits == fits.amax(1, keepdim=True)) & (fits > LEAST_BEST_FIT))).nonzero().T
    kept = best_of_each(drawn.slot[row] * BOXES + box, fits[row, box])
    kept = kept.sort().values[:MOST_EXAMPLES]
    return drawn[row[kept]], box[kept], fits[row[kept], box[kept]]


def _ridge(gram: Tensor, wanted: Tensor, noise: Tensor, used: Tensor) -> Tensor:
    """The coefficients of all examples. Those of the unused are zero."""
    root = torch.linalg.cholesky(gram[used][:, used] + noise[used].diag())
    return torch.zeros_like(wanted).index_put_((used,), torch.cholesky_solve(wanted[used], root))


def _gaining(concept: Tensor, gains: Tensor, weight: Tensor) -> Tensor:
    concepts = distinct(concept)
    place = torch.searchsorted(concepts, concept)
    gained, weighed = (torch.zeros(len(concepts)).index_add_(0, place, values) for values in (gains, weight))
    return concepts[(gained + POOLING * gains.sum() / weight.sum()) / (weighed + POOLING) > LEAST_GAIN]
