"""Retraining: each concept chooses new exemplars, unless they would make it drift."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from neil.learner.arrays import grouped, spread
from neil.learner.detectors import Detectors
from neil.learner.exemplars import NO_SUBCATEGORY, WHOLE_PHOTO, Exemplars, Jury
from neil.learner.scores import Scores
from neil.learner.subcategories import SMALLEST, cluster
from neil.learner.survey import object_vote, scene_vote
from neil.learner.vectors import VectorStore
from neil.learner.verdicts import Verdicts

TYPICAL = 0.8
"""An exemplar this probable helps to define subcategories."""
MOST_EXEMPLARS = 700
FEWEST_EXEMPLARS = 100
PHOTOS_AN_EXEMPLAR = 2
"""A concept looks this far down its ranking, so that it meets its hard negatives in a collection of any size."""
ECHO = 0.25
"""The share of the last vote that goes into the next beliefs. All of it would let a cluster talk itself up."""
MOST_CLUSTERED = 80
DRIFT = 0.15
"""The fall in agreement with the prior at which new exemplars are refused."""


class Icon(NamedTuple):
    concept: int
    number: int
    size: int
    photo: int
    """A position in the survey."""
    corners: Tensor | None


@dataclass(frozen=True, slots=True)
class Candidates:
    """All that one concept could remember, with how each is scored now."""

    concept: int
    exemplars: Exemplars
    photo: Tensor
    corners: Tensor | None
    prior: Tensor
    """Log-odds by the concept's priors alone: the anchor."""
    old_vote: Tensor


class Retrained(NamedTuple):
    exemplars: Exemplars
    icons: list[Icon]
    rolled_back: list[int]


def retrain(scores: Scores, old: Exemplars, detectors: Detectors, verdicts: Verdicts, store: VectorStore) -> Retrained:
    kept, icons, rolled_back = [Exemplars.none()], [], []
    reach = max(FEWEST_EXEMPLARS, len(scores.seen.photos) // PHOTOS_AN_EXEMPLAR)
    for candidates in _candidates(scores, detectors, verdicts):
        rows = _choose(candidates.exemplars.belief[:, 0], reach)
        exemplars = candidates.exemplars[rows]
        cosines, votes = Jury(exemplars, store).among_themselves()
        new_vote = (scene_vote if candidates.corners is None else object_vote)(votes)[:, 0]
        if drifts(candidates.prior[rows], candidates.old_vote[rows], new_vote):
            kept.append(old[old.concept == candidates.concept])
            rolled_back.append(candidates.concept)
            continue
        typical = (exemplars.belief[:, 1] >= TYPICAL).nonzero()[:, 0]
        typical = typical[spread(len(typical), MOST_CLUSTERED)]
        if len(typical) >= SMALLEST:
            of_each, leaders = cluster(cosines[typical][:, typical])
            exemplars = replace(exemplars, subcategory=exemplars.subcategory.index_put((typical,), of_each))
            for number, row in enumerate(rows[typical[leaders]].tolist()):
                corners = None if candidates.corners is None else candidates.corners[row]
                size = int((of_each == number).sum())
                icons.append(Icon(candidates.concept, number, size, int(candidates.photo[row]), corners))
        kept.append(exemplars)
    return Retrained(Exemplars.join(kept), icons, rolled_back)


def drifts(prior: Tensor, old_vote: Tensor, new_vote: Tensor) -> bool:
    """Whether the new votes, each cast by other photos, agree clearly less with the prior than the old ones did.

    With no old votes the bar is chance. It needs no labels, and the prior is beyond the learner's reach.
    """
    return _agreement(prior, new_vote) < _agreement(prior, old_vote) - DRIFT


def _agreement(prior: Tensor, votes: Tensor) -> float:
    return float(torch.cosine_similarity(prior - prior.mean(), votes - votes.mean(), dim=0, eps=1e-3))


def _choose(belief: Tensor, reach: int) -> Tensor:
    """The best few all, lest a rare concept lose its positives, and a sample of the rest. The best come first."""
    best = belief.argsort(descending=True, stable=True)[:reach]
    top, rest = best[:FEWEST_EXEMPLARS], best[FEWEST_EXEMPLARS:]
    return torch.cat([top, rest[spread(len(rest), MOST_EXEMPLARS - FEWEST_EXEMPLARS)]])


def _candidates(scores: Scores, detectors: Detectors, verdicts: Verdicts) -> Iterator[Candidates]:
    seen = scores.seen
    old_votes = seen.object_experience.vote[:, 0]
    without_facts = seen.plain_objects(ECHO).sigmoid(), seen.plain_scenes().sigmoid()
    with_facts = scores.objects(ECHO).sigmoid(), scores.scenes().sigmoid()
    object_beliefs, scene_beliefs = (
        torch.stack(both, -1)
        for both in zip(*(verdicts.overrule(seen, detectors, *b) for b in (without_facts, with_facts)), strict=True)
    )

    def unsorted(concept: int, photo: Tensor, box: Tensor, belief: Tensor) -> Exemplars:
        every = (torch.full_like(photo, value) for value in (concept, NO_SUBCATEGORY))
        return Exemplars(next(every), seen.photos.slot[photo], box, belief, torch.ones(len(photo)), next(every))

    for column, rows in grouped(seen.objects.column):
        concept, found = int(detectors.objects.ids[column]), seen.objects[rows]
        exemplars = unsorted(concept, found.photo, found.box, object_beliefs[rows])
        yield Candidates(concept, exemplars, found.photo, found.corners, found.look, old_votes[rows])
    photo = torch.arange(len(seen.photos))
    for concept, column in detectors.scenes.columns.items():
        exemplars = unsorted(concept, photo, torch.full_like(photo, WHOLE_PHOTO), scene_beliefs[:, column])
        old_vote = seen.scene_experience.vote[:, column, 0]
        yield Candidates(concept, exemplars, photo, None, seen.photos.scenes[:, column], old_vote)
