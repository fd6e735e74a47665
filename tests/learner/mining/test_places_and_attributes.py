import pytest

from tests.learner.mining.corpora import BESIDE_BOX, LOW_IN_BOX, Detection, facts

RED_CAR = Detection("car", attributes=("red",))


def test_an_object_is_found_in_the_scene_that_shows_it_most():
    photos = [["car", "raceway"]] * 30 + [["car", "street"]] * 15 + [["street"]] * 85
    assert facts(photos) == ["car found_in raceway"]


@pytest.mark.parametrize(("with_car", "expected"), [(13, ["car found_in raceway"]), (11, [])])
def test_an_object_must_be_in_twelve_percent_of_the_scenes_photos(with_car, expected):
    assert facts([["car", "raceway"]] * with_car + [["raceway"]] * (100 - with_car), total=1000) == expected


def test_a_box_round_the_whole_photo_is_not_an_object_in_the_scene():
    assert facts([[Detection("tree", (0, 0, 0.9, 0.9)), "street"]] * 20) == []


@pytest.mark.parametrize(("without_car", "found"), [(15, True), (25, False)])
def test_a_part_must_be_in_half_of_the_scenes_photos(without_car, found):
    photos = [["car", Detection("wheel", LOW_IN_BOX), "raceway"]] * 20 + [["raceway"]] * without_car
    assert facts(photos) == ["car found_in raceway", *["wheel found_in raceway"] * found, "wheel part_of car"]


@pytest.mark.parametrize(("red", "expected"), [(10, ["car has_attribute red"]), (9, [])])
def test_an_object_has_an_attribute_that_half_of_its_boxes_show(red, expected):
    assert facts([[RED_CAR]] * red + [["car"]] * (20 - red) + [["tree"]] * 100) == expected


def test_an_attribute_belongs_to_its_own_box_and_not_to_others_in_the_photo():
    assert facts([[Detection("tree", BESIDE_BOX), RED_CAR]] * 20) == ["car has_attribute red"]


def test_an_attribute_of_every_object_is_a_fact_about_none():
    assert facts([[RED_CAR], [Detection("tree", attributes=("red",))]] * 20) == []


@pytest.mark.parametrize(("wet", "expected"), [(10, ["street has_attribute wet"]), (9, [])])
def test_a_scene_has_an_attribute_that_half_of_its_photos_show(wet, expected):
    assert facts([["street", "wet"]] * wet + [["street"]] * (20 - wet)) == expected


def test_an_attribute_of_every_photo_is_a_fact_about_no_scene():
    assert facts([["street", "wet"], ["raceway", "wet"]] * 100) == []
