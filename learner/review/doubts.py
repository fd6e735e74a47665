"""Chooses the detections on which a verdict would teach most.

A verdict moves the scores of things that look alike. So the best doubt is unsure itself, and resembles many other
unsure detections of its concept. That often puts it under the bar for a label.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import torch

from neil.learner.compute.arrays import best_first, best_of_each, grouped, within_groups
from neil.learner.compute.geometry import to_pixels
from neil.learner.knowledge import Knowledge
from neil.learner.store.records import WHOLE_PHOTO, Features
from neil.learner.training.examples import Examples
from neil.ontology import Photo
from neil.ontology.doubts import Doubt

COMPARED = 60
"""How many of a concept's examples are compared with each other, the least sure first."""
DOUBTS_A_CONCEPT = 24
SURE = 4.0
"""An example this far from even odds is not in doubt."""
_ROWS_AT_ONCE = 128 * COMPARED


class _Choice(NamedTuple):
    turn: int
    """Its rank within its concept."""
    worth: float
    doubt: Doubt


def find_doubts(known: Knowledge, photos: Mapping[int, Photo]) -> list[Doubt]:
    """The queue. Concepts take turns, since each counts the same in what a base knows. `photos` are by slot."""
    unsure = known.examples[known.examples.score.abs() < SURE]
    unsure = unsure[best_first(unsure.concept, -unsure.score.abs())]
    unsure = unsure[within_groups(unsure.concept, torch.ones_like(unsure.concept)) < COMPARED]
    choices: list[_Choice] = []
    for _, rows in grouped(torch.searchsorted(unsure.concept, unsure.concept) // _ROWS_AT_ONCE):
        some = unsure[rows]
        windows = known.store.windows(some.slot, some.box)  # of many concepts, as each reading visits every shard
        for _, own in grouped(some.concept):
            choices += _choose(some[own], windows[own], photos)
    return [choice.doubt for choice in sorted(choices, key=lambda choice: (choice.turn, -choice.worth))]


def _choose(examples: Examples, windows: Features, photos: Mapping[int, Photo]) -> Iterator[_Choice]:
    """From one concept's examples, at most one a photo."""
    probability = examples.score.sigmoid()
    variance, elsewhere = probability * (1 - probability), examples.slot[:, None] != examples.slot
    worth = variance * (windows.centred_cosines().square() * elsewhere @ variance)
    rows = best_of_each(examples.slot, worth)
    rows = rows[worth[rows].argsort(descending=True, stable=True)[:DOUBTS_A_CONCEPT]]
    columns = worth, probability, examples.concept, examples.slot, examples.box, examples.corners
    chosen = zip(*(column[rows].tolist() for column in columns), strict=True)
    for turn, (own_worth, score, concept, slot, number, corners) in enumerate(chosen):
        photo = photos[slot]
        box = None if number == WHOLE_PHOTO else to_pixels(corners, photo.width, photo.height)
        if box is None or box.has_area:
            yield _Choice(turn, own_worth, Doubt(photo.id, concept, box, round(score, 4)))
