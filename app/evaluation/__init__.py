"""Scores labels against true boxes or scenes. Every score lies between 0 and 1."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from neil.evaluation.pairing import Pairing, pair
from neil.ontology import Box, InvalidInputError, Kind
from neil.ontology.instances import ACCEPT
from neil.reports import Labelling
from neil.truth import BoxTruth, SceneTruth, read_truth

_HEADLINES = ("AP", "AP50", "Precision", "Recall", "F1", "Accuracy", "mAP")


@dataclass(frozen=True, slots=True)
class Evaluation:
    """What was scored. The scores are in `BoxEvaluation` or `SceneEvaluation`."""

    photos: int
    missing_names: list[str]
    """Names of the truth that the vocabulary lacks. They count as never found."""
    missing_photos: list[str]
    """Files of the truth that were absent or unreadable. They are not scored."""
    unlisted_photos: list[str]
    """Photos that the truth does not list. They are not scored."""

    @property
    def headlines(self) -> dict[str, float]:
        """The overall scores, by the names that they are known by."""
        return {title: getattr(self, title.lower()) for title in _HEADLINES if hasattr(self, title.lower())}


@dataclass(frozen=True, slots=True)
class BoxEvaluation(Evaluation):
    ap: float
    """COCO's average precision, over IoU 0.5 to 0.95."""
    ap50: float
    precision: float
    """Of the labels given by default, at IoU 0.5, over all classes together. So are recall and F1."""
    recall: float
    f1: float
    ap50_by_class: dict[str, float]
    """For the classes that have a true box in the scored photos."""


@dataclass(frozen=True, slots=True)
class SceneEvaluation(Evaluation):
    accuracy: float
    """How often the best of all the vocabulary's scenes is the true one."""
    map: float
    ap_by_class: dict[str, float]


@dataclass(frozen=True, slots=True)
class Ranking:
    """One class's boxes, the best first, as matched at IoU 0.5. Boxes that fall in a crowd are left out."""

    scores: NDArray[np.float64]
    hits: NDArray[np.bool_]
    photos: NDArray[np.int64]
    """Each box's photo, as a position in the pairing."""
    true_boxes: NDArray[np.int64]
    """How many there are in each photo."""


@dataclass(frozen=True, slots=True)
class BoxMatches:
    """The outcome of one run of COCOeval."""

    pairing: Pairing
    rankings: dict[str, Ranking]
    ap_by_iou: dict[str, NDArray[np.float64]]
    """Each class's AP at IoU 0.5, 0.55 and so on, if it has a true box."""


def evaluate(truth: Path, label: Callable[[], Labelling]) -> Evaluation:
    """`label` gives all labels, unsure ones too. It is slow, so it is called only once the truth has been read."""
    known = read_truth(truth)
    return score_boxes(label(), known) if isinstance(known, BoxTruth) else score_scenes(label(), known)


def score_boxes(labelling: Labelling, truth: BoxTruth) -> BoxEvaluation:
    return summarise(match_boxes(labelling, truth))


def match_boxes(labelling: Labelling, truth: BoxTruth) -> BoxMatches:
    """Match labels to true boxes with pycocotools. Labels of concepts that the truth does not name are ignored."""
    pairing = pair(labelling, truth)
    classes = {name: number for number, name in enumerate(truth.names)}
    classes_of = defaultdict(list)
    for name, concept_id in pairing.concept_ids.items():
        classes_of[concept_id].append(classes[name])
    true = [
        _annotation(photo, classes[name], box, iscrowd=crowd)
        for photo, file in enumerate(pairing.photos)
        for name, box, crowd in truth.photos[file]
    ]
    found = [
        _annotation(photo, number, label.box, score=label.score)
        for photo, labelled in enumerate(pairing.photos.values())
        for label in labelled.labels
        if label.box is not None
        for number in classes_of.get(label.concept_id, ())
    ]
    if all(annotation["iscrowd"] for annotation in true):
        raise InvalidInputError("The truth has no box in any of these photos, so there is nothing to score.")

    photos = len(pairing.photos)
    with redirect_stdout(io.StringIO()):  # pycocotools reports each step
        run = COCOeval(_coco(true, photos, len(classes)), _coco(found, photos, len(classes)), "bbox")
        # All sizes together and 100 boxes a class and photo, which is all that AP and AP50 read.
        run.params.areaRng, run.params.maxDets = run.params.areaRng[:1], [100]
        run.evaluate()
        run.accumulate()
    aps = run.eval["precision"][..., 0, 0].mean(axis=1)  # IoU by class, and -1 for a class with no true box
    return BoxMatches(
        pairing,
        {name: _ranking(run.evalImgs[n * photos : (n + 1) * photos]) for name, n in classes.items()},
        {name: aps[:, n] for name, n in classes.items() if aps[0, n] >= 0},
    )


def summarise(matches: BoxMatches) -> BoxEvaluation:
    accepted = np.concatenate([ranking.hits[ranking.scores >= ACCEPT] for ranking in matches.rankings.values()])
    right, true_boxes = int(accepted.sum()), sum(int(r.true_boxes.sum()) for r in matches.rankings.values())
    return BoxEvaluation(
        *_coverage(matches.pairing),
        ap=_mean(ap.mean() for ap in matches.ap_by_iou.values()),
        ap50=_mean(ap[0] for ap in matches.ap_by_iou.values()),
        precision=right / max(len(accepted), 1),
        recall=right / true_boxes,
        f1=2 * right / (len(accepted) + true_boxes),
        ap50_by_class={name: float(ap[0]) for name, ap in matches.ap_by_iou.items()},
    )


def score_scenes(labelling: Labelling, truth: SceneTruth) -> SceneEvaluation:
    from sklearn.metrics import average_precision_score  # slow to import, and boxes do without

    pairing = pair(labelling, truth)
    scenes = [truth.photos[file] for file in pairing.photos]
    scores = _scene_scores(labelling, pairing)
    ap_by_class = dict.fromkeys(scenes, 0.0)
    for name in ap_by_class.keys() & pairing.concept_ids:
        ranking = [photo.get(pairing.concept_ids[name], 0.0) for photo in scores]
        ap_by_class[name] = float(average_precision_score([scene == name for scene in scenes], ranking))
    return SceneEvaluation(
        *_coverage(pairing),
        accuracy=_mean(scene_hits(labelling, truth).values()),
        map=_mean(ap_by_class.values()),
        ap_by_class=ap_by_class,
    )


def scene_hits(labelling: Labelling, truth: SceneTruth) -> dict[str, bool]:
    """For each scored file, whether its best scene is the true one."""
    pairing = pair(labelling, truth)
    return {
        file: bool(scores) and max(scores, key=scores.__getitem__) == pairing.concept_ids.get(truth.photos[file])
        for file, scores in zip(pairing.photos, _scene_scores(labelling, pairing), strict=True)
    }


def _scene_scores(labelling: Labelling, pairing: Pairing) -> list[dict[int, float]]:
    scene_ids = {id for id, concept in labelling.concepts.items() if concept.kind is Kind.SCENE}
    return [
        {label.concept_id: label.score for label in photo.labels if label.concept_id in scene_ids}
        for photo in pairing.photos.values()
    ]


def _annotation(photo: int, category: int, box: Box, **more: object) -> dict[str, Any]:
    return {"image_id": photo, "category_id": category, "bbox": list(box), "area": box.width * box.height, **more}


def _coco(annotations: list[dict[str, Any]], photos: int, classes: int) -> Any:
    coco = COCO()
    for id, annotation in enumerate(annotations, start=1):  # COCOeval takes an id of 0 for "no match"
        annotation["id"] = id
    coco.dataset = {
        "images": [{"id": id} for id in range(photos)],
        "categories": [{"id": id} for id in range(classes)],
        "annotations": annotations,
    }
    coco.createIndex()
    return coco


def _ranking(results: list[dict[str, Any] | None]) -> Ranking:
    """From COCOeval's results for one class, photo by photo. Their first rows are for IoU 0.5."""
    boxes = [
        (score, match > 0, photo)
        for photo, result in enumerate(results)
        if result
        for score, match, ignored in zip(result["dtScores"], result["dtMatches"][0], result["dtIgnore"][0], strict=True)
        if not ignored
    ]
    scores, hits, photos = np.array(sorted(boxes, key=lambda box: -box[0]), dtype=np.float64).reshape(-1, 3).T
    true_boxes = np.array([np.count_nonzero(result["gtIgnore"] == 0) if result else 0 for result in results])
    return Ranking(scores, hits.astype(np.bool_), photos.astype(np.int64), true_boxes)


def _coverage(pairing: Pairing) -> tuple[int, list[str], list[str], list[str]]:
    return len(pairing.photos), pairing.missing_names, pairing.missing_photos, pairing.unlisted_photos


def _mean(values: Iterable[float]) -> float:
    return float(np.mean(list(values)))
