"""Counting, the test against chance, and what a finding records. Found-in stands for every relation."""

import random

import pytest
from scipy.stats import binomtest

from neil.learner.compute.arrays import matches
from neil.learner.mining.cooccurrence import cooccurrences
from neil.ontology import Box
from tests.learner.mining.corpora import BESIDE_BOX, Detection, corpus_of, facts, findings


def object_scene_pairs(photos):
    corpus = corpus_of(photos)
    rows = matches(corpus.objects.photo, corpus.scenes.photo)
    return list(cooccurrences(corpus, corpus.objects, corpus.scenes, *rows))


def test_no_detections_give_no_facts():
    assert facts([]) == []


@pytest.mark.parametrize(("photos", "expected"), [(4, []), (5, ["car found_in raceway"])])
def test_a_fact_needs_five_photos(photos, expected):
    assert facts([["car", "raceway"]] * photos) == expected


def test_support_counts_photos_and_not_boxes():
    two_cars = ["car", Detection("car", BESIDE_BOX), "raceway"]
    assert facts([two_cars] * 4) == []
    (finding,) = findings([two_cars] * 6)
    assert finding.support == len(finding.evidence) == 6


def test_doubtful_detections_do_not_count():
    doubtful = [Detection("car", probability=0.3), "raceway"]
    (finding,) = findings([["car", "raceway"]] * 6 + [doubtful] * 6)
    assert finding.support == 6


def test_independent_concepts_seldom_make_a_fact():
    chance = random.Random(0)

    def photo():
        return [chance.choice(["raceway", "street"]), *["car"] * (chance.random() < 0.5)]

    assert sum(len(facts([photo() for _ in range(200)])) for _ in range(100)) <= 1


def test_an_object_that_is_in_every_scene_is_found_in_none():
    assert facts([["tree", "raceway"], ["tree", "street"]] * 100) == []


@pytest.mark.parametrize(("objects", "significant"), [(["car"], True), (["car", "dog", "cat"], False)])
def test_the_one_percent_is_shared_among_all_pairs_of_concepts(objects, significant):
    assert 0.01 / 3 < binomtest(7, 7, 0.5, "greater").pvalue < 0.01
    pair, *_ = object_scene_pairs([[*objects, "raceway"]] * 7)
    assert pair.beats_chance(trials=7, chance=0.5) is significant


def test_codetection_discounts_a_detector_that_fires_everywhere():
    together = [["car", "raceway"]] * 9
    (exclusive,), (common,) = object_scene_pairs(together), object_scene_pairs(together + [["car"]] * 27)
    assert (exclusive.support, exclusive.codetection) == (9, 1)
    assert (common.support, common.codetection) == (9, 0.5)


def test_confidence_follows_the_support_and_the_codetection():
    (finding,) = findings([["car", "raceway"]] * 9 + [["car"]] * 27)
    assert finding.confidence == pytest.approx(9 / 10 * (1 + 0.5**0.5) / 2, abs=1e-4)


def test_the_evidence_is_the_twelve_most_probable_photos_with_boxes_in_pixels():
    (finding,) = findings([[Detection("car", probability=0.5 + number / 50), "raceway"] for number in range(20)])
    assert [item.photo_id for item in finding.evidence] == list(range(19, 7, -1))
    assert {(item.subject_box, item.object_box) for item in finding.evidence} == {(Box(10, 10, 60, 60), None)}
