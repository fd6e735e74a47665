"""The learner's arithmetic, on made-up numbers."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import normalize
from torchvision.ops import box_iou

from neil.learner.compute.arrays import best_of_each, matches, spread
from neil.learner.compute.geometry import fit_geometry, iou, placement
from neil.learner.ingest.duplicates import find_originals
from neil.learner.mining.corpus import Corpus, Occurrences
from neil.learner.mining.places import mine_places
from neil.learner.priors.discovery import agreed_windows, senses
from neil.learner.priors.senses import Senses
from neil.learner.scoring import scenes
from neil.learner.scoring.competition import Competition
from neil.learner.scoring.constraints import Constraint
from neil.learner.scoring.context import compatibility
from neil.learner.scoring.detectors import Bank
from neil.learner.scoring.predictions import object_vote
from neil.learner.store.records import BOXES, Features, record_type
from neil.learner.store.vectors import SHARD_RECORDS, VectorStore
from neil.learner.store.views import REGION, SEMANTIC, VIEWS
from neil.learner.training.exemplars import Exemplars, count_votes
from neil.learner.training.retraining import drifts
from neil.ontology import Photo, Relation

keys = st.lists(st.integers(0, 5), max_size=20)
seeds = st.integers(0, 10_000)


def random(seed):
    return torch.Generator().manual_seed(seed)


def random_boxes(generator, *shape):
    corner = torch.rand(*shape, 2, generator=generator) / 2
    return torch.cat([corner, corner + 0.01 + torch.rand(*shape, 2, generator=generator) / 2.1], -1)


@given(keys, keys)
def test_matches_finds_every_pair_of_equal_keys(first, second):
    second = sorted(second)
    found = matches(torch.tensor(first).long(), torch.tensor(second).long())
    expected = [(i, j) for i, a in enumerate(first) for j, b in enumerate(second) if a == b]
    assert list(zip(*(side.tolist() for side in found), strict=True)) == expected


@given(keys, seeds)
def test_best_of_each_picks_each_keys_maximum(keys, seed):
    scores, keys = torch.rand(len(keys), generator=random(seed)), torch.tensor(keys).long()
    assert scores[best_of_each(keys, scores)].tolist() == [float(scores[keys == key].max()) for key in keys.unique()]


@given(st.integers(0, 50), st.integers(1, 50))
def test_spread_gives_distinct_positions(count, most):
    positions = spread(count, most).tolist()
    assert len(set(positions)) == min(count, most) and set(positions) <= set(range(count))


@given(seeds)
def test_iou_is_torchvisions(seed):
    boxes = random_boxes(random(seed), 6)
    assert torch.allclose(iou(boxes[:, None], boxes), box_iou(boxes, boxes), atol=1e-5)


@given(seeds, st.floats(0.1, 30))
def test_scenes_and_no_scene_share_one_probability(seed, scale):
    scores = torch.randn(3, 5, generator=random(seed)) * scale
    softmax = torch.nn.functional.pad(scores, (0, 1)).softmax(1)[:, :-1]
    assert torch.allclose(scenes.settle(scores, torch.zeros(5, dtype=torch.bool)).sigmoid(), softmax, atol=1e-4)


@given(seeds)
def test_records_keep_directions_and_boxes(seed):
    generator = random(seed)
    region, semantic = (normalize(torch.randn(2, BOXES, size, generator=generator), dim=-1) for size in (16, 24))
    seen = Features(
        random_boxes(generator, 2, BOXES),
        {REGION: region, SEMANTIC: semantic},
        *torch.rand(2, 2, BOXES),
        semantic[:, 0],
    )
    back = Features.from_records(seen.to_records())
    assert (back.vectors[REGION] * region).sum(-1).min() > 0.999 and (back.vectors[SEMANTIC] * semantic).sum(
        -1
    ).min() > 0.999
    assert torch.allclose(back.boxes, seen.boxes, atol=1e-4) and torch.equal(back.shift, seen.shift)


def test_the_store_reads_across_shards_in_any_order(tmp_path):
    records = np.zeros(SHARD_RECORDS + 2, record_type(dict.fromkeys(VIEWS, 1)))
    records["shift"] = np.arange(len(records))[:, None]
    store = VectorStore(tmp_path / "vectors", records.dtype)
    store.write(0, records)
    slots = torch.tensor([SHARD_RECORDS + 1, 3, SHARD_RECORDS, 3])
    assert store.gather("shift", slots, slots % BOXES).tolist() == slots.tolist()
    assert store.records(slots).tobytes() == records[slots.numpy()].tobytes()


def test_broader_and_narrower_words_do_not_compete(kb):
    concepts = kb.concepts("object")
    sense = Senses(dict.fromkeys(VIEWS, torch.ones(1, 3)))
    constraints = [Constraint(f.subject.id, f.relation, f.object.id, 1, None, False) for f in kb.facts()]
    competition = Competition.of(constraints, Bank(concepts, [sense] * len(concepts), sense))
    matrix = competition.fields[:, competition.met]
    column = {concept.name: number for number, concept in enumerate(concepts)}
    assert matrix[column["vehicle"], column["race car"]] == matrix[column["race car"], column["car"]] == 0
    assert matrix[column["car"], column["van"]] == matrix[column["car"], column["car"]] == 1


def test_psi_favours_a_part_in_its_usual_place():
    car = torch.tensor([0.0, 0, 1, 0.5])
    wheels = torch.tensor([[0.1, 0.3, 0.3, 0.5], [0.7, 0.3, 0.9, 0.5]])
    fact = Constraint(1, Relation.PART_OF, 2, 1, fit_geometry(placement(wheels, car, torch.zeros(2))), False)
    low, on_roof, outside = compatibility(
        fact, torch.tensor([[0.2, 0.3, 0.4, 0.5], [0.2, 0, 0.4, 0.2], [0.2, 0.6, 0.4, 0.8]]), car, torch.zeros(3)
    )
    assert low > 0.9 and on_roof < 0.1 and outside == 0


def witnesses_of(has_object, scene):
    """Photos with or without object 1, each of scene 2 or 3."""

    def detections(photo, concept, corners):
        return Occurrences(photo, concept, torch.tensor(corners).expand(len(photo), 4), torch.ones(len(photo)))

    photos = [Photo(number, "", 100, 100, "", None) for number in range(len(scene))]
    with_object = has_object.nonzero()[:, 0]
    objects = detections(with_object, torch.ones_like(with_object), [0, 0, 0.5, 0.5])
    places = detections(torch.arange(len(scene)), scene, [torch.nan] * 4)
    return Corpus(photos, len(photos), objects, objects.belief > 0, objects[:0], with_object[:0], places, places[:0])


def test_chance_seldom_makes_a_fact():
    has_object, in_second = torch.rand(2, 200, 200, generator=random(0)) < 0.5
    collections = map(witnesses_of, has_object, 2 + in_second.long())
    assert sum(len(mine_places(collection, torch.empty(0))) for collection in collections) <= 2


@pytest.mark.parametrize(("photos", "facts"), [(4, 0), (10, 1)])
def test_a_fact_needs_enough_photos(photos, facts):
    in_scene = torch.arange(100) < photos
    found = mine_places(witnesses_of(in_scene, 3 - in_scene.long()), torch.empty(0))
    assert [(f.subject_id, f.object_id, f.support, len(f.evidence)) for f in found] == [(1, 2, photos, photos)] * facts


def test_near_duplicates_count_once():
    vectors = normalize(torch.randn(600, 64, generator=random(0)))
    vectors[[5, 590]] = normalize(vectors[2] + 0.02 * torch.randn(2, 64, generator=random(1)))
    assert (~find_originals(vectors)).nonzero()[:, 0].tolist() == [5, 590]


def test_the_guard_refuses_votes_that_turn_from_the_prior():
    prior, noise = torch.randn(2, 200, generator=random(0))
    assert drifts(prior, noise, prior + noise / 2)
    assert drifts(prior, -prior, torch.zeros(200))
    assert not drifts(prior, prior + noise, torch.zeros(200))
    assert not drifts(prior, prior + noise / 2, prior + noise)
    assert drifts(prior, prior + 1.2 * noise, prior + noise, prior)  # small steps do not add up


def test_no_photo_votes_on_itself():
    zeros = torch.zeros(10, dtype=torch.int64)
    flock = Exemplars(zeros, zeros, torch.arange(10), torch.full((10, 2), 0.9), torch.ones(10), zeros)
    own, other = object_vote(count_votes(flock, torch.ones(2, 10), torch.tensor([0, 1])))
    assert (own == 0).all() and (other > 1).all()


def senses_found(seed):
    """Seven photos of each of two senses and four outliers, all with a thing that every other photo has too."""
    generator = random(seed)
    photos, background = torch.randn(18, 6, 256, generator=generator), torch.randn(40, 6, 256, generator=generator)
    first, second, everywhere = 32 * normalize(torch.randn(3, 256, generator=generator))
    photos[:7, 2] += first
    photos[7:14, 4] += second
    photos[:, 0] += everywhere
    background[:, 0] += everywhere
    photos, background = normalize(photos, dim=-1), normalize(background, dim=-1)

    kept, window = agreed_windows(photos, background, torch.zeros(18, 6))
    assert kept.max() < 14 and window.tolist() == torch.where(kept < 7, 2, 4).tolist()
    found = sorted(kept[rows].tolist() for rows in senses(photos[kept, window]))
    return found == [kept[kept < 7].tolist(), kept[kept >= 7].tolist()]


def test_seeding_always_drops_outliers_and_nearly_always_finds_both_senses():
    assert sum(map(senses_found, range(100))) >= 95
