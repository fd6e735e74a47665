"""Kind-of and similar-to, which both come from two names on one box."""

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neil.ontology import Relation
from tests.learner.mining.corpora import BESIDE_BOX, LOW_IN_BOX, Detection, facts, findings, runner_up

LOOKALIKES = [["car", runner_up("van")], ["van", runner_up("car")]] * 10


@pytest.mark.parametrize(
    ("generality", "expected"),
    [({"animal": 0.3}, ["dog kind_of animal"]), ({"dog": 0.3}, ["animal kind_of dog"]), ({"animal": 0.03}, [])],
)
def test_generality_gives_the_direction(generality, expected):
    assert facts([["dog", "animal"]] * 20, **generality) == expected


@pytest.mark.parametrize("animal", [Detection("animal", BESIDE_BOX), Detection("animal", fits=False)])
def test_the_broader_name_must_fit_the_same_box(animal):
    assert facts([["dog", animal]] * 20, animal=0.3) == []


@pytest.mark.parametrize(
    ("covered", "gain", "found"),
    [(19, 0.1, True), (17, 0.1, False), (17, 0.2, True), (12, 0.2, False), (12, 0.3, True), (10, 1, False)],
)
def test_a_more_general_name_may_cover_fewer_boxes(covered, gain, found):
    photos = [["dog", runner_up("animal")]] * covered + [["dog"]] * (20 - covered)
    assert facts(photos, animal=gain) == ["dog kind_of animal"] * found


def test_a_name_that_is_in_every_photo_shares_some_boxes_by_chance():
    photos = [["dog", "animal"]] * 5 + [["dog"]] * 4
    assert facts(photos, animal=0.3) == ["dog kind_of animal"]
    assert facts(photos + [["animal"]] * 191, animal=0.3) == []


def test_a_kind_keeps_both_parents_if_one_is_a_kind_of_the_other():
    found = facts([["taxi", "car", "vehicle"]] * 20, car=0.2, vehicle=0.4)
    assert found == ["car kind_of vehicle", "taxi kind_of car", "taxi kind_of vehicle"]


def test_of_two_parents_that_look_alike_only_the_better_is_kept():
    photos = [["taxi", runner_up("car"), runner_up("van")]] * 17 + [["taxi", runner_up("car")]] * 3
    assert facts(photos, car=0.2, van=0.2) == ["taxi kind_of car", "taxi kind_of van"]
    assert facts(photos + LOOKALIKES, car=0.2, van=0.2) == ["taxi kind_of car"]


@given(st.lists(st.floats(0, 0.5), min_size=4, max_size=4))
def test_kinds_form_no_cycle(levels):
    names = ["taxi", "car", "van", "vehicle"]
    found = findings([names] * 10, **dict(zip(names, levels, strict=True)))
    kinds = networkx.DiGraph([(f.subject_id, f.object_id) for f in found if f.relation is Relation.KIND_OF])
    assert networkx.is_directed_acyclic_graph(kinds)


def test_lookalikes_fit_each_others_boxes_and_are_found_once():
    assert facts(LOOKALIKES, affinity=0.6) == ["car similar_to van"]


def test_lookalikes_need_similar_detectors():
    assert facts(LOOKALIKES, affinity=0.4) == []


@pytest.mark.parametrize(
    ("other_cars", "other_vans", "found"), [(10, 10, True), (0, 30, False), (30, 0, False), (15, 15, False)]
)
def test_lookalikes_share_enough_of_the_boxes_of_both(other_cars, other_vans, found):
    photos = LOOKALIKES + [["car"]] * other_cars + [["van"]] * other_vans
    assert facts(photos, affinity=0.6) == ["car similar_to van"] * found


def test_lookalikes_are_about_equally_general():
    half_shared = LOOKALIKES + [["car"], ["van"]] * 10
    assert facts(half_shared, affinity=0.6, van=0.1) == ["car similar_to van"]
    assert facts(half_shared, affinity=0.6, van=0.2) == []


def test_kind_of_comes_before_similar_to():
    assert facts(LOOKALIKES, affinity=0.6, car=0.1) == ["van kind_of car"]


def test_a_chain_of_kinds_also_rules_out_similar_to():
    taxis = [["taxi", runner_up("car"), runner_up("vehicle")], ["taxi", runner_up("car")]] * 10
    vehicles = [["vehicle", runner_up("taxi")]] * 10
    cars = [["car", runner_up("vehicle")]] * 10
    options = {"affinity": 0.6, "car": 0.07, "vehicle": 0.14}
    assert facts(taxis + vehicles, **options) == ["taxi kind_of car", "taxi similar_to vehicle"]
    assert facts(taxis + vehicles + cars, **options) == ["car kind_of vehicle", "taxi kind_of car"]


def test_part_of_comes_before_kind_of_and_similar_to():
    wheel = [Detection("wheel", LOW_IN_BOX), runner_up("car", LOW_IN_BOX)]
    assert facts([wheel] * 20, car=0.1) == ["wheel kind_of car"]
    assert facts([[*wheel, "car", runner_up("wheel")]] * 20, affinity=0.6, car=0.1) == ["wheel part_of car"]
