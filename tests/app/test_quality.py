"""The learner's estimates of quality and its photos to box, as each interface gives them."""

import json

import pytest

from neil.ontology import InvalidInputError, Quality
from tests.support.graphql_client import Api


@pytest.fixture
def taught(kb):
    car, van = (kb.browse.concept(name).id for name in ("car", "van"))
    kb.graph.quality.replace([Quality(van, None, 0.5, 2, 3), Quality(car, 0.875, 0.7, 12, 40)])
    kb.graph.boxing_queue.replace([(1, 0.25), (3, 0.75), (2, 0.5), (99, 1.0)])
    return kb


def test_status_gives_the_quality_of_taught_concepts(taught, neil):
    lines = [line.split() for line in neil("status", "--kb", taught.folder).stdout.splitlines()]
    at = lines.index(["Taught", "Precision", "Recall", "Photos", "Boxes"])
    assert lines[at + 1 : at + 3] == [["car", "0.88", "0.70", "12", "40"], ["van", "-", "0.50", "2", "3"]]
    car, van = json.loads(neil("status", "--json", "--kb", taught.folder).stdout)["quality"]
    assert (car["name"], car["kind"], car["precision"], car["recall"]) == ("car", "object", 0.875, 0.7)
    assert (van["precision"], van["photos"], van["boxes"]) == (None, 2, 3)


def test_graphql_gives_quality_and_the_photos_to_box(taught):
    assert Api(taught)("""{
        car: concept(name: "car") { quality { precision recall photos boxes } }
        zebra: concept(name: "zebra") { quality { recall } }
        photosToBox(first: 1) { photo { name } worth }
    }""") == {
        "car": {"quality": {"precision": 0.875, "recall": 0.7, "photos": 12, "boxes": 40}},
        "zebra": {"quality": None},
        "photosToBox": [{"photo": {"name": "track 2.png"}, "worth": 0.75}],
    }


def test_an_estimate_goes_when_its_concept_is_retired_or_takes_in_another(taught):
    taught.vocabulary.retire("van")
    assert [quality.name for quality in taught.status().quality] == ["car"]
    taught.vocabulary.merge("race car", "car")
    assert not taught.status().quality


def test_a_photo_leaves_the_queue_once_it_is_complete(taught):
    assert [(photo.id, worth) for photo, worth in taught.review.photos()] == [(3, 0.75), (2, 0.5), (1, 0.25)]
    taught.boxes.mark_complete(3, "car")
    assert [photo.id for photo, _ in taught.review.photos(1)] == [2]
    with pytest.raises(InvalidInputError, match="negative"):
        taught.review.photos(-1)


def test_review_names_the_photos_to_box(taught, neil):
    def review(*arguments, **options):
        return neil("review", *arguments, "--kb", taught.folder, **options)

    assert review("--photos", "--limit", 2).stdout == "0.75  track 2.png\n0.50  track 1.png\n"
    assert json.loads(review("--photos", "--json").stdout)[0] == {"id": 3, "photo": "track 2.png", "worth": 0.75}
    assert review().stdout.endswith("\nMost worth boxing next: track 2.png, track 1.png, track 0.png\n")
    assert {tuple(doubt) for doubt in json.loads(review("--json").stdout)} == {
        ("id", "concept", "score", "photo", "box")
    }
    assert "takes no concept" in review("car", "--photos", refused=True).stderr


def test_an_untaught_base_shows_neither(kb, neil):
    assert "Precision" not in neil("status", "--kb", kb.folder).stdout
    assert "boxing" not in neil("review", "--kb", kb.folder).stdout
    assert "No photo waits" in neil("review", "--photos", "--kb", kb.folder).stderr
