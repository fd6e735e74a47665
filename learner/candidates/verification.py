"""The full test of candidates: both views must see them, and see something that has no name yet."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from neil.learner.candidates.screening import Hits
from neil.learner.candidates.words import Words
from neil.learner.compute.arrays import best_of_each
from neil.learner.priors.appearance import Background
from neil.learner.priors.senses import Senses
from neil.learner.store.records import Features
from neil.learner.store.vectors import VectorStore
from neil.learner.store.views import REGION, SEMANTIC, VIEWS
from neil.learner.tuning import ATTRIBUTE_BAR, VAGUE_NAME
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
DISTINCT, DISTINCT_FROM_HEAD = 1.0, 2.0
"""By how much a name must beat those already taken, and those that end as it does."""


class Evidence(NamedTuple):
    """A candidate's clearest box in each photo, the clearest first."""

    shown: Tensor
    """(photos,): whether both views agree."""
    fits: Tensor
    """(photos, words): how well each candidate and concept fits that box."""


class Verifier:
    """Compares candidates of one kind with each other and with the concepts. The candidates' rows come first."""

    def __init__(
        self, kind: Kind, candidates: Words, known: Mapping[Kind, Words], background: Background, store: VectorStore
    ) -> None:
        self.kind, self.words = kind, candidates + known[kind]
        self._objects, self._background, self._store = known[Kind.OBJECT].senses, background, store

    def evidence(self, row: int, hits: Hits) -> Evidence:
        seen, background, name = (
            self._store.windows(hits.slot, hits.box),
            self._background,
            self.words.senses[row : row + 1],
        )
        seen = seen.whole() if self.kind is Kind.SCENE else seen
        region, semantic = (self.words.senses.log_odds(view, seen)[:, 0] for view in (REGION, SEMANTIC))
        own, broad = semantic[:, row], background.broad_words.log_odds(SEMANTIC, seen)[:, 0]
        shown = (own > semantic.amax(1) - LAG) & (own > broad.amax(1))
        if self.kind is Kind.ATTRIBUTE:
            excess = torch.cat([background.attribute_excess(view, name, seen)[:, 0] for view in VIEWS], 1)
            clarity = excess.amin(1) - ATTRIBUTE_BAR + CLEAR
            shown &= self._clearest_on_its_object(seen, clarity)
        else:
            clarity = background.appearance(self.kind, name, seen).flatten()
        if self.kind is Kind.SCENE:  # or else it is a photo of an object
            shown &= (own[:, None] > self._objects.log_odds(SEMANTIC, seen)[:, 0]).all(1)
        best = best_of_each(hits.slot, clarity)
        best = best[clarity[best].argsort(descending=True, stable=True)]
        return Evidence((shown & (clarity > CLEAR))[best], (region + semantic / 2)[best])

    def is_vague(self, row: int) -> bool:
        cosine = self.words.senses.directions(REGION)[row] @ self._background.broad_words.centre(REGION)
        return self.kind is Kind.OBJECT and bool(cosine > VAGUE_NAME)

    def _clearest_on_its_object(self, seen: Features, clarity: Tensor) -> Tensor:
        """A noun fits many boxes of one thing, and an adjective fits many things. So each object counts once."""
        objects = Senses.join([self._objects, self._background.broad_words]).log_odds(REGION, seen)[:, 0].argmax(1)
        return torch.zeros(len(seen), dtype=torch.bool).index_fill_(0, best_of_each(objects, clarity), True)


def choose(verifier: Verifier, hits: Sequence[Hits], progress: Progress) -> list[Look]:
    """Of several names for one thing, the one with the fewest words wins, and then the one that most photos show."""
    looks, leads, ranks = [], {}, {}
    for row, own in enumerate(hits):
        shown, fits = verifier.evidence(row, own)
        support = int(shown.sum())
        looks.append(Look(support, "The word is too vague." if verifier.is_vague(row) else _objection(shown)))
        if looks[row].reason is None:
            clearest = fits[shown][:BEST]
            leads[row] = (clearest[:, row, None] - clearest).median(0).values
            ranks[row] = len(verifier.words.names[row].split()), -support
        progress(f"Testing candidate {verifier.kind}s", row + 1, len(hits))

    names = verifier.words.names
    needed = torch.full((len(names),), -torch.inf)
    needed[len(hits) :] = DISTINCT
    taken: list[int] = []
    for row in sorted(ranks, key=ranks.__getitem__):
        last_word = names[row].split()[-1]
        akin = verifier.words.heads(names[row]) + [other for other in taken if names[other].endswith(f" {last_word}")]
        shortfall = needed.index_fill(0, torch.tensor(akin).long(), DISTINCT_FROM_HEAD) - leads[row]
        if shortfall.max() > 0:
            looks[row] = looks[row]._replace(reason=f'It looks no different from "{names[int(shortfall.argmax())]}".')
        else:
            needed[row] = DISTINCT
            taken.append(row)
    return looks


def _objection(shown: Tensor) -> str | None:
    if shown.sum() < MIN_SUPPORT:
        return f"Fewer than {MIN_SUPPORT} photos show it clearly."
    if shown[:BEST].float().mean() < AGREEMENT:
        return "Other words fit its clearest photos better."
    return None
