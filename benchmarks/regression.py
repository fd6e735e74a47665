"""The peer for teaching: a plain logistic regression on NEIL's stored vectors. It uses no names."""

from collections.abc import Iterable

import torch
from sklearn.linear_model import LogisticRegression
from torchvision.ops import nms

from neil.learner.compute.geometry import iou, to_corners, to_pixels
from neil.learner.labeller import Encoded
from neil.learner.store.records import Features
from neil.ontology import Concept, Label, LabelledPhoto
from neil.truth import BoxTruth

PENALTY, POSITIVE_WEIGHT, SAME_BOX = 0.03, 3.0, 0.45


def label_by_regression(
    taught: Iterable[Encoded], truth: BoxTruth, concepts: Iterable[Concept], photos: Iterable[Encoded]
) -> list[LabelledPhoto]:
    """Every stored box of a photo that `truth` lists is an example."""
    taught, photos = [photo for photo in taught if photo.name in truth.photos], list(photos)
    examples = torch.cat([Features.from_records(photo.record).joined()[0] for photo in taught])
    labels: list[list[Label]] = [[] for _ in photos]
    for concept in concepts:
        model = _fit(examples, torch.cat([_targets(photo, truth, concept.name) for photo in taught]))
        for photo, found in zip(photos, labels, strict=True):
            features = Features.from_records(photo.record)
            scores = torch.from_numpy(model.predict_proba(features.joined()[0])[:, 1]).float()
            for box in nms(features.boxes[0], scores, SAME_BOX).tolist():
                corners = to_pixels(features.boxes[0, box].tolist(), photo.width, photo.height)
                found.append(Label(concept.id, corners, float(scores[box])))
    return [LabelledPhoto(p.name, p.width, p.height, tuple(found)) for p, found in zip(photos, labels, strict=True)]


def _targets(photo: Encoded, truth: BoxTruth, name: str) -> torch.Tensor:
    boxes = Features.from_records(photo.record).boxes[0]
    targets = torch.zeros(len(boxes))
    for true in truth.photos[photo.name]:
        if true.name == name:
            fit = iou(boxes, to_corners(true.box, photo.width, photo.height))
            targets = targets.maximum((fit / fit.max().clamp(min=1e-6)).square() * (fit > 0.5))
    return targets


def _fit(examples: torch.Tensor, targets: torch.Tensor) -> LogisticRegression:
    """A soft target is one row of each class."""
    soft, weights = targets > 0, torch.where(targets > 0, POSITIVE_WEIGHT, 1)
    rows = torch.cat([examples, examples[soft]])
    weights = torch.cat([weights * (1 - targets), (weights * targets)[soft]])
    return LogisticRegression(C=1 / PENALTY, tol=1e-7, max_iter=1000).fit(
        rows, torch.arange(len(rows)) >= len(examples), weights
    )
