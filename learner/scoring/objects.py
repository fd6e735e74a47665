"""Finds objects: both views must agree, look-alikes compete, and duplicates are suppressed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import torch
from torch import Tensor

from neil.learner.compute.arrays import Columns
from neil.learner.priors.appearance import object_appearance
from neil.learner.scoring.competition import Competition
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.suppression import CORRECTED_BOXES, STORED_BOXES, Suppression, Survivors, suppress
from neil.learner.store.records import Features
from neil.learner.store.views import REGION, SEMANTIC
from neil.learner.tuning import COMPETITION_WEIGHT, OBJECT_OFFSET, REGION_WEIGHT, SEMANTIC_SOFTNESS, SEMANTIC_WEIGHT


@dataclass(frozen=True, slots=True)
class Detections(Columns):
    """Possible objects, photo by photo. Scores are summands of the log-odds."""

    photo: Tensor
    box: Tensor
    column: Tensor
    """The concept's, in the bank of objects."""
    corners: Tensor
    appearance: Tensor
    competition: Tensor
    overlap: Tensor
    training: Tensor
    relief: Tensor
    """The part of `competition` that kind-of facts have taken away."""

    @classmethod
    def none(cls) -> Self:
        no_rows = torch.empty(0, dtype=torch.int64)
        return cls(no_rows, no_rows, no_rows, torch.empty(0, 4), *torch.empty(5, 0))

    @property
    def untrained(self) -> Tensor:
        """The score without training and context."""
        return self.appearance + self.competition + self.overlap


class PriorScores(NamedTuple):
    """Tables (photos, boxes, objects) of log-odds by priors alone."""

    appearance: Tensor
    without_facts: Tensor
    """Appearance and competition together."""
    relief: Tensor

    @classmethod
    def of(cls, features: Features, detectors: Detectors, competition: Competition) -> Self:
        region, semantic = (detectors.objects.log_odds(view, features) for view in (REGION, SEMANTIC))
        broad = detectors.background.any_object(features)

        # A score is the concept's share among its competitors in the second view, and in both views together. Concepts
        # with the same competitors have the same totals, so the table of all boxes and concepts is read few times.
        soft = semantic * SEMANTIC_SOFTNESS
        both = region.add(soft, alpha=0.5)
        totals = SEMANTIC_WEIGHT * competition.totals(soft).logaddexp(broad)
        totals += COMPETITION_WEIGHT * competition.totals(both)
        with_facts, without_facts = (
            (OBJECT_OFFSET - totals).gather(2, group.expand_as(region))
            for group in (competition.group, competition.group_without_facts)
        )
        relief = with_facts.sub_(without_facts)
        without_facts.add_(region, alpha=REGION_WEIGHT).add_(soft, alpha=SEMANTIC_WEIGHT)
        without_facts.add_(both, alpha=COMPETITION_WEIGHT)
        return cls(object_appearance(region, semantic, broad), without_facts, relief)


def detect_objects(features: Features, detectors: Detectors, competition: Competition, floor: float) -> Detections:
    """Boxes that score under `floor` are left out.

    Training chooses the boxes only of concepts that people have boxed. Priors choose those of the others, so that
    their instances keep their ids from one iteration to the next.
    """
    if not detectors.objects:
        return Detections.none().to(features.boxes.device)
    priors, trained = PriorScores.of(features, detectors, competition), detectors.objects.trained
    training = trained.term(features, priors.without_facts)
    scores = (priors.without_facts + priors.relief).addcmul_(training, trained.boxed.float())
    votes = torch.where(trained.boxed, scores, priors.appearance)
    found = Survivors.join(list(_survivors(scores, votes, features, detectors, floor)))
    found = found[found.photo.argsort(stable=True)]
    at = found.photo, found.box, found.column
    appearance, relief, learnt = priors.appearance[at], priors.relief[at], training[at] + trained.shift[found.column]
    competing = priors.without_facts[at] + relief - appearance
    return Detections(*at, found.corners, appearance, competing, found.overlap, learnt, relief)


def _survivors(
    scores: Tensor, votes: Tensor, features: Features, detectors: Detectors, floor: float
) -> Iterator[Survivors]:
    """First of the concepts that keep their stored boxes, then of those whose boxes are corrected."""

    def among(chosen: Tensor, boxes: Tensor, limits: Suppression) -> Iterator[Survivors]:
        # Suppression considers only so many pairs, and a feed's concepts must not use up those of the others.
        for group in (chosen & ~from_feed, chosen & from_feed):
            if len(columns := group.nonzero()[:, 0].to(scores.device)):
                own = slice(None) if group.all() else columns
                found = suppress(scores[..., own], boxes, limits, floor, votes[..., own])
                yield replace(found, column=columns[found.column])

    from_feed = detectors.objects.from_feed
    if (regressor := detectors.box_regressor) is None:
        yield from among(torch.ones_like(from_feed), features.boxes, STORED_BOXES)
        return
    corrected = torch.isin(detectors.objects.ids, regressor.concepts)
    yield from among(~corrected, features.boxes, STORED_BOXES)
    photos, boxes = (scores[..., corrected] > floor).flatten(1).any(1), features.boxes.clone()
    boxes[photos] = regressor.correct(features[photos])
    yield from among(corrected, boxes, CORRECTED_BOXES)
