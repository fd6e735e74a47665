"""The cheap first test of candidates, by a glance at their names."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from neil.learner.candidates.words import Words
from neil.learner.compute.arrays import Columns
from neil.learner.compute.geometry import area
from neil.learner.priors.names import Senses
from neil.learner.store.records import Features
from neil.learner.store.vectors import VectorStore
from neil.ontology import Kind
from neil.ontology.progress import Progress

ECHO = 0.9
"""Above this cosine, the encoder hears nothing in a phrase but its last words."""
GLIMPSE = -1.8
"""The region encoder's log-odds for a box that may show a thing."""
NAMES_A_BOX = 3
WHOLE_VIEW = 0.6
"""A box with this share of a photo shows a scene. Vague words fit such boxes well, so objects must do without."""
_PHOTOS_A_STEP = 8


@dataclass(frozen=True, slots=True)
class Glimpses(Columns):
    slot: Tensor
    box: Tensor


def wordy(glances: Words, known: Mapping[Kind, Words]) -> dict[int, str]:
    """The rows of phrases that only describe something with a plainer name, and the reason for each."""
    others = sum((Words(words.names, _regions_of(words.senses)) for words in known.values()), glances)
    directions, reasons = others.senses.region[:, :-1], {}
    for row, name in enumerate(glances.names):
        words = name.split()
        if len(words) > 1 and (attributes := [word for word in words if word in known[Kind.ATTRIBUTE].rows]):
            reasons[row] = f'It describes something by the attribute "{attributes[0]}".'
        for head in others.heads(name):
            if torch.cosine_similarity(directions[row], directions[head], 0) > ECHO:
                reasons[row] = f'It looks no different from "{others.names[head]}".'
    return reasons


def glimpse(
    kind: Kind, candidates: Senses, known: Words, store: VectorStore, slots: Tensor, progress: Progress
) -> list[Glimpses]:
    """For each candidate, the boxes that it fits better than any concept does, and than nearly all other candidates."""
    if not len(candidates):
        return []
    found = []
    for start in range(0, len(slots), _PHOTOS_A_STEP):
        batch = slots[start : start + _PHOTOS_A_STEP]
        features = Features.from_records(store.records(batch))
        bar = pad(known.senses.in_regions(features), (0, 1), value=GLIMPSE).amax(-1)
        photo, box = ((area(features.boxes) > WHOLE_VIEW) == (kind is Kind.SCENE)).nonzero(as_tuple=True)
        cosines, rows = (features.region[photo, box] @ candidates.region[:, :-1].T).topk(
            min(NAMES_A_BOX, len(candidates))
        )
        scores = (cosines + features.shift[photo, box, None]) * features.scale[photo, box, None]
        place, rank = (scores > bar[photo, box, None]).nonzero(as_tuple=True)
        found.append(torch.stack([rows[place, rank], batch[photo[place]], box[place]]))
        progress(f"Looking for candidate {kind}s", start + len(batch), len(slots))
    row, slot, box = torch.cat(found, 1)
    by_candidate = row.argsort(stable=True).split(row.bincount(minlength=len(candidates)).tolist())
    return [Glimpses(slot[own], box[own]) for own in by_candidate]


def _regions_of(senses: Senses) -> Senses:
    return Senses(senses.region, senses.semantic[:, :0])
