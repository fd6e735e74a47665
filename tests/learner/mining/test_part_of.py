import pytest

from tests.learner.mining.corpora import BESIDE_BOX, LOW_IN_BOX, Detection, facts, findings, triple

WHEEL = Detection("wheel", LOW_IN_BOX)
CARS_WITH_WHEELS = [["car", WHEEL]] * 20
PART_OF = ["wheel part_of car"]


def test_a_wheel_is_a_part_of_a_car_and_the_finding_says_where():
    (finding,) = findings(CARS_WITH_WHEELS)
    assert ([triple(finding)], finding.support) == (PART_OF, 20)
    x, y, *_ = finding.geometry.mean
    assert (x, y) == pytest.approx((-0.175 / 0.6, 0.225 / 0.6), abs=1e-3)


@pytest.mark.parametrize(
    "corners", [BESIDE_BOX, (0.15, 0.6, 0.3, 0.8), (0.1, 0.1, 0.7, 0.5)], ids=["beside", "half out", "nearly as large"]
)
def test_a_part_lies_inside_the_whole_and_is_much_smaller(corners):
    assert facts([["car", Detection("wheel", corners)]] * 20) == []


def test_a_thing_that_is_often_alone_is_no_part():
    assert facts(CARS_WITH_WHEELS + [[WHEEL]] * 2) == PART_OF
    assert facts(CARS_WITH_WHEELS + [[WHEEL]] * 6) == []


def test_a_part_may_belong_to_several_wholes():
    assert facts(CARS_WITH_WHEELS + [["van", WHEEL]] * 20) == [*PART_OF, "wheel part_of van"]


@pytest.mark.parametrize(
    ("elsewhere", "expected"),
    [((0.5, 0.55, 0.65, 0.7), PART_OF), ((0.15, 0.1, 0.3, 0.25), []), ((0.22, 0.62, 0.23, 0.63), [])],
    ids=["other side", "other height", "other size"],
)
def test_a_part_keeps_its_height_and_size_but_not_its_side(elsewhere, expected):
    assert facts([["car", WHEEL], ["car", Detection("wheel", elsewhere)]] * 10) == expected


def test_a_thing_that_is_merely_inside_some_wholes_is_no_part_unless_their_detectors_are_similar():
    photos = CARS_WITH_WHEELS + [["car"]] * 30
    assert facts(photos, affinity=0.1) == []
    assert facts(photos, affinity=0.3) == PART_OF


def test_wholes_with_equal_corners_in_different_photos_each_count():
    assert facts(CARS_WITH_WHEELS + [["car"]] * 5, affinity=0.1) == PART_OF


def test_a_whole_with_several_parts_counts_once():
    wheels = [Detection("wheel", (left, 0.55, left + 0.15, 0.7)) for left in (0.15, 0.32, 0.5)]
    assert facts([["car", *wheels]] * 20, affinity=0.1) == PART_OF
    assert facts([["car", *wheels]] * 20 + [["car"]] * 30, affinity=0.1) == []


def test_wholes_too_small_to_show_the_part_do_not_count_against_it():
    assert facts(CARS_WITH_WHEELS + [[Detection("car", BESIDE_BOX)]] * 15) == PART_OF


@pytest.mark.parametrize(("probability", "expected"), [(0.3, PART_OF), (0.1, [])])
def test_a_part_is_not_alone_in_a_whole_that_is_only_likely(probability, expected):
    assert facts(CARS_WITH_WHEELS + [[Detection("car", probability=probability), WHEEL]] * 10) == expected


def test_a_doubtful_whole_must_usually_show_the_part():
    car = Detection("car", probability=0.5)
    assert facts([[car, WHEEL]] * 20 + [[car]] * 10, affinity=0.3) == PART_OF
    assert facts([[car, WHEEL]] * 20 + [[car]] * 30, affinity=0.3) == []


def test_a_whole_that_fills_every_photo_holds_things_by_chance():
    photos = [[Detection("car", (0, 0, 1, 1)), WHEEL]] * 20
    assert facts(photos, total=20) == []
    assert facts(photos, total=200) == PART_OF


def test_a_part_that_few_wholes_show_must_be_seen_mostly_in_them():
    photos = [["car", WHEEL]] * 6 + [["car"]] * 34
    assert facts(photos, total=2000, affinity=0.6) == PART_OF
    assert facts(photos + [["van", WHEEL]] * 30, total=2000, affinity=0.6) == ["wheel part_of van"]
