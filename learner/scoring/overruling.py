"""How one photo's labels give way to the verdicts on it."""

from collections.abc import Container, Sequence
from dataclasses import replace

from neil.learner.training.verdicts import CERTAIN
from neil.ontology import Box, Instance, Label, ScoreTerm, Verdict
from neil.ontology.instances import SAME_THING, overlap


def to_store(labels: Sequence[Label], judged: Sequence[Instance], attributes: Container[int]) -> list[Label]:
    """The labels to store beside the verdicts: none that names a judged thing by another box."""
    labels = _with_their_owners(labels, judged, attributes)
    return [label for label in labels if all(instance.box == label.box for instance in _covering(label, judged))]


def to_give(labels: Sequence[Label], judged: Sequence[Instance], attributes: Container[int]) -> list[Label]:
    """The confirmed instances, and the learner's labels of whatever nobody has judged."""
    confirmed = [
        Label(instance.concept_id, instance.box, 1.0, (ScoreTerm("verdict", CERTAIN),), trains=True)
        for instance in judged
        if instance.verdict is Verdict.CONFIRMED
    ]
    return confirmed + [
        label for label in _with_their_owners(labels, judged, attributes) if not _covering(label, judged)
    ]


def _with_their_owners(
    labels: Sequence[Label], judged: Sequence[Instance], attributes: Container[int]
) -> Sequence[Label]:
    """An attribute moves to its object's confirmed box, and goes when its object is rejected."""
    if not judged:
        return labels
    homes: dict[Box | None, list[Box | None]] = {None: [None]}
    for label in labels:
        if label.box and label.concept_id not in attributes:
            covering = _covering(label, judged)
            confirmed = [instance.box for instance in covering if instance.verdict is Verdict.CONFIRMED]
            homes.setdefault(label.box, []).extend(confirmed[:1] if covering else [label.box])
    return [
        replace(label, box=box)
        for label in labels
        for box in (dict.fromkeys(homes[label.box]) if label.concept_id in attributes else [label.box])
    ]


def _covering(label: Label, judged: Sequence[Instance]) -> list[Instance]:
    return [i for i in judged if i.concept_id == label.concept_id and overlap(i.box, label.box) >= SAME_THING]
