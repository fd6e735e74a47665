"""Chooses the exemplars on which a verdict would teach most.

A verdict teaches through its vote on things that look alike. So the best doubt is unsure itself, and resembles
many other unsure sightings of its concept. That often puts it under the bar for a label.
"""

from collections.abc import Iterator
from typing import NamedTuple

from neil.graph import Graph
from neil.learner.compute.arrays import best_of_each, grouped
from neil.learner.compute.geometry import to_pixels
from neil.learner.store.vectors import VectorStore
from neil.learner.training.exemplars import WHOLE_PHOTO, ExemplarIndex, Exemplars, index_exemplars
from neil.ontology.doubts import Doubt

COMPARED = 100
"""How many of a concept's exemplars are compared with each other, the least sure first."""
DOUBTS_A_CONCEPT = 24
SURE = 0.98
"""An exemplar this probable, or this improbable, is not in doubt."""


class _Choice(NamedTuple):
    turn: int
    """Its rank within its concept."""
    worth: float
    concept: int
    slot: int
    corners: list[float] | None
    belief: float


def find_doubts(graph: Graph, exemplars: Exemplars, store: VectorStore) -> list[Doubt]:
    """The queue. Concepts take turns, since each counts the same in what a base knows."""
    doubt = (exemplars.belief[:, 1] - 0.5).abs()
    least_sure = (
        exemplars[rows[doubt[rows].argsort(stable=True)[:COMPARED]]] for _, rows in grouped(exemplars.concept)
    )
    choices = [choice for index in index_exemplars(least_sure, store) for choice in _choose(index, store)]
    slots = {choice.slot for choice in choices}
    ids = {slot: id for id, slot in graph.photos.slots().items() if slot in slots}
    photos, doubts = graph.photos.by_ids(ids.values()), []
    for choice in sorted(choices, key=lambda choice: (choice.turn, -choice.worth)):
        photo = photos[ids[choice.slot]]
        box = to_pixels(choice.corners, photo.width, photo.height) if choice.corners else None
        if box is None or (box.width > 0 and box.height > 0):
            doubts.append(Doubt(photo.id, choice.concept, box, round(choice.belief, 4)))
    return doubts


def _choose(index: ExemplarIndex, store: VectorStore) -> Iterator[_Choice]:
    """From one concept's exemplars, at most one a photo."""
    exemplars = index.exemplars
    belief = exemplars.belief[:, 1]
    variance, elsewhere = belief * (1 - belief), exemplars.slot[:, None] != exemplars.slot
    worth = variance * (index.among_themselves().square() * elsewhere @ variance)
    rows = best_of_each(exemplars.slot, worth)
    rows = rows[variance[rows] > SURE * (1 - SURE)]
    rows = rows[worth[rows].argsort(descending=True, stable=True)[:DOUBTS_A_CONCEPT]]
    chosen = exemplars[rows]
    whole = exemplars.box[0] == WHOLE_PHOTO
    corners = [None] * len(rows) if whole else store.gather("boxes", chosen.slot, chosen.box).tolist()
    columns = worth[rows].tolist(), chosen.concept.tolist(), chosen.slot.tolist(), corners, belief[rows].tolist()
    return (_Choice(turn, *row) for turn, row in enumerate(zip(*columns, strict=True)))
