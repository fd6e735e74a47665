"""The full test of candidates: both views must see them, and see something that has no name yet."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from neil.learner.candidates.screening import Glimpses
from neil.learner.candidates.words import Words
from neil.learner.compute.arrays import best_of_each
from neil.learner.priors.names import Senses
from neil.learner.scoring.attributes import LABEL_BAR, REGION_SPREAD, SEMANTIC_SPREAD
from neil.learner.scoring.objects import appearance_of
from neil.learner.scoring.scenes import NO_SCENE
from neil.learner.store.records import Features
from neil.learner.store.vectors import VectorStore
from neil.ontology import Kind
from neil.ontology.candidates import Look
from neil.ontology.facts import MIN_SUPPORT
from neil.ontology.progress import Progress

BEST = 8
"""A candidate is judged by its clearest photos, which would be the first that a person sees."""
AGREEMENT = 0.6
"""The share of those in which the second view must agree."""
CLEAR = 1.5
LAG = 3.0
"""How far the second view may prefer another word. Some other word for a thing nearly always does a little better."""
VAGUE = 0.48
"""Above this cosine with the centre of the broad words, a name such as "action" fits nearly anything."""
DISTINCT, DISTINCT_FROM_HEAD = 1.0, 2.0
"""By how much a name must beat those already taken, and those that end as it does."""


class Evidence(NamedTuple):
    """A candidate's clearest box in each photo, the clearest first."""

    shown: Tensor
    """(photos,): whether both views agree."""
    fits: Tensor
    """(photos, words): how well each candidate and concept fits that box."""


class Scales:
    """Weighs candidates of one kind against each other and against the concepts. The candidates' rows come first."""

    def __init__(
        self, kind: Kind, candidates: Words, known: Mapping[Kind, Words], background: Senses, store: VectorStore
    ) -> None:
        self.kind, self.words = kind, candidates + known[kind]
        self._objects, self._store = known[Kind.OBJECT].senses, store
        self._broad, self._no_attribute = background[:-1], background[-1:]

    def weigh(self, row: int, glimpses: Glimpses) -> Evidence:
        seen = self._features(glimpses)
        vectors = seen.scene if self.kind is Kind.SCENE else seen.semantic[:, 0]
        region, semantic = self.words.senses.in_regions(seen)[:, 0], self.words.senses.in_semantics(vectors)
        broad, own = self._broad.in_semantics(vectors), semantic[:, row]
        shown = (own > semantic.amax(1) - LAG) & (own > broad.amax(1))
        if self.kind is Kind.OBJECT:
            clarity = appearance_of(region[:, row, None], own[:, None], broad)[:, 0]
        elif self.kind is Kind.SCENE:
            clarity = own - NO_SCENE
            shown &= (own[:, None] > self._objects.in_semantics(vectors)).all(1)  # else it is a photo of a thing
        else:
            in_region = (region[:, row] - self._no_attribute.in_regions(seen)[:, 0, 0]) / REGION_SPREAD
            in_semantics = (own - self._no_attribute.in_semantics(vectors)[:, 0]) / SEMANTIC_SPREAD
            clarity = in_region.minimum(in_semantics) - LABEL_BAR + CLEAR
            shown &= self._clearest_on_its_object(seen, clarity)
        best = best_of_each(glimpses.slot, clarity)
        best = best[clarity[best].argsort(descending=True, stable=True)]
        return Evidence((shown & (clarity > CLEAR))[best], (region + semantic / 2)[best])

    def is_vague(self, row: int) -> bool:
        centre, _ = self._broad.directions()
        return self.kind is Kind.OBJECT and bool(self.words.senses.region[row, :-1] @ centre > VAGUE)

    def _clearest_on_its_object(self, seen: Features, clarity: Tensor) -> Tensor:
        """A noun fits many boxes of one thing, and an adjective fits many things. So each object counts once."""
        objects = Senses.join([self._objects, self._broad]).in_regions(seen)[:, 0].argmax(1)
        return torch.zeros(len(seen), dtype=torch.bool).index_fill_(0, best_of_each(objects, clarity), True)

    def _features(self, glimpses: Glimpses) -> Features:
        """Each box as a photo of its own."""
        fields = ("boxes", "region", "shift", "scale", "semantic")
        boxes = {field: self._store.gather(field, glimpses.slot, glimpses.box)[:, None] for field in fields}
        return Features(**boxes, scene=self._store.gather("scene", glimpses.slot))


def choose(scales: Scales, glimpses: Sequence[Glimpses], progress: Progress) -> list[Look]:
    """Of several names for one thing, the one with the fewest words wins, and then the one that most photos show."""
    looks, leads, ranks = [], {}, {}
    for row, own in enumerate(glimpses):
        shown, fits = scales.weigh(row, own)
        support = int(shown.sum())
        looks.append(Look(support, "The word is too vague." if scales.is_vague(row) else _doubt(shown)))
        if looks[row].reason is None:
            clearest = fits[shown][:BEST]
            leads[row] = (clearest[:, row, None] - clearest).median(0).values
            ranks[row] = len(scales.words.names[row].split()), -support
        progress(f"Weighing candidate {scales.kind}s", row + 1, len(glimpses))

    names = scales.words.names
    needed = torch.full((len(names),), -torch.inf)
    needed[len(glimpses) :] = DISTINCT
    taken: list[int] = []
    for row in sorted(ranks, key=ranks.__getitem__):
        last_word = names[row].split()[-1]
        akin = scales.words.heads(names[row]) + [other for other in taken if names[other].endswith(f" {last_word}")]
        shortfall = needed.index_fill(0, torch.tensor(akin).long(), DISTINCT_FROM_HEAD) - leads[row]
        if shortfall.max() > 0:
            looks[row] = looks[row]._replace(reason=f'It looks no different from "{names[int(shortfall.argmax())]}".')
        else:
            needed[row] = DISTINCT
            taken.append(row)
    return looks


def _doubt(shown: Tensor) -> str | None:
    if shown.sum() < MIN_SUPPORT:
        return f"Fewer than {MIN_SUPPORT} photos show it clearly."
    if shown[:BEST].float().mean() < AGREEMENT:
        return "Other words fit its clearest photos better."
    return None
