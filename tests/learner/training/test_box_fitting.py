import pytest
import torch
from hypothesis import given

from neil.learner.compute.geometry import iou, sides
from neil.learner.scoring.box_regression import SMALLEST_SIDE, offsets, shifted
from neil.learner.store.records import Features
from neil.learner.training.box_fitting import BoxFit
from tests.learner.training.tables import judged
from tests.support.generated_base import MODELS, Thing, build_generated_base
from tests.support.tensors import random, random_boxes, seeds

PHOTOS, TAUGHT = 60, 48
_CORNER = 0.2 + 0.3 * torch.rand(PHOTOS, 2, generator=random(0))
STORED = torch.cat([_CORNER, _CORNER + 0.3], 1)
TALLER = shifted(STORED, torch.tensor([0, -0.3, 0, 0.1]))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Cups and dogs in turn. Each is its photo's first box."""
    photos = [[Thing(("cup", "dog")[slot % 2], tuple(corners))] for slot, corners in enumerate(STORED.tolist())]
    return MODELS.vectors(build_generated_base(tmp_path_factory.mktemp("boxes") / "kb", photos).graph)


def drawn(corners, slots=range(TAUGHT), concept=1):
    return judged([(slot, corners[slot].tolist()) for slot in slots], concept=concept)


@given(seeds)
def test_a_box_shifted_by_its_offsets_is_the_wanted_one(seed):
    boxes = random_boxes(random(seed), 5)
    wanted = (boxes + sides(boxes).tile(2) * (torch.rand(5, 4, generator=random(seed + 1)) - 0.5) / 2).clamp(0, 1)
    assert torch.allclose(shifted(boxes, offsets(boxes, wanted)), wanted, atol=1e-5)


@given(seeds)
def test_no_offsets_take_a_box_out_of_the_photo_or_turn_it_inside_out(seed):
    boxes = random_boxes(random(seed), 5)
    moved = shifted(boxes, 5 * torch.randn(5, 4, generator=random(seed + 1)))
    assert moved.min() >= 0 and moved.max() <= 1 and (sides(moved) >= 0.99 * SMALLEST_SIDE * sides(boxes)).all()


def test_a_systematic_offset_is_learnt_and_carried_to_other_photos(store):
    fit, others = BoxFit.of(drawn(TALLER), store), torch.arange(TAUGHT, PHOTOS)
    corrected = fit.regressor.correct(Features.from_records(store.records(others)))[:, 0]
    assert fit.regressor.concepts.tolist() == [1]
    assert iou(STORED, TALLER).max() < 0.75 < 0.9 < iou(corrected, TALLER[others]).min()


@pytest.mark.parametrize("seed", range(5))
def test_offsets_that_are_noise_are_refused(store, seed):
    assert BoxFit.of(drawn(shifted(STORED, 0.08 * torch.randn(PHOTOS, 4, generator=random(seed)))), store) is None


def test_held_out_corners_owe_nothing_to_the_photos_own_box(store):
    odd, first = TALLER.clone(), torch.tensor([0])
    odd[0] = STORED[0]
    fits = [BoxFit.of(drawn(corners, range(8)), store) for corners in (TALLER, odd)]
    held_out = [fit.held_out_corners(first, store)[0, 0] for fit in fits]
    fitted = [fit.regressor.correct(Features.from_records(store.records(first)))[0, 0] for fit in fits]
    assert torch.dist(*held_out) < torch.dist(*fitted) / 2


def test_boxes_in_one_photo_or_far_from_any_stored_box_fit_nothing(store):
    assert BoxFit.of(drawn(TALLER, [0]), store) is None
    assert BoxFit.of(judged([(slot, (0, 0, 0.001, 0.001)) for slot in range(9)]), store) is None
    assert BoxFit.of(judged(), store) is None
