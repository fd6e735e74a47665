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
HALF_TRUST = 3.0
"""The number of sure examples at which a concept's votes count half."""
NO_SUBCATEGORY = -1
BOX_VIEWS = ("region", "semantic")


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


class Votes(NamedTuple):
    share: Tensor
    """(queries, 2): the mean belief of the exemplars nearby."""
    trust: Tensor
    """(queries, 1), from 0 to 1: whether other photos hold enough good examples to be heard."""
    subcategory: Tensor


class Jury:
    """The exemplars of one concept, with their vectors."""

    def __init__(self, exemplars: Exemplars, store: VectorStore) -> None:
        self._exemplars = exemplars
        if exemplars.box[0] == WHOLE_PHOTO:
            views = [store.gather("scene", exemplars.slot)]
        else:
            views = [store.gather(view, exemplars.slot, exemplars.box) for view in BOX_VIEWS]
        self._centres = [view.mean(0) for view in views]
        self._members = self._centred(views)

    def vote(self, views: list[Tensor], slots: Tensor) -> Votes:
        """`slots` are the photos of the things voted on: no photo votes on itself."""
        return count_votes(self._exemplars, self._centred(views) @ self._members.T, slots)

    def among_themselves(self) -> Tensor:
        """The members' cosines."""
        return self._members @ self._members.T

    def _centred(self, views: list[Tensor]) -> Tensor:
        """Unit vectors over all views, taken about the members' centre, where their differences show."""
        centred = [normalize(view - centre) for view, centre in zip(views, self._centres, strict=True)]
        return torch.cat(centred, 1).div_(len(views) ** 0.5)


def count_votes(exemplars: Exemplars, cosines: Tensor, slots: Tensor) -> Votes:
    """From the cosines between things in these photos and the exemplars."""
    named = exemplars.subcategory != NO_SUBCATEGORY
    subcategory = torch.full_like(slots, NO_SUBCATEGORY)
    if named.any():
        subcategory = exemplars.subcategory[named][cosines[:, named].argmax(1)]
    heard = (slots[:, None] != exemplars.slot) * exemplars.say
    # A verdict is a good example whichever way it went.
    examples = heard @ torch.where(exemplars.say > 1, 1, exemplars.belief[:, 0].square())[:, None]
    say = (cosines * SHARPNESS).exp_().mul_(heard)
    share = say @ exemplars.belief / (say.sum(1, keepdim=True) + 1e-9)
    return Votes(share, examples / (examples + HALF_TRUST), subcategory)
