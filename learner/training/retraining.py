"""Retraining: each concept chooses new exemplars, unless they would make it drift."""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from neil.learner.compute.arrays import grouped, spread
from neil.learner.compute.geometry import area
from neil.learner.scoring.predictions import object_vote, scene_vote
from neil.learner.store.vectors import VectorStore
from neil.learner.training.examples import Examples
from neil.learner.training.exemplars import WHOLE_PHOTO, Exemplars, count_votes, index_exemplars
from neil.learner.training.subcategories import SMALLEST, cluster, showpieces

TYPICAL = 0.8
"""An exemplar this probable helps to define subcategories."""
MOST_CLUSTERED = 80
DRIFT = 0.15
"""The fall in agreement with the prior at which new exemplars are refused."""


class Icon(NamedTuple):
    concept: int
    number: int
    size: int
    slot: int
    corners: Tensor | None


class Retrained(NamedTuple):
    exemplars: Exemplars
    icons: list[Icon]
    rolled_back: list[int]


def retrain(examples: Examples, old: Exemplars, store: VectorStore) -> Retrained:
    kept, icons, rolled_back = [Exemplars.none()], [], []
    of_concepts = {concept: examples[rows] for concept, rows in grouped(examples.concept)}
    indexes = index_exemplars((own.exemplars() for own in of_concepts.values()), store)
    for (concept, own), index in zip(of_concepts.items(), indexes, strict=True):
        exemplars, cosines, whole = index.exemplars, index.among_themselves(), bool(own.box[0] == WHOLE_PHOTO)
        if _would_drift(own, cosines, whole):
            kept.append(old[old.concept == concept])
            rolled_back.append(concept)
            continue
        typical = (exemplars.belief[:, 1] >= TYPICAL).nonzero()[:, 0]
        typical = typical[spread(len(typical), MOST_CLUSTERED)]
        if len(typical) >= SMALLEST:
            clusters = cluster(among_typical := cosines[typical][:, typical])
            of_each, leaders = clusters.of_each, showpieces(clusters, among_typical, area(own.corners[typical]))
            exemplars = replace(exemplars, subcategory=exemplars.subcategory.index_put((typical,), of_each))
            for number, row in enumerate(typical[leaders].tolist()):
                size = int((of_each == number).sum())
                icons.append(Icon(concept, number, size, int(own.slot[row]), None if whole else own.corners[row]))
        kept.append(exemplars)
    return Retrained(Exemplars.join(kept), icons, rolled_back)


def _would_drift(own: Examples, cosines: Tensor, whole: bool) -> bool:
    belief = own.belief[:, 0]
    # Where a person has spoken, the belief is 0 or 1 and outranks the prior.
    anchor = torch.where((belief == 0) | (belief == 1), belief.logit(0.01), own.prior)
    compared = replace(own.exemplars(), belief=torch.stack([belief, anchor.sigmoid()], 1))
    new_vote, first_vote = (scene_vote if whole else object_vote)(count_votes(compared, cosines, own.slot)).T
    return drifts(anchor, new_vote, own.old_vote, first_vote)


def drifts(anchor: Tensor, new_vote: Tensor, *earlier_votes: Tensor) -> bool:
    """Whether new votes, each cast by other photos, agree clearly less with the prior than earlier ones.

    The earlier ones are the last iteration's, and those that the prior itself would cast, so that small steps
    cannot add up. It needs no labels, and the prior is beyond the learner's reach.
    """
    return _agreement(anchor, new_vote) < max(_agreement(anchor, votes) for votes in earlier_votes) - DRIFT


def _agreement(prior: Tensor, votes: Tensor) -> float:
    return float(torch.cosine_similarity(prior - prior.mean(), votes - votes.mean(), dim=0, eps=1e-3))
