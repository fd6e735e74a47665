"""Detections in the tiny models' photos, whose boxes overlap a lot."""

import pytest
import torch

from neil.learner.scoring.objects import detect_objects
from neil.learner.store.records import Features
from tests.support.generated_base import knowledge


@pytest.mark.parametrize("shift", [-3.0, 2.0])
def test_a_shift_moves_all_of_a_concepts_scores_alike_and_so_changes_no_ranking(tiny_kb, shift):
    known = knowledge(tiny_kb)
    features, competition = Features.from_records(known.store.records(known.slots)), known.predictor().competition
    before = detect_objects(features, known.detectors, competition, -5)
    column = before.column.mode().values
    known.detectors.objects.trained.shift[column] += shift
    after = detect_objects(features, known.detectors, competition, -5)

    assert (before.overlap[before.column == column] < -1).any()
    for name in ("photo", "box", "column", "corners", "untrained"):
        assert torch.equal(getattr(after, name), getattr(before, name)), name
    assert torch.allclose(after.training - before.training, shift * (before.column == column), atol=1e-5)


def test_training_and_verdicts_move_no_box_of_an_object_that_nobody_has_boxed(tiny_kb):
    def boxes():
        known = knowledge(tiny_kb)
        return known.predictor().predict(known.slots).objects

    before = boxes()
    tiny_kb.judge_instance(tiny_kb.instances("ball")[0].id, "rejected")
    after = boxes()
    assert torch.equal(after.corners, before.corners) and not torch.allclose(after.training, before.training)
