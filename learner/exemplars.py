"""The learnt part of a detector: remembered examples, which vote on whatever looks like them.

A concept remembers its surest instances and its near misses, which are its hard negatives. Likeness is measured
in both views at once, so what one view has understood corrects the other.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.learner.arrays import Columns
from neil.learner.vectors import VectorStore

WHOLE_PHOTO = -1
SHARPNESS = 16.0
"""How fast an exemplar's say falls with its cosine."""
VERDICT_SAY = 4.0
"""A person's verdict has the say of this many learnt exemplars."""
NO_SUBCATEGORY = -1


@dataclass(frozen=True, slots=True)
class Exemplars(Columns):
    concept: Tensor
    slot: Tensor
    box: Tensor
    """`WHOLE_PHOTO` for a scene."""
    belief: Tensor
    """(exemplars, 2): the probability of being the concept, as judged without facts and with them.

    Facts are mined from votes of the first kind alone, so that no fact can confirm itself.
    """
    say: Tensor
    subcategory: Tensor

    @classmethod
    def none(cls) -> Self:
        no_rows = torch.empty(0, dtype=torch.int64)
        return cls(no_rows, no_rows, no_rows, torch.empty(0, 2), torch.empty(0), no_rows)

    def views(self, store: VectorStore) -> list[Tensor]:
        """The vectors of exemplars of one concept."""
        if self.box[0] == WHOLE_PHOTO:
            return [store.gather("scene", self.slot)]
        return [store.gather(view, self.slot, self.box) for view in ("region", "semantic")]


class Votes(NamedTuple):
    share: Tensor
    """(queries, 2): the mean belief of the exemplars nearby."""
    trust: float
    """From 0 to 1: whether the concept has enough good examples to be heard."""
    subcategory: Tensor


def likeness(queries: list[Tensor], remembered: list[Tensor]) -> Tensor:
    """(queries, exemplars): cosines about the exemplars' centre, where their differences show, over all views."""
    total = torch.zeros(len(queries[0]), len(remembered[0]))
    for asked, known in zip(queries, remembered, strict=True):
        centre = known.mean(0)
        total.addmm_(normalize(asked - centre), normalize(known - centre).T)
    return total / len(queries)


def vote(exemplars: Exemplars, remembered: list[Tensor], queries: list[Tensor], slots: Tensor) -> Votes:
    """The vote of one concept's exemplars on each query. `slots` are the queries' photos: none votes on itself."""
    cosines = likeness(queries, remembered)
    named = exemplars.subcategory != NO_SUBCATEGORY
    subcategory = torch.full_like(slots, NO_SUBCATEGORY)
    if named.any():
        subcategory = exemplars.subcategory[named][cosines[:, named].argmax(1)]
    say = cosines.mul_(SHARPNESS).exp_().mul_(exemplars.say).masked_fill_(slots[:, None] == exemplars.slot, 0)
    examples = float(exemplars.say @ exemplars.belief[:, 0].square())
    return Votes(say @ exemplars.belief / (say.sum(1, keepdim=True) + 1e-9), examples / (examples + 3), subcategory)
