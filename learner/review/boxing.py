"""Chooses the photos that are most worth boxing next.

A concept gains less from each further box, so the best photo holds many boxes of the concepts that have fewest. A photo
that resembles one already boxed or chosen is worth less.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.learner.compute.arrays import spread
from neil.learner.knowledge import Knowledge
from neil.learner.mining.observations import Observations

QUEUE, SHORTLIST, MOST_COMPARED = 50, 1000, 1000
HEAD_START = 2.0
"""The boxes that a name alone is worth."""
REPEATS = 0.7
"""So many boxes of one concept in one photo teach as much as their number to this power."""
UNSEEN = 0.05
"""The boxes of each concept that any photo is expected to hold, beyond those that are detected."""


def photos_to_box(known: Knowledge, observations: Observations) -> list[tuple[int, float]]:
    """Slots, each with its worth once those before it are boxed."""
    objects, verdicts = known.detectors.objects.ids, known.verdicts
    taught = objects[known.detectors.objects.trained.taught & torch.isin(objects, verdicts.complete.concept)]
    concepts = (taught if len(taught) else objects).sort().values
    boxed = verdicts.complete.slot.unique()
    slots = known.slots[~torch.isin(known.slots, boxed)]
    if not (len(slots) and len(concepts)):
        return []
    confirmed = verdicts.judged[verdicts.judged.confirmed]
    certain = torch.ones(len(confirmed))
    held = HEAD_START + _counts(confirmed.slot, confirmed.concept, certain, confirmed.slot.unique(), concepts).sum(0)

    def expected(slots: Tensor) -> Tensor:
        return UNSEEN + _counts(
            observations.slot, observations.concept.long(), observations.probability, slots, concepts
        )

    worth = torch.cat([(expected(some) / held).log1p().sum(1) for some in slots.split(2**14)])
    slots = slots[worth.argsort(descending=True, stable=True)[:SHORTLIST].sort().values]
    vectors = known.store.gather("scene", torch.cat([slots, boxed[spread(len(boxed), MOST_COMPARED)]]))
    vectors = normalize(vectors - vectors.mean(0))
    likeness = (vectors[: len(slots)] @ vectors.T).clamp(0, 1)
    nearest = likeness[:, len(slots) :].amax(1) if len(boxed) else torch.zeros(len(slots))

    boxes, queue, waiting = expected(slots), [], torch.ones(len(slots), dtype=torch.bool)
    for _ in range(min(QUEUE, len(slots))):
        worth = (boxes / held).log1p().sum(1) * (1 - nearest.square())
        best = int(worth.masked_fill(~waiting, -1).argmax())
        queue.append((int(slots[best]), float(worth[best])))
        held, nearest, waiting[best] = held + boxes[best], nearest.maximum(likeness[:, best]), False
    return queue


def _counts(slot: Tensor, concept: Tensor, probability: Tensor, slots: Tensor, concepts: Tensor) -> Tensor:
    """(slots, concepts), both sorted: what these rows would teach, in boxes from different photos."""
    wanted = torch.isin(slot, slots) & torch.isin(concept, concepts)
    cells = torch.searchsorted(slots, slot[wanted]), torch.searchsorted(concepts, concept[wanted])
    counts = torch.zeros(len(slots), len(concepts)).index_put_(cells, probability[wanted], accumulate=True)
    return counts.minimum(counts.pow(REPEATS))
