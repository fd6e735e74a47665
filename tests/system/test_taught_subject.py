"""A user's own subject, taught by a few boxed photos, with the real models."""

import json
import math

import pytest

from neil import KnowledgeBase
from neil.evaluation import score_boxes
from neil.truth import read_box_truth
from tests.support.real_base import link_photos

TAUGHT, UNBOXED, HELD_OUT = 8, 4, 4
CROWDED = 10
"""The pieces in a photo that is worth encoding. Half of the pool shows only one."""


def crowded_photos(truth):
    return [name for name, boxes in truth.photos.items() if len(boxes) >= CROWDED]


def write_part(source, names, target):
    coco = json.loads(source.read_bytes())
    images = [image for image in coco["images"] if image["file_name"] in names]
    ids = {image["id"] for image in images}
    annotations = [box for box in coco["annotations"] if box["image_id"] in ids]
    target.write_text(json.dumps(coco | {"images": images, "annotations": annotations}))
    return target


def test_a_few_boxed_photos_teach_chess_pieces(data, tmp_path):
    chess, kb = data / "subjects" / "chess", KnowledgeBase(tmp_path / "kb")
    truth, taught = read_box_truth(chess / "pool.truth.json"), crowded_photos(read_box_truth(chess / "taught.json"))
    others = [name for name in crowded_photos(truth) if name not in taught]
    taught, unboxed, held_out = taught[:TAUGHT], others[:UNBOXED], others[UNBOXED : UNBOXED + HELD_OUT]
    own = link_photos(tmp_path / "own", [chess / "pool" / name for name in taught + unboxed])
    new = link_photos(tmp_path / "new", [chess / "pool" / name for name in held_out])

    kb.learn(own, vocabulary=chess / "words.txt", iterations=0)
    by_name = score_boxes(kb.label(new, all=True), truth)
    assert not kb.status().quality

    kb.import_boxes(write_part(chess / "taught.json", taught, tmp_path / "boxes.json"))
    kb.learn(iterations=1)
    labelling = kb.label(new, all=True)
    trained = score_boxes(labelling, truth)
    assert trained.photos == by_name.photos == HELD_OUT
    assert trained.ap50 > by_name.ap50 + 0.5 and trained.f1 > by_name.f1 + 0.5

    labels = [label for photo in labelling.photos for label in photo.labels]
    for label in labels:
        assert label.score == pytest.approx(1 / (1 + math.exp(-sum(term.value for term in label.terms))))
    assert {"appearance", "training"} <= {term.name for label in labels for term in label.terms}

    quality = kb.status().quality
    assert [estimate.name for estimate in quality] == [concept.name for concept in kb.concepts()]
    assert all(estimate.photos == TAUGHT and estimate.boxes > 0 for estimate in quality)
    pawns = [estimate for estimate in quality if estimate.name.endswith("pawn")]
    assert len(pawns) == 2 and all(0.5 < pawn.precision <= 1 and 0.5 < pawn.recall <= 1 for pawn in pawns)

    # One camera took them all, so their scene vectors are as alike as those of near-duplicates.
    photos, worths = zip(*kb.review.photos(), strict=True)
    assert {photo.name for photo in photos} == set(unboxed) and list(worths) == sorted(worths, reverse=True)
