"""The counting that every relation shares: how often two concepts co-occur, and whether chance explains it."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from scipy.special import bdtrc
from torch import Tensor

from neil.learner.compute.arrays import best_of_each, grouped
from neil.learner.compute.geometry import fit_geometry, placement, to_pixels
from neil.learner.mining.corpus import Corpus, Occurrences
from neil.ontology import Box, Evidence, Finding, Relation
from neil.ontology.facts import MIN_SUPPORT

SIGNIFICANCE = 0.01
"""The family-wise error rate of one relation, over all its pairs of concepts."""
MAX_EVIDENCE = 12
"""The photos kept as evidence for a fact."""
_IDS = 2**31
"""Above every concept id, so that `number * _IDS + id` packs the two into one key."""

Affinity = Callable[[int, int], float]
"""The cosine between the detectors of two objects, given their concept ids."""


@dataclass(frozen=True, slots=True)
class Cooccurrence:
    """All co-occurrences of two concepts. Row i of `subjects` is paired with row i of `objects`."""

    subject_id: int
    object_id: int
    subjects: Occurrences
    objects: Occurrences
    support: int
    """The number of photos in which they co-occur."""
    subject_photos: int
    object_photos: int
    """The number of photos with a sure detection of each."""
    pairs: int
    """The number of hypotheses tested: subject concepts times object concepts."""
    corpus: Corpus

    @property
    def codetection(self) -> float:
        """The entry of N₁^-½ O N₂^-½, from 0 to 1, which discounts detectors that fire everywhere."""
        return min(1.0, self.support / math.sqrt(self.subject_photos * max(self.object_photos, 1)))

    @property
    def placements(self) -> Tensor:
        """(rows, 5): the `Geometry.FEATURES` of each pair of boxes."""
        difference = self.subjects.probability - self.objects.probability
        return placement(self.subjects.corners, self.objects.corners, difference)

    def beats_chance(self, trials: int, chance: float) -> bool:
        """A one-sided binomial test of the support, with Bonferroni's correction."""
        p_value = bdtrc(self.support - 1, max(trials, self.support), min(chance, 1))
        return bool(p_value < SIGNIFICANCE / self.pairs)

    def finding(self, relation: Relation) -> Finding:
        """Confidence grows with the support and with the co-detection."""
        confidence = self.support / (self.support + 1) * (1 + math.sqrt(self.codetection)) / 2
        joint = self.subjects.probability * self.objects.probability
        best = best_of_each(self.subjects.photo, joint)
        rows = best[joint[best].argsort(descending=True, stable=True)[:MAX_EVIDENCE]]
        between_objects = relation.object_kind in relation.subject_kinds
        return Finding(
            *(self.subject_id, relation, self.object_id, round(confidence, 4), self.support),
            evidence=tuple(self._evidence(row, float(joint[row])) for row in rows.tolist()),
            geometry=fit_geometry(self.placements) if between_objects else None,
        )

    def _evidence(self, row: int, score: float) -> Evidence:
        photo = self.corpus.photos[int(self.subjects.photo[row])]

        def box(corners: Tensor) -> Box | None:
            return None if corners.isnan().any() else to_pixels(corners.tolist(), photo.width, photo.height)

        return Evidence(photo.id, box(self.subjects.corners[row]), box(self.objects.corners[row]), round(score, 4))


def cooccurrences(
    corpus: Corpus, subjects: Occurrences, objects: Occurrences, subject_rows: Tensor, object_rows: Tensor
) -> Iterator[Cooccurrence]:
    """Group aligned pairs of rows by their two concepts, and keep the groups with at least `MIN_SUPPORT` photos.

    A subject row that is paired with several detections of one concept keeps only the most probable.
    """
    best = best_of_each(subject_rows * _IDS + objects.concept[object_rows], objects.probability[object_rows])
    subject_rows, object_rows = subject_rows[best], object_rows[best]
    with_subject, with_object = photo_counts(subjects), photo_counts(objects)
    pairs = max(1, len(with_subject) * len(with_object))
    for key, rows in grouped(subjects.concept[subject_rows] * _IDS + objects.concept[object_rows], MIN_SUPPORT):
        subject, object = divmod(key, _IDS)
        support = len(subjects.photo[subject_rows[rows]].unique())
        if support >= MIN_SUPPORT and subject != object:
            paired = subjects[subject_rows[rows]], objects[object_rows[rows]]
            yield Cooccurrence(
                subject, object, *paired, support, with_subject[subject], with_object[object], pairs, corpus
            )


def photo_counts(detections: Occurrences) -> Counter[int]:
    """By concept id, the number of photos with a sure detection of it."""
    sure = detections[detections.sure]
    return counts((sure.photo * _IDS + sure.concept).unique() % _IDS)


def counts(concepts: Tensor) -> Counter[int]:
    return Counter(dict(zip(*(column.tolist() for column in torch.unique(concepts, return_counts=True)), strict=True)))
