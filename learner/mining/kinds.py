"""Kind-of and similar-to: two names for one box.

A is a kind of B if B's detector also fires on most of A's boxes, and B is the more general word. They look alike if
each detector fires on many of the other's boxes.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import networkx

from neil.learner.compute.arrays import pairs_in_photos
from neil.learner.compute.geometry import iou
from neil.learner.mining.cooccurrence import Affinity, Cooccurrence, cooccurrences, counts
from neil.learner.mining.corpus import Corpus
from neil.ontology import Finding, Relation

SAME_BOX = 0.7
"""The IoU above which two detections share a box."""
CHANCE_OF_SAME_BOX = 0.2
"""An upper estimate of the probability that two unrelated things in one photo share a box."""
KINDS = ((0.9, 0.06), (0.8, 0.16), (0.55, 0.28))
"""(minimum cover, minimum gain in generality); any one pair suffices. A very general word fires on fewer boxes."""
LOOKALIKE_COVER, LOOKALIKE_MEAN_COVER = 0.33, 0.45
LOOKALIKE_AFFINITY = 0.5
"""The minimum cosine of the two detectors. Below it, a shared box is more often one detector's mistake."""
LOOKALIKE_GENERALITY = 0.16
"""The maximum difference in generality between look-alikes."""


class SharedBoxes(NamedTuple):
    pair: Cooccurrence
    cover: float
    """The share of the subject's boxes that the object's name fits too."""


SameBoxes = dict[tuple[int, int], SharedBoxes]
"""By subject id and object id."""


def same_boxes(corpus: Corpus) -> SameBoxes:
    """The ordered pairs of concepts that share boxes more often than chance."""
    objects = corpus.objects
    sure, fitting = pairs_in_photos(
        *(objects.photo, objects.sure, corpus.fits.nonzero()[:, 0]),
        wanted=lambda first, second: iou(objects.corners[first], objects.corners[second]) > SAME_BOX,
    )
    boxes = counts(objects.concept[objects.sure])
    return {
        (pair.subject_id, pair.object_id): SharedBoxes(pair, len(pair.subjects) / boxes[pair.subject_id])
        for pair in cooccurrences(corpus, objects, objects, sure, fitting)
        if pair.beats_chance(pair.subject_photos, CHANCE_OF_SAME_BOX * (pair.object_photos + 1) / corpus.originals)
    }


def mine_kinds(shared: SameBoxes, generality: dict[int, float], earlier: Sequence[Finding]) -> list[Finding]:
    """Pairs in `earlier` are skipped. Generality grows along every fact, so the facts cannot form a cycle."""
    taken = _pairs(earlier)
    parents: dict[int, dict[int, float]] = defaultdict(dict)
    for (narrower, broader), (_, cover) in shared.items():
        gain = generality[broader] - generality[narrower]
        if frozenset((narrower, broader)) not in taken and any(cover >= c and gain >= g for c, g in KINDS):
            parents[narrower][broader] = cover + gain

    def confused(first: int, second: int) -> bool:
        """Whether two parents share boxes, though neither is a kind of the other. Only the better one is kept."""
        return (
            (first, second) in shared and first not in parents.get(second, ()) and second not in parents.get(first, ())
        )

    return [
        shared[narrower, broader].pair.finding(Relation.KIND_OF)
        for narrower, fits in parents.items()
        for broader, fit in fits.items()
        if not any(better > fit and confused(broader, other) for other, better in fits.items())
    ]


def mine_lookalikes(
    shared: SameBoxes, generality: dict[int, float], affinity: Affinity, earlier: Sequence[Finding]
) -> list[Finding]:
    """Pairs in `earlier` are skipped, and so are those that a chain of its kind-of facts joins."""
    kinds: networkx.DiGraph[int] = networkx.DiGraph()
    kinds.add_edges_from((f.subject_id, f.object_id) for f in earlier if f.relation is Relation.KIND_OF)
    taken = _pairs(earlier) | set(map(frozenset, networkx.transitive_closure_dag(kinds).edges))
    findings = []
    for (first, second), (pair, cover) in shared.items():
        if first < second and (second, first) in shared and frozenset((first, second)) not in taken:
            back = shared[second, first].cover
            alike = min(cover, back) >= LOOKALIKE_COVER and (cover + back) / 2 >= LOOKALIKE_MEAN_COVER
            alike &= affinity(first, second) >= LOOKALIKE_AFFINITY
            if alike and abs(generality[first] - generality[second]) < LOOKALIKE_GENERALITY:
                findings.append(pair.finding(Relation.SIMILAR_TO))
    return findings


def _pairs(findings: Sequence[Finding]) -> set[frozenset[int]]:
    return {frozenset((finding.subject_id, finding.object_id)) for finding in findings}
