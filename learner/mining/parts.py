"""Part-of, as distinct from merely inside or on.

A part is rarely seen without some whole, keeps its height and size in the whole, and is associated with it:
either most wholes show it, or their detectors are similar.
"""

import torch
from torch import Tensor

from neil.learner.compute.arrays import grouped, pairs_in_photos
from neil.learner.compute.geometry import area, inside
from neil.learner.mining.cooccurrence import Affinity, Cooccurrence, cooccurrences, counts
from neil.learner.mining.corpus import Corpus, Occurrences
from neil.learner.mining.observations import LIKELY
from neil.ontology import Finding, Relation

INSIDE, SMALLER = 0.85, 0.6
"""More than `INSIDE` of a part's box lies in the whole's, and its area is under `SMALLER` of the whole's."""
RARELY_ALONE = 0.85
"""The minimum share of a part's boxes that lie in some whole."""
STEADY_HEIGHT, STEADY_SIZE = 0.28, 1.6
"""Maximum standard deviations of the part's height in the whole, and of the log of its share of the area."""
SURE_WHOLE = 0.65
"""A whole with a lower median probability is often a wrong name for the real one: "hair" for a head."""
MIN_ASSOCIATION = 0.32
"""Of the detectors' cosine plus a third of the share of large wholes that show the part."""


def mine_parts(corpus: Corpus, affinity: Affinity) -> tuple[list[Finding], Tensor]:
    """The facts, and the ids of the concepts that are mostly seen as parts."""
    objects = corpus.objects

    def contained(parts: Tensor, wholes: Tensor) -> Tensor:
        part, whole = objects.corners[parts], objects.corners[wholes]
        within = (inside(part, whole) > INSIDE) & (area(part) < SMALLER * area(whole))
        return within & (objects.concept[parts] != objects.concept[wholes])

    likely = (objects.probability >= LIKELY).nonzero()[:, 0]
    parts, wholes = pairs_in_photos(objects.photo, objects.sure, likely, contained)
    sure = objects[objects.sure]
    boxes, contained_boxes = counts(sure.concept), counts(objects.concept[parts.unique()])
    whole_areas = {concept: area(sure.corners[rows]) for concept, rows in grouped(sure.concept)}
    findings, part_ids = [], set()
    for pair in cooccurrences(corpus, objects, objects, parts, wholes):
        part, whole = pair.subject_id, pair.object_id
        if whole not in whole_areas or contained_boxes[part] < RARELY_ALONE * boxes[part]:
            continue
        share_of_parts = len(pair.subjects) / boxes[part]
        share_of_wholes = _share_of_large_wholes(pair.objects, whole_areas[whole])
        chance = pair.object_photos / corpus.originals * float(whole_areas[whole].mean())
        if (
            (share_of_wholes >= 0.3 or share_of_parts + share_of_wholes >= 0.45)
            and (share_of_wholes >= 0.5 or pair.objects.probability.median() >= SURE_WHOLE)
            and _keeps_its_place(pair)
            and affinity(part, whole) + share_of_wholes / 3 >= MIN_ASSOCIATION
            and pair.beats_chance(pair.subject_photos, chance)
        ):
            findings.append(pair.finding(Relation.PART_OF))
            part_ids.add(part)
    return findings, torch.tensor(sorted(part_ids), dtype=torch.int64)


def _share_of_large_wholes(wholes: Occurrences, areas: Tensor) -> float:
    """The share of the larger half of the wholes that show the part. In the smaller half it is too small to detect."""
    middle = areas.median()
    large = wholes[wholes.sure]
    large = large[area(large.corners) >= middle]
    distinct = torch.cat([large.photo[:, None].double(), large.corners.double()], 1).unique(dim=0)
    return len(distinct) / int((areas >= middle).sum())


def _keeps_its_place(pair: Cooccurrence) -> bool:
    """The horizontal offset is ignored, because objects face both ways."""
    _, height, size, _, _ = pair.placements.std(0).tolist()
    return bool(height <= STEADY_HEIGHT and size <= STEADY_SIZE)
