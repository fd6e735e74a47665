"""Combines a concept's imaginary priors with its name and its seeds.

An imaginary prior is one direction in one view, and has no scale. So it is trained on examples, inside its cone, which
also gives it the second view and the scale of other detectors.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.learner.priors.cone_solver import Cone
from neil.learner.priors.discovery import MOST_GROWN
from neil.learner.priors.names import rows_of
from neil.learner.priors.seeder import Seeded, Seeder
from neil.learner.priors.senses import Senses
from neil.learner.store.records import Features
from neil.learner.store.views import REGION
from neil.learner.tuning import MEANINGFUL_NAME
from neil.ontology.studies import ImaginaryPrior

BEST_PHOTOS = 3
"""Whether a name is meaningful is judged by its mean score in so many photos."""
BESIDE_NAME = 0.1
"""The most that imagination weighs beside a name that means something."""
WORTH = 2.0
"""Beside seeds, imagination weighs at most as much as so many of them."""
DISAGREEING, AGREEING = 0.8, 0.95
"""Its weight rises from nothing to that most, as its examples outscore these shares of all windows."""
NEAR_THE_BEST = 0.8
"""On its own, it takes for examples the windows that are at least this share as like it as its best."""
CLEAR, PENALTY = 0.6, 15.0
"""Examples less like it than this cosine are no clear instances, and lose so many log-odds for each unit."""


class Combined(NamedTuple):
    senses: Senses
    shares: dict[int, float]
    """Of each imaginary prior, by its id. What is left belongs to the name and the seeds."""


def combine(seeder: Seeder, found: Seeded, known: Senses, priors: Sequence[ImaginaryPrior]) -> Combined:
    """`known` is the detector that the concept has without them."""
    # A template's variance falls with yes · no / trials.
    weights = normalize(torch.tensor([p.origin.yes * p.origin.no / max(1, p.origin.trials) + 1 for p in priors]), 1, 0)
    directions = torch.cat([rows_of(prior.vector, known.directions(REGION).shape[1]) for prior in priors])[
        :, :-1
    ].double()
    axis = weights.double() @ normalize(directions, dim=1, eps=1e-300)
    if axis.norm() < 1e-6:  # they cancel out
        return Combined(known, {})
    cone = Cone.around(axis.numpy(), float(weights @ torch.tensor([float(prior.angle) for prior in priors])))
    senses, share = _combine(seeder, found, known, cone)
    return Combined(senses, {prior.id: share * weight for prior, weight in zip(priors, weights.tolist(), strict=True)})


def _combine(seeder: Seeder, found: Seeded, known: Senses, cone: Cone) -> tuple[Senses, float]:
    axis = torch.tensor(cone.axis).float()
    if found.windows:
        examples = Features.join(found.windows)
        most = BESIDE_NAME if found.known_by_name else WORTH / (WORTH + found.examples)
    elif named := _named_examples(seeder, found):
        examples, most = named, BESIDE_NAME
    else:  # the name may yet mean something that these photos lack, so it stays as a sense
        return Senses.join([_alone(seeder, cone, axis), known]), 1 / (1 + len(known))
    usual = (seeder.trainer.negatives.vectors[REGION] @ axis).flatten()
    outscored = float((examples.vectors[REGION] @ axis > usual).float().mean(1).median())
    share = most * min(1, max(0, (outscored - DISAGREEING) / (AGREEING - DISAGREEING)))
    return known.towards(seeder.trainer.train(examples, cone), share), share


def _named_examples(seeder: Seeder, found: Seeded) -> Features | None:
    """What the name finds in the collection, unless it finds next to nothing."""
    recognition = seeder.trainer.recognition(found.name, seeder.collection)
    if recognition.amax(1).topk(min(BEST_PHOTOS, len(recognition))).values.mean() < MEANINGFUL_NAME:
        return None
    return _best_windows(seeder, recognition, bar=0)[0]


def _alone(seeder: Seeder, cone: Cone, axis: Tensor) -> Senses:
    """Trained on what the prior itself finds in the collection."""
    whitening = seeder.trainer.whitenings[REGION]
    template = normalize(torch.linalg.solve(whitening.matrix, axis), dim=0)
    likeness = torch.cat([whitening(batch) @ template for batch in seeder.collection.vectors[REGION].split(256)])
    best = float(likeness.max())
    examples, likeness = _best_windows(seeder, likeness, bar=best - (1 - NEAR_THE_BEST) * abs(best))
    sense = seeder.trainer.train(examples, cone)
    # In photos that lack the concept, the likeliest windows must not pass for it.
    return sense.shifted(-PENALTY * max(0, CLEAR - float(likeness.mean())))


def _best_windows(seeder: Seeder, scores: Tensor, bar: float) -> tuple[Features, Tensor]:
    """At most one a photo, with their scores. `scores` are (photos, windows)."""
    best, window = scores.max(1)
    best, photo = best.topk(min(MOST_GROWN, int((best >= bar).sum())))
    return seeder.collection.pick(photo, window[photo]), best
