"""How one photo's labels are overruled by the verdicts on it."""

from collections.abc import Container, Sequence
from dataclasses import replace

from neil.learner.scoring.verdicts import CERTAIN
from neil.ontology import Box, Instance, Label, ScoreTerm, Verdict
from neil.ontology.instances import SAME_THING, overlap


def to_store(labels: Sequence[Label], judged: Sequence[Instance], attributes: Container[int]) -> list[Label]:
    """The labels to store beside the verdicts: none that names a judged thing by another box."""
    labels = _with_their_owners(labels, judged, attributes)
    return [label for label in labels if all(instance.box == label.box for instance in _covering(label, judged))]


def to_give(
    labels: Sequence[Label], judged: Sequence[Instance], attributes: Container[int], complete: Container[int]
) -> list[Label]:
    """The confirmed instances, and the learner's labels of whatever is neither judged nor of a `complete` concept."""
    confirmed = [
        Label(instance.concept_id, instance.box, 1.0, (ScoreTerm("verdict", CERTAIN),), trains=True)
        for instance in judged
        if instance.verdict is Verdict.CONFIRMED
    ]
    labels = _with_their_owners(labels, judged, attributes, complete)
    return confirmed + [label for label in labels if not (label.concept_id in complete or _covering(label, judged))]


def _with_their_owners(
    labels: Sequence[Label], judged: Sequence[Instance], attributes: Container[int], complete: Container[int] = ()
) -> Sequence[Label]:
    """An attribute moves to its object's confirmed box, and goes when its object is ruled out."""
    if not (judged or complete):
        return labels
    places: dict[Box | None, list[Box | None]] = {None: [None]}
    for label in labels:
        if label.box and label.concept_id not in attributes:
            covering = _covering(label, judged)
            confirmed = [instance.box for instance in covering if instance.verdict is Verdict.CONFIRMED]
            places.setdefault(label.box, []).extend(
                confirmed[:1] if covering or label.concept_id in complete else [label.box]
            )
    return [
        replace(label, box=box)
        for label in labels
        for box in (dict.fromkeys(places[label.box]) if label.concept_id in attributes else [label.box])
    ]


def _covering(label: Label, judged: Sequence[Instance]) -> list[Instance]:
    return [i for i in judged if i.concept_id == label.concept_id and overlap(i.box, label.box) >= SAME_THING]
