"""Retraining: each concept chooses new exemplars, unless they would make it drift."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from neil.learner import scenes
from neil.learner.arrays import grouped, spread
from neil.learner.detectors import Detectors
from neil.learner.exemplars import NO_SUBCATEGORY, WHOLE_PHOTO, Exemplars, Jury, count_votes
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


def retrain(
    scores: Scores, old: Exemplars, detectors: Detectors, verdicts: Verdicts, store: VectorStore, original: Tensor
) -> Retrained:
    """`original` marks the photos that may give exemplars: a near-duplicate would only echo its twin."""
    kept, icons, rolled_back = [Exemplars.none()], [], []
    reach = max(FEWEST_EXEMPLARS, len(scores.seen.photos) // PHOTOS_AN_EXEMPLAR)
    for candidates in _candidates(scores, detectors, verdicts):
        rows = original[candidates.photo].nonzero()[:, 0]
        rows = rows[_choose(candidates.exemplars.belief[rows, 0], reach)]
        if not len(rows):
            continue
        exemplars = candidates.exemplars[rows]
        cosines = Jury(exemplars, store).among_themselves()
        if _would_drift(candidates, rows, cosines):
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


def _would_drift(candidates: Candidates, rows: Tensor, cosines: Tensor) -> bool:
    exemplars = candidates.exemplars[rows]
    belief = exemplars.belief[:, 0]
    # Where a person has spoken, the belief is 0 or 1 and outranks the prior.
    anchor = torch.where((belief == 0) | (belief == 1), belief.logit(0.01), candidates.prior[rows])
    compared = replace(exemplars, belief=torch.stack([belief, anchor.sigmoid()], 1))
    votes = count_votes(compared, cosines, exemplars.slot)
    new_vote, first_vote = (scene_vote if candidates.corners is None else object_vote)(votes).T
    return drifts(anchor, new_vote, candidates.old_vote[rows], first_vote)


def drifts(anchor: Tensor, new_vote: Tensor, *earlier_votes: Tensor) -> bool:
    """Whether new votes, each cast by other photos, agree clearly less with the prior than earlier ones.

    The earlier ones are the last iteration's, and those that the prior itself would cast, so that small steps
    cannot add up. It needs no labels, and the prior is beyond the learner's reach.
    """
    return _agreement(anchor, new_vote) < max(_agreement(anchor, votes) for votes in earlier_votes) - DRIFT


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
        concepts, subcategory = torch.full_like(photo, concept), torch.full_like(photo, NO_SUBCATEGORY)
        return Exemplars(concepts, seen.photos.slot[photo], box, belief, torch.ones(len(photo)), subcategory)

    for column, rows in grouped(seen.objects.column):
        concept, found = int(detectors.objects.ids[column]), seen.objects[rows]
        exemplars = unsorted(concept, found.photo, found.box, object_beliefs[rows])
        yield Candidates(concept, exemplars, found.photo, found.corners, found.look, old_votes[rows])
    photo, by_priors = torch.arange(len(seen.photos)), scenes.settle(seen.photos.scenes)
    for concept, column in detectors.scenes.columns.items():
        exemplars = unsorted(concept, photo, torch.full_like(photo, WHOLE_PHOTO), scene_beliefs[:, column])
        old_vote = seen.scene_experience.vote[:, column, 0]
        yield Candidates(concept, exemplars, photo, None, by_priors[:, column], old_vote)
