"""What holds for any mixture of photos."""

import random

from hypothesis import given
from hypothesis import strategies as st

from neil.ontology.facts import MIN_SUPPORT
from tests.learner.mining.corpora import BESIDE_BOX, LOW_IN_BOX, Detection, findings, runner_up, triple

WHEEL = Detection("wheel", LOW_IN_BOX)
PHOTOS = (
    ["car", WHEEL, runner_up("van"), "raceway"],
    ["van", WHEEL, runner_up("car"), "street", "wet"],
    [Detection("taxi", attributes=("red",)), "car", WHEEL, runner_up("car", LOW_IN_BOX), "street"],
    ["dog", "animal", Detection("tree", BESIDE_BOX)],
    ["cat", runner_up("dog"), runner_up("animal")],
    ["dog", runner_up("cat"), runner_up("animal"), "street"],
)
collections = st.tuples(*[st.integers(0, 20)] * len(PHOTOS)).map(
    lambda counts: [photo for photo, count in zip(PHOTOS, counts, strict=True) for _ in range(count)]
)


def mined(photos, total=200):
    return findings(photos, total, affinity=0.6, car=0.1, animal=0.3)


def summary(photos, total=200):
    return sorted((triple(finding), finding.support, finding.confidence) for finding in mined(photos, total))


@given(collections, st.integers(0, 1000))
def test_the_order_of_photos_and_of_detections_does_not_matter(photos, seed):
    sample = random.Random(seed).sample
    assert summary([sample(photo, len(photo)) for photo in sample(photos, len(photos))]) == summary(photos)


@given(collections)
def test_two_concepts_get_one_relation_at_most(photos):
    pairs = [frozenset((finding.subject_id, finding.object_id)) for finding in mined(photos)]
    assert len(pairs) == len(set(pairs))


@given(collections)
def test_every_finding_has_enough_support_and_evidence_from_different_photos(photos):
    for finding in mined(photos):
        assert MIN_SUPPORT <= finding.support <= len(photos)
        assert 0 < finding.confidence < 1
        assert len({item.photo_id for item in finding.evidence}) == min(finding.support, 12)
