"""The learnt part of a detector: remembered examples, which vote on whatever looks like them.

A concept remembers its surest instances and its near misses, which are its hard negatives. Likeness is measured
in both views at once, so what one view has understood corrects the other.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.learner.compute.arrays import Columns
from neil.learner.perception.hardware import best_device
from neil.learner.store.vectors import VectorStore
from neil.learner.store.views import VIEWS

WHOLE_PHOTO = -1
SHARPNESS = 16.0
"""How fast an exemplar's say falls with its cosine."""
VERDICT_SAY = 4.0
"""A person's verdict has the say of this many learnt exemplars."""
HALF_TRUST = 3.0
"""The number of sure examples at which a concept's votes count half."""
NO_SUBCATEGORY = -1
BOX_VIEWS = [view.name for view in VIEWS]
GATHERED = 2**14
"""About so many exemplars are read at once."""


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


class ExemplarIndex:
    """The exemplars of one concept, with their vectors. Those are kept in eight bits, as a large base has many."""

    def __init__(self, exemplars: Exemplars, views: Sequence[Tensor]) -> None:
        self.exemplars = exemplars
        self._centres = [view.mean(0) for view in views]
        members = self._centred(views)
        self._steps = members.abs().amax(1).clamp_(min=1e-9) / 127
        self._members = members.div_(self._steps[:, None]).round_().to(torch.int8)

    def vote(self, views: Sequence[Tensor], slots: Tensor) -> Votes:
        """`slots` are the photos of the things voted on: no photo votes on itself. It runs where the views lie."""
        device = views[0].device
        cosines = (self._centred(views) @ self._members.to(device).float().T).mul_(self._steps.to(device))
        votes = count_votes(self.exemplars.to(device), cosines, slots.to(device))
        return Votes(*(part.cpu() for part in votes))

    def among_themselves(self) -> Tensor:
        """The members' cosines."""
        members = self._members.to(best_device()) * self._steps.to(best_device())[:, None]
        return (members @ members.T).cpu()

    def _centred(self, views: Sequence[Tensor]) -> Tensor:
        """Unit vectors over all views, taken about the members' centre, where their differences show."""
        centred = [view - centre.to(view.device) for view, centre in zip(views, self._centres, strict=True)]
        return torch.cat([normalize(view, out=view) for view in centred], 1).div_(len(views) ** 0.5)


def index_exemplars(of_concepts: Iterable[Exemplars], store: VectorStore) -> Iterator[ExemplarIndex]:
    """Many concepts' vectors are read together, because each reading visits every shard."""
    waiting, count = list[Exemplars](), 0
    for exemplars in of_concepts:
        waiting.append(exemplars)
        if (count := count + len(exemplars)) >= GATHERED:
            yield from _indexes(waiting, store)
            waiting, count = [], 0
    yield from _indexes(waiting, store)


def _indexes(of_concepts: Sequence[Exemplars], store: VectorStore) -> Iterator[ExemplarIndex]:
    views: dict[int, Sequence[Tensor]] = {}
    for whole in {bool(exemplars.box[0] == WHOLE_PHOTO) for exemplars in of_concepts}:
        alike = {n: own for n, own in enumerate(of_concepts) if bool(own.box[0] == WHOLE_PHOTO) == whole}
        joined, sizes = Exemplars.join(list(alike.values())), list(map(len, alike.values()))
        read = (
            [store.gather("scene", joined.slot)]
            if whole
            else [store.gather(v, joined.slot, joined.box) for v in BOX_VIEWS]
        )
        views.update(zip(alike, zip(*(view.split(sizes) for view in read), strict=True), strict=True))
    return (ExemplarIndex(exemplars, views[n]) for n, exemplars in enumerate(of_concepts))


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
