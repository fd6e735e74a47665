"""Part-of, told from merely inside or on.

A part is rarely seen without some whole, keeps its height and size in the whole, and belongs with it: either
the whole seldom goes without it, or their detectors are akin.
"""

import torch
from torch import Tensor

from neil.learner.compute.arrays import grouped, pairs_in_photos
from neil.learner.compute.geometry import area, inside
from neil.learner.mining.cooccurrence import Cooccurrence, cooccurrences, counts
from neil.learner.mining.corpus import Corpus, Occurrences
from neil.learner.mining.observations import LIKELY
from neil.learner.scoring.detectors import Detectors
from neil.ontology import Finding, Relation

INSIDE, SMALLER = 0.85, 0.6
RARELY_ALONE = 0.85
STEADY_HEIGHT, STEADY_SIZE = 0.28, 1.6
"""Deviations of the part's height in the whole, and of the log of its share of the area."""
SURE_WHOLE = 0.65
"""Doubtful wholes are often a wrong name for the real one: "hair" for a head."""
BELONGING = 0.32


def mine_parts(corpus: Corpus, detectors: Detectors) -> tuple[list[Finding], Tensor]:
    """The facts, and the ids of the concepts that are mostly seen as parts."""
    objects = corpus.objects

    def held(parts: Tensor, wholes: Tensor) -> Tensor:
        part, whole = objects.corners[parts], objects.corners[wholes]
        within = (inside(part, whole) > INSIDE) & (area(part) < SMALLER * area(whole))
        return within & (objects.concept[parts] != objects.concept[wholes])

    parts, wholes = pairs_in_photos(objects.photo, objects.sure, (objects.belief >= LIKELY).nonzero()[:, 0], held)
    sure = objects[objects.sure]
    seen, seen_held = counts(sure.concept), counts(objects.concept[parts.unique()])
    whole_areas = {concept: area(sure.corners[rows]) for concept, rows in grouped(sure.concept)}
    findings, attached = [], set()
    for met in cooccurrences(corpus, objects, objects, parts, wholes):
        part, whole = met.subject_id, met.object_id
        if whole not in whole_areas or seen_held[part] < RARELY_ALONE * seen[part]:
            continue
        share_of_parts = len(met.subjects) / seen[part]
        share_of_wholes = _share_of_large_wholes(met.objects, whole_areas[whole])
        chance = met.object_photos / corpus.originals * float(whole_areas[whole].mean())
        if (
            (share_of_wholes >= 0.3 or share_of_parts + share_of_wholes >= 0.45)
            and (share_of_wholes >= 0.5 or met.objects.belief.median() >= SURE_WHOLE)
            and _keeps_its_place(met)
            and detectors.objects.affinity(part, whole) + share_of_wholes / 3 >= BELONGING
            and met.beats_chance(met.subject_photos, chance)
        ):
            findings.append(met.finding(Relation.PART_OF))
            attached.add(part)
    return findings, torch.tensor(sorted(attached), dtype=torch.int64)


def _share_of_large_wholes(holding: Occurrences, areas: Tensor) -> float:
    """How many of the larger half of the wholes show the part. In the smaller half it is too small to see."""
    middle = areas.median()
    large = holding[holding.sure]
    large = large[area(large.corners) >= middle]
    return len(large.corners.unique(dim=0)) / int((areas >= middle).sum())


def _keeps_its_place(met: Cooccurrence) -> bool:
    """Left and right say nothing, since things face both ways."""
    _, height, size, _, _ = met.placements.std(0).tolist()
    return bool(height <= STEADY_HEIGHT and size <= STEADY_SIZE)
