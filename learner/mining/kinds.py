"""Kind-of and similar-to: two names for one box.

If a name also fits nearly every box of another and is the more general word, it is the broader. If each fits
many boxes of the other, they look alike.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import networkx

from neil.learner.compute.arrays import pairs_in_photos
from neil.learner.compute.geometry import iou
from neil.learner.mining.cooccurrence import Cooccurrence, cooccurrences, counts
from neil.learner.mining.corpus import Corpus
from neil.learner.scoring.detectors import Bank
from neil.ontology import Finding, Relation

SAME_BOX = 0.7
CHANCE_OF_SAME_BOX = 0.2
"""Generous odds that two unrelated things in one photo share a box."""
KINDS = ((0.9, 0.06), (0.8, 0.16), (0.55, 0.28))
"""Pairs of least cover and least gain in generality. A very general word is timid, and covers less."""
LOOKALIKE_COVER, LOOKALIKE_MEAN_COVER = 0.33, 0.45
LOOKALIKE_AFFINITY = 0.5
"""Without akin detectors, two names on one box are more often one detector's mistake."""
LOOKALIKE_GENERALITY = 0.16
"""Words that differ more in generality are no two of a kind."""


class Sharing(NamedTuple):
    met: Cooccurrence
    cover: float
    """The share of the subject's boxes that the object's name fits too."""


SameBoxes = dict[tuple[int, int], Sharing]


def same_boxes(corpus: Corpus) -> SameBoxes:
    objects = corpus.objects
    sure, fitting = pairs_in_photos(
        *(objects.photo, objects.sure, corpus.fits.nonzero()[:, 0]),
        wanted=lambda first, second: iou(objects.corners[first], objects.corners[second]) > SAME_BOX,
    )
    seen = counts(objects.concept[objects.sure])
    return {
        (met.subject_id, met.object_id): Sharing(met, len(met.subjects) / seen[met.subject_id])
        for met in cooccurrences(corpus, objects, objects, sure, fitting)
        if met.beats_chance(met.subject_photos, CHANCE_OF_SAME_BOX * (met.object_photos + 1) / corpus.originals)
    }


def mine_kinds(shared: SameBoxes, generality: dict[int, float], besides: Sequence[Finding]) -> list[Finding]:
    """Generality only grows along these facts, so they cannot form a cycle."""
    taken = _pairs(besides)
    parents: dict[int, dict[int, float]] = defaultdict(dict)
    for (narrower, broader), (_, cover) in shared.items():
        gain = generality[broader] - generality[narrower]
        if frozenset((narrower, broader)) not in taken and any(cover >= c and gain >= g for c, g in KINDS):
            parents[narrower][broader] = cover + gain

    def confused(first: int, second: int) -> bool:
        """Look-alikes both fit a thing that is a kind of only one."""
        return (
            (first, second) in shared and first not in parents.get(second, ()) and second not in parents.get(first, ())
        )

    return [
        shared[narrower, broader].met.finding(Relation.KIND_OF)
        for narrower, fits in parents.items()
        for broader, fit in fits.items()
        if not any(better > fit and confused(broader, other) for other, better in fits.items())
    ]


def mine_lookalikes(
    shared: SameBoxes, generality: dict[int, float], objects: Bank, besides: Sequence[Finding]
) -> list[Finding]:
    kinds: networkx.DiGraph[int] = networkx.DiGraph()
    kinds.add_edges_from((f.subject_id, f.object_id) for f in besides if f.relation is Relation.KIND_OF)
    taken = _pairs(besides) | set(map(frozenset, networkx.transitive_closure_dag(kinds).edges))
    findings = []
    for (first, second), (met, cover) in shared.items():
        if first < second and (second, first) in shared and frozenset((first, second)) not in taken:
            back = shared[second, first].cover
            alike = min(cover, back) >= LOOKALIKE_COVER and (cover + back) / 2 >= LOOKALIKE_MEAN_COVER
            alike &= objects.affinity(first, second) >= LOOKALIKE_AFFINITY
            if alike and abs(generality[first] - generality[second]) < LOOKALIKE_GENERALITY:
                findings.append(met.finding(Relation.SIMILAR_TO))
    return findings


def _pairs(findings: Sequence[Finding]) -> set[frozenset[int]]:
    return {frozenset((finding.subject_id, finding.object_id)) for finding in findings}
