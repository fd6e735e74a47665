"""The support that facts give to detections and scenes."""

from dataclasses import replace

import pytest
import torch

from neil.learner.compute.geometry import fit_geometry, placement
from neil.learner.passes import FLOOR
from neil.learner.scoring.constraints import Constraint
from neil.learner.scoring.context import CONFIRMED_WEIGHT, FAINT, Family, compatibility, gather_support
from neil.ontology import Relation
from tests.support.generated_base import LEFT, RIGHT, Thing, Whole, build_generated_base, knowledge

CAR, WHEEL = Thing("car"), Thing("wheel", (0.1, 0.4, 0.2, 0.5))
PHOTOS = {
    "wheel on car": [CAR, WHEEL],
    "two wheels on car": [CAR, WHEEL, Thing("wheel", (0.28, 0.4, 0.38, 0.5))],
    "wheel beside car": [CAR, Thing("wheel", RIGHT)],
    "dog in park": [Thing("dog"), Whole("park")],
    "dog in kitchen": [Thing("dog"), Whole("kitchen")],
    "wet park": [Whole("park"), Whole("wet")],
    "red cup": [Thing("cup", attribute="red")],
    "cup beside red car": [Thing("cup"), Thing("car", RIGHT, attribute="red")],
    "dog and zebra in one box": [Thing("dog", LEFT), Thing("zebra", LEFT)],
}


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    return knowledge(build_generated_base(tmp_path_factory.mktemp("context") / "kb", PHOTOS.values()))


@pytest.fixture(scope="module")
def predictions(known):
    return known.predictor().predict(known.slots, floor=FLOOR)


def gather(known, predictions, fact, confidence=1.0):
    (subject, relation, object), ids = fact.split(), {concept.name: id for id, concept in known.concepts.items()}
    constraint = Constraint(ids[subject], Relation(relation), ids[object], confidence, None, confirmed=False)
    return gather_support(predictions, [constraint], known.detectors)


@pytest.fixture
def supported(known, predictions):
    """The (photo, supported name, family) of each term that a fact gives to a likely object or a scene."""

    def supported(fact):
        (of_objects, of_scenes), detectors = gather(known, predictions, fact), known.detectors
        of_objects = of_objects[predictions.objects.untrained[of_objects.target] > 0]
        found, scenes = predictions.objects[of_objects.target], len(detectors.scenes)
        photos = torch.cat([found.photo, of_scenes.target // scenes])
        ids = torch.cat([detectors.objects.ids[found.column], detectors.scenes.ids[of_scenes.target % scenes]])
        rows = zip(photos.tolist(), ids.tolist(), [*of_objects.family, *of_scenes.family], strict=True)
        return sorted((list(PHOTOS)[photo], known.concepts[id].name, Family(int(f))) for photo, id, f in rows)

    return supported


def test_a_part_and_its_whole_support_each_other_where_one_lies_in_the_other_and_only_the_best_part_counts(supported):
    assert supported("wheel part_of car") == [
        ("two wheels on car", "car", Family.PART),
        ("two wheels on car", "wheel", Family.WHOLE),
        ("two wheels on car", "wheel", Family.WHOLE),
        ("wheel on car", "car", Family.PART),
        ("wheel on car", "wheel", Family.WHOLE),
    ]


def test_a_scene_supports_its_objects_and_an_object_its_scene_wherever_it_is_seen(supported):
    assert supported("dog found_in park") == [
        ("dog and zebra in one box", "park", Family.SCENE_OBJECT),
        ("dog in kitchen", "park", Family.SCENE_OBJECT),
        ("dog in park", "dog", Family.SCENE),
        ("dog in park", "park", Family.SCENE_OBJECT),
    ]


def test_an_attribute_supports_only_the_object_or_the_photo_that_has_it(supported):
    assert supported("cup has_attribute red") == [("red cup", "cup", Family.ATTRIBUTE)]
    assert supported("park has_attribute wet") == [("wet park", "park", Family.SCENE_ATTRIBUTE)]


def test_a_narrower_word_supports_a_broader_one_but_look_alikes_support_each_other(supported):
    photo = "dog and zebra in one box"
    assert supported("dog kind_of zebra") == [(photo, "zebra", Family.NARROWER)]
    assert supported("dog similar_to zebra") == [(photo, "dog", Family.LOOKALIKE), (photo, "zebra", Family.LOOKALIKE)]


def test_support_grows_with_a_facts_confidence_and_faint_support_is_dropped(known, predictions):
    full, half, faint = (gather(known, predictions, "wheel part_of car", c)[0] for c in (1, 0.5, FAINT))
    assert len(full) and torch.allclose(half.strength, full.strength / 2) and not len(faint)


def test_self_training_gives_no_support(known, predictions):
    raised = replace(predictions, objects=replace(predictions.objects, training=predictions.objects.training + 3))
    before, after = (gather(known, each, "wheel part_of car")[0] for each in (predictions, raised))
    assert len(before) and torch.equal(before.strength, after.strength)


def test_a_confirmed_fact_has_weight_whatever_was_fitted(known, predictions):
    mined, weights = gather(known, predictions, "wheel part_of car")[0], torch.zeros(len(Family))
    confirmed = replace(mined, confirmed=~mined.confirmed)
    assert not mined.terms(weights).any()
    assert torch.allclose(confirmed.terms(weights), CONFIRMED_WEIGHT * mined.strength)


def test_psi_favours_a_part_in_its_usual_place():
    car = torch.tensor([0.0, 0, 1, 0.5])
    wheels = torch.tensor([[0.1, 0.3, 0.3, 0.5], [0.7, 0.3, 0.9, 0.5]])
    fact = Constraint(1, Relation.PART_OF, 2, 1, fit_geometry(placement(wheels, car, torch.zeros(2))), False)
    low, on_roof, outside = compatibility(
        fact, torch.tensor([[0.2, 0.3, 0.4, 0.5], [0.2, 0, 0.4, 0.2], [0.2, 0.6, 0.4, 0.8]]), car, torch.zeros(3)
    )
    assert low > 0.9 and on_roof < 0.1 and outside == 0
