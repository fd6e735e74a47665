"""The cheap first test of candidates, by one prompt in the region view."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from neil.learner.candidates.words import Words
from neil.learner.compute.arrays import Columns
from neil.learner.compute.geometry import area
from neil.learner.priors.senses import Senses
from neil.learner.store.records import Features
from neil.learner.store.vectors import VectorStore
from neil.learner.store.views import REGION
from neil.learner.tuning import SAME_PHRASE, SCREENING_BAR
from neil.ontology import Kind
from neil.ontology.progress import Progress

NAMES_A_BOX = 3
WHOLE_VIEW = 0.6
"""A box with this share of a photo shows a scene. Vague words fit such boxes well, so objects must do without."""
_PHOTOS_A_STEP = 8


@dataclass(frozen=True, slots=True)
class Hits(Columns):
    """The boxes in which a candidate may show."""

    slot: Tensor
    box: Tensor


def redundant_phrases(quick: Words, known: Mapping[Kind, Words]) -> dict[int, str]:
    """The rows of phrases that only describe something with a plainer name, and the reason for each."""
    others = sum(known.values(), quick)  # in the one view that the candidates have
    directions, reasons = others.senses.directions(REGION), {}
    for row, name in enumerate(quick.names):
        words = name.split()
        if len(words) > 1 and (attributes := [word for word in words if word in known[Kind.ATTRIBUTE].rows]):
            reasons[row] = f'It describes something by the attribute "{attributes[0]}".'
        for head in others.heads(name):
            if torch.cosine_similarity(directions[row], directions[head], 0) > SAME_PHRASE:
                reasons[row] = f'It looks no different from "{others.names[head]}".'
    return reasons


def screen(
    kind: Kind, candidates: Senses, known: Words, store: VectorStore, slots: Tensor, progress: Progress
) -> list[Hits]:
    """For each candidate, the boxes that it fits better than any concept does, and than nearly all other candidates."""
    if not len(candidates):
        return []
    found = []
    for start in range(0, len(slots), _PHOTOS_A_STEP):
        batch = slots[start : start + _PHOTOS_A_STEP]
        features = Features.from_records(store.records(batch))
        bar = pad(known.senses.log_odds(REGION, features), (0, 1), value=SCREENING_BAR).amax(-1)
        photo, box = ((area(features.boxes) > WHOLE_VIEW) == (kind is Kind.SCENE)).nonzero(as_tuple=True)
        scores = candidates.log_odds(REGION, features.pick(photo, box))[:, 0]
        scores, rows = scores.topk(min(NAMES_A_BOX, len(candidates)))
        place, rank = (scores > bar[photo, box, None]).nonzero(as_tuple=True)
        found.append(torch.stack([rows[place, rank], batch[photo[place]], box[place]]))
        progress(f"Looking for candidate {kind}s", start + len(batch), len(slots))
    row, slot, box = torch.cat(found, 1)
    by_candidate = row.argsort(stable=True).split(row.bincount(minlength=len(candidates)).tolist())
    return [Hits(slot[own], box[own]) for own in by_candidate]
