"""Turns scores into labels, each with the terms that add up to it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from neil.learner.compute.arrays import best_first
from neil.learner.compute.geometry import to_pixels
from neil.learner.scoring import scenes
from neil.learner.scoring.context import Family, Support
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.prototypes import NO_SUBCATEGORY
from neil.learner.scoring.scores import Scores
from neil.ontology import Box, Label, ScoreTerm
from neil.ontology.instances import ACCEPT

BEST_PAIRS = 300
"""The box-and-concept pairs of a photo that `everything` gives."""
TRAINS = 0.95
"""An instance this probable is marked as fit to train on."""
ACCEPTED = math.log(ACCEPT / (1 - ACCEPT))


def labels_of(
    scores: Scores, detectors: Detectors, sizes: Sequence[tuple[int, int]], *, everything: bool = False
) -> list[list[Label]]:
    """The labels of each photo, the best first. `everything` adds unsure objects and every scene."""
    labels: list[list[Label]] = [[] for _ in sizes]
    for photo, label in (
        *_objects(scores, detectors, sizes, everything),
        *_scenes(scores, detectors, everything),
        *_photo_attributes(scores, detectors),
    ):
        labels[photo].append(label)
    return [sorted(found, key=lambda label: -label.score) for found in labels]


def _objects(
    scores: Scores, detectors: Detectors, sizes: Sequence[tuple[int, int]], everything: bool
) -> Iterator[tuple[int, Label]]:
    predictions, totals = scores.predictions, scores.objects()
    chosen = _ranks(predictions.objects.photo, totals) < BEST_PAIRS
    if not everything:
        chosen &= totals >= ACCEPTED
    rows = chosen.nonzero()[:, 0]
    found = predictions.objects[rows]
    context = _context_terms(scores.object_support, scores.weights, chosen)
    boxes: dict[int, tuple[int, Box]] = {}
    for row, photo, concept, corners, values, subcategory in zip(
        rows.tolist(),
        found.photo.tolist(),
        detectors.objects.ids[found.column].tolist(),
        found.corners.tolist(),
        torch.stack([found.appearance, found.competition, found.overlap, found.training], 1).tolist(),
        predictions.object_subcategory[rows].tolist(),
        strict=True,
    ):
        box = to_pixels(corners, *sizes[photo])
        if box.width > 0 and box.height > 0:
            boxes[row] = photo, box
            own = zip(("appearance", "competition", "overlap", "training"), values, strict=True)
            yield photo, _label(concept, box, [*(ScoreTerm(*term) for term in own), *context[row]], subcategory)

    owned = predictions.object_attributes
    owned = owned[(owned.score >= ACCEPTED) & (totals[owned.detection] >= ACCEPTED)]
    columns = owned.detection, detectors.attributes.ids[owned.column], owned.score, owned.training
    for row, concept, score, training in zip(*(column.tolist() for column in columns), strict=True):
        if row in boxes:
            photo, box = boxes[row]
            yield photo, _attribute(concept, box, score, training)


def _scenes(scores: Scores, detectors: Detectors, everything: bool) -> Iterator[tuple[int, Label]]:
    predictions, alone = scores.predictions, scores.scenes_alone()
    competition = scenes.competition(alone, detectors.scenes.from_feed)
    chosen = alone + competition >= (-math.inf if everything else ACCEPTED)
    context = _context_terms(scores.scene_support, scores.weights, chosen.flatten())
    ids = detectors.scenes.ids.tolist()
    for (photo, column), values, subcategory in zip(
        chosen.nonzero().tolist(),
        torch.stack([predictions.photos.scenes, competition, predictions.photos.scene_training], -1)[chosen].tolist(),
        predictions.photos.scene_subcategory[chosen].tolist(),
        strict=True,
    ):
        own = (ScoreTerm(*term) for term in zip(("appearance", "competition", "training"), values, strict=True))
        yield photo, _label(ids[column], None, [*own, *context[photo * len(ids) + column]], subcategory)


def _photo_attributes(scores: Scores, detectors: Detectors) -> Iterator[tuple[int, Label]]:
    photos = scores.predictions.photos
    for photo, column in (photos.attributes >= ACCEPTED).nonzero().tolist():
        score, training = float(photos.attributes[photo, column]), float(photos.attribute_training[photo, column])
        yield photo, _attribute(int(detectors.attributes.ids[column]), None, score, training)


def _attribute(concept: int, box: Box | None, score: float, training: float) -> Label:
    terms = [ScoreTerm("appearance", score - training), ScoreTerm("training", training)]
    return _label(concept, box, terms, can_train=False)


def _label(
    concept: int, box: Box | None, terms: list[ScoreTerm], subcategory: int = NO_SUBCATEGORY, *, can_train: bool = True
) -> Label:
    """The score is worked out from the rounded terms, so that they add up to it exactly."""
    kept = tuple(ScoreTerm(name, round(value, 4), other) for name, value, other in terms if abs(value) >= 5e-5)
    score = 1 / (1 + math.exp(min(700, -sum(term.value for term in kept))))
    trains = can_train and score >= TRAINS
    return Label(concept, box, score, kept, trains, None if subcategory == NO_SUBCATEGORY else subcategory)


def _context_terms(support: Support, weights: Tensor, chosen: Tensor) -> dict[int, list[ScoreTerm]]:
    support = support[chosen[support.target]]
    names = [family.term for family in Family]
    terms = defaultdict(list)
    columns = support.target, support.family, support.terms(weights), support.concept
    for target, family, value, concept in zip(*(column.tolist() for column in columns), strict=True):
        terms[target].append(ScoreTerm(names[family], value, concept))
    return terms


def _ranks(photo: Tensor, scores: Tensor) -> Tensor:
    """Each score's place in its photo, from 0. `photo` is sorted."""
    order = best_first(photo, scores)
    return torch.empty_like(order).index_put_((order,), torch.arange(len(order)) - torch.searchsorted(photo, photo))
