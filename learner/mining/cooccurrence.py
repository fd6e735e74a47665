"""The counting that every relation shares: how often two concepts meet, and whether chance explains it."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from scipy.special import bdtrc
from torch import Tensor

from neil.learner.compute.arrays import best_of_each, grouped
from neil.learner.compute.geometry import fit_geometry, placement, to_pixels
from neil.learner.mining.corpus import Corpus, Occurrences
from neil.ontology import Box, Evidence, Finding, Relation
from neil.ontology.facts import MIN_SUPPORT

FALSE_ALARMS = 0.01
"""The chance that a relation holds any fact by luck, shared among all the pairs that could have one."""
EVIDENCE = 12
"""The photos kept for a fact."""
_IDS = 2**31


@dataclass(frozen=True, slots=True)
class Cooccurrence:
    """Every time that two concepts met, as aligned detections."""

    subject_id: int
    object_id: int
    subjects: Occurrences
    objects: Occurrences
    support: int
    """The photos in which they met."""
    subject_photos: int
    object_photos: int
    """The photos that show each at all."""
    pairs: int
    """How many pairs of concepts had the chance to meet."""
    corpus: Corpus

    @property
    def codetection(self) -> float:
        """The entry of N₁^-½ O N₂^-½, from 0 to 1, which discounts detectors that fire everywhere."""
        return min(1.0, self.support / math.sqrt(self.subject_photos * max(self.object_photos, 1)))

    @property
    def placements(self) -> Tensor:
        return placement(self.subjects.corners, self.objects.corners, self.subjects.belief - self.objects.belief)

    def beats_chance(self, trials: int, chance: float) -> bool:
        """A one-sided binomial test of the support, with Bonferroni's correction."""
        luck = bdtrc(self.support - 1, max(trials, self.support), min(chance, 1))
        return bool(luck < FALSE_ALARMS / self.pairs)

    def finding(self, relation: Relation) -> Finding:
        """Confidence grows with the support and with the co-detection."""
        confidence = self.support / (self.support + 1) * (1 + math.sqrt(self.codetection)) / 2
        clarity = self.subjects.belief * self.objects.belief
        clearest = best_of_each(self.subjects.photo, clarity)
        rows = clearest[clarity[clearest].argsort(descending=True, stable=True)[:EVIDENCE]]
        between_objects = relation.object_kind in relation.subject_kinds
        return Finding(
            *(self.subject_id, relation, self.object_id, round(confidence, 4), self.support),
            evidence=tuple(self._evidence(row, float(clarity[row])) for row in rows.tolist()),
            geometry=fit_geometry(self.placements) if between_objects else None,
        )

    def _evidence(self, row: int, clarity: float) -> Evidence:
        photo = self.corpus.photos[int(self.subjects.photo[row])]

        def box(corners: Tensor) -> Box | None:
            return None if corners.isnan().any() else to_pixels(corners.tolist(), photo.width, photo.height)

        return Evidence(photo.id, box(self.subjects.corners[row]), box(self.objects.corners[row]), round(clarity, 4))


def cooccurrences(
    corpus: Corpus, subjects: Occurrences, objects: Occurrences, subject_rows: Tensor, object_rows: Tensor
) -> Iterator[Cooccurrence]:
    """Sort pairs of detections by their concepts. A subject counts once for a concept, with its surest partner."""
    best = best_of_each(subject_rows * _IDS + objects.concept[object_rows], objects.belief[object_rows])
    subject_rows, object_rows = subject_rows[best], object_rows[best]
    with_subject, with_object = photo_counts(subjects), photo_counts(objects)
    pairs = max(1, len(with_subject) * len(with_object))
    for key, rows in grouped(subjects.concept[subject_rows] * _IDS + objects.concept[object_rows], MIN_SUPPORT):
        subject, object = divmod(key, _IDS)
        support = len(subjects.photo[subject_rows[rows]].unique())
        if support >= MIN_SUPPORT and subject != object:
            met = subjects[subject_rows[rows]], objects[object_rows[rows]]
            yield Cooccurrence(
                subject, object, *met, support, with_subject[subject], with_object[object], pairs, corpus
            )


def photo_counts(detections: Occurrences) -> Counter[int]:
    """How many photos surely show each concept."""
    sure = detections[detections.sure]
    return counts((sure.photo * _IDS + sure.concept).unique() % _IDS)


def counts(concepts: Tensor) -> Counter[int]:
    return Counter(dict(zip(*(column.tolist() for column in torch.unique(concepts, return_counts=True)), strict=True)))
