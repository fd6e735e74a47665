import json
import random
import re
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from neil.evaluation import evaluate, match_boxes, score_boxes, score_scenes
from neil.ontology import Box, Concept, InvalidInputError, Kind, Label, LabelledPhoto, Provenance, Source
from neil.ontology.instances import ACCEPT
from neil.reports import Labelling
from neil.truth import BoxTruth, SceneTruth, TrueBox, read_truth

bootstrap = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "bootstrap.py")))

CAR, SOFA, WHEEL, STREET, ROOM, ALLEY, RED = range(1, 8)
CONCEPTS = {
    id: Concept(id, kind, name, name, tuple(synonyms), Provenance(Source.VOCABULARY))
    for id, kind, name, *synonyms in [
        (CAR, Kind.OBJECT, "car"),
        (SOFA, Kind.OBJECT, "sofa", "couch"),
        (WHEEL, Kind.OBJECT, "wheel"),
        (STREET, Kind.SCENE, "street"),
        (ROOM, Kind.SCENE, "living room"),
        (ALLEY, Kind.SCENE, "alley"),
        (RED, Kind.ATTRIBUTE, "red"),
    ]
}
LEFT, RIGHT = Box(0, 0, 40, 40), Box(50, 0, 40, 40)


def labelling(photos):
    return Labelling(
        [LabelledPhoto(name, 100, 100, tuple(Label(*label) for label in labels)) for name, labels in photos.items()],
        CONCEPTS,
        [],
    )


def coco(truth, first_id=1):
    files = list(truth.photos)
    boxes = [(files.index(file), true) for file in files for true in truth.photos[file]]
    return {
        "info": {},
        "images": [{"id": id, "file_name": file, "width": 100, "height": 100} for id, file in enumerate(files)],
        "categories": [{"id": id, "name": name} for id, name in enumerate(truth.names)],
        "annotations": [
            {"id": id, "image_id": image, "category_id": truth.names.index(name), "bbox": list(box)}
            | {"area": box.width * box.height, "iscrowd": int(crowd)}
            for id, (image, (name, box, crowd)) in enumerate(boxes, first_id)
        ],
    }


def random_case(seed):
    """Twelve photos with near misses, doubles and crowds."""
    rng = random.Random(seed)
    truth, photos = BoxTruth(["car", "sofa", "wheel"], {}), {}
    for number in range(12):
        true, labels = [], []
        for _ in range(rng.randrange(number == 0, 5)):
            id, box = rng.choice([CAR, SOFA, WHEEL]), Box(rng.uniform(0, 60), rng.uniform(0, 60), 30, 30)
            true.append(TrueBox(CONCEPTS[id].name, box, number > 0 and rng.random() < 0.15))
            for _ in range(rng.randrange(not labels, 4)):
                labels.append((id, box._replace(x=box.x + rng.uniform(0, 15)), rng.random()))
        truth.photos[f"{number}.jpg"], photos[f"{number}.jpg"] = true, labels
    return labelling(photos), truth


def test_boxes_are_scored_on_the_truths_names(tmp_path):
    truth = BoxTruth(
        ["Car", "COUCH", "yak", "wheel"],
        {
            "a.jpg": [TrueBox("Car", LEFT), TrueBox("COUCH", RIGHT), TrueBox("yak", RIGHT)],
            "b.jpg": [TrueBox("Car", Box(0, 0, 100, 100), crowd=True)],
            "gone.jpg": [TrueBox("Car", LEFT)],
        },
    )
    (tmp_path / "truth.JSON").write_text(json.dumps(coco(truth, first_id=0)), encoding="utf-8-sig")
    labels = {
        "a.jpg": [
            (CAR, RIGHT, 0.9),
            (CAR, LEFT, ACCEPT),
            (SOFA, RIGHT, ACCEPT - 0.01),
            (RED, LEFT, 0.9),
            (STREET, None, 0.9),
        ],
        "b.jpg": [(CAR, LEFT, 0.95), (WHEEL, LEFT, 0.8)],
        "extra.jpg": [(CAR, LEFT, 0.99)],
    }
    result = evaluate(tmp_path / "truth.JSON", lambda: labelling(labels))
    assert result.ap50_by_class == pytest.approx({"Car": 0.5, "COUCH": 1, "yak": 0})
    assert (result.ap, result.ap50) == pytest.approx((0.5, 0.5))
    assert (result.precision, result.recall, result.f1) == pytest.approx((1 / 3, 1 / 3, 1 / 3))
    assert (result.photos, result.missing_names) == (2, ["yak"])
    assert (result.missing_photos, result.unlisted_photos) == (["gone.jpg"], ["extra.jpg"])


def test_no_labels_score_zero():
    result = score_boxes(labelling({"a.jpg": []}), BoxTruth(["car"], {"a.jpg": [TrueBox("car", LEFT)]}))
    assert (result.ap, result.ap50, result.precision, result.recall, result.f1) == (0, 0, 0, 0, 0)


@given(st.integers())
def test_scores_are_those_of_pycocotools_as_documented(seed):
    labels, truth = random_case(seed)
    known = COCO()
    known.dataset = coco(truth)
    known.createIndex()
    results = [
        {"image_id": image, "category_id": label.concept_id - 1, "bbox": list(label.box), "score": label.score}
        for image, photo in enumerate(labels.photos)
        for label in photo.labels
    ]
    run = COCOeval(known, known.loadRes(results), "bbox")
    run.evaluate()
    run.accumulate()
    run.summarize()
    ours = score_boxes(labels, truth)
    assert [ours.ap, ours.ap50] == pytest.approx(run.stats[:2])


@pytest.mark.parametrize(
    ("files", "photos", "missing"),
    [
        (["images/val/a.jpg"], ["a.jpg"], []),
        (["a.jpg"], ["street/a.jpg"], []),
        (["C:\\Photos\\street\\A.JPG"], ["street/a.jpg", "alley/a.jpg"], []),
        (["./x/a.jpg", "y/a.jpg"], ["y/a.jpg", "x/a.jpg"], []),
        (["a.jpg", "b.jpg"], ["x/a.jpg", "y/a.jpg", "b.jpg"], ["a.jpg"]),
        (["x/a.jpg", "y/a.jpg", "b.jpg"], ["a.jpg", "b.jpg"], ["x/a.jpg", "y/a.jpg"]),
        (["x/a.jpg", "b.jpg"], ["y/a.jpg", "b.jpg"], ["x/a.jpg"]),
    ],
)
def test_photos_are_paired_only_where_there_is_no_doubt(files, photos, missing):
    truth = BoxTruth(["car"], {file: [TrueBox("car", LEFT)] for file in files})
    assert score_boxes(labelling({name: [] for name in photos}), truth).missing_photos == missing


@pytest.mark.parametrize(
    ("truth", "cause"),
    [
        (SceneTruth({"b.jpg": "street"}), "lists b.jpg, and the photos have names such as a.jpg"),
        (SceneTruth({"a.jpg": "car"}), "has no scene with any of the truth's names"),
        (BoxTruth(["car"], {"a.jpg": [TrueBox("car", LEFT)]}, {"a.jpg": (50, 100)}), "size of 50 x 100"),
        (BoxTruth(["car"], {"a.jpg": []}), "nothing to score"),
    ],
)
def test_a_truth_that_does_not_fit_is_refused(truth, cause):
    with pytest.raises(InvalidInputError, match=cause):
        (score_boxes if isinstance(truth, BoxTruth) else score_scenes)(labelling({"a.jpg": []}), truth)


def test_scenes_compete_with_the_whole_vocabulary(tmp_path):
    (tmp_path / "truth.csv").write_text("Scene;File\nstreet;a.jpg\nSTREET;b.jpg\nliving_room;c.jpg\nmoor;d.jpg\n")
    labels = {
        "a.jpg": [(RED, None, 0.99), (STREET, None, 0.9), (ROOM, None, 0.1)],
        "b.jpg": [(ALLEY, None, 0.6), (STREET, None, 0.3), (ROOM, None, 0.1)],
        "c.jpg": [(ROOM, None, 0.6), (STREET, None, 0.4)],
        "d.jpg": [],
    }
    result = evaluate(tmp_path / "truth.csv", lambda: labelling(labels))
    assert result.accuracy == 0.5
    assert result.ap_by_class == pytest.approx({"street": (1 + 2 / 3) / 2, "living_room": 1, "moor": 0})
    assert result.map == pytest.approx((5 / 6 + 1) / 3)
    assert result.missing_names == ["moor"]


def broken(section, **changes):
    document = coco(BoxTruth(["car", "sofa"], {"a.jpg": [], "b.jpg": [TrueBox("car", LEFT)]}))
    document[section][-1] = {key: value for key, value in (document[section][-1] | changes).items() if value != ...}
    return json.dumps(document)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.json", "{", "cannot be read as JSON"),
        pytest.param("t.json", "[" * 100_000, "cannot be read as JSON", id="deep"),
        ("t.json", "[]", 'no list of "images"'),
        ("t.json", '{"images": [], "categories": [], "annotations": []}', "holds no boxes"),
        ("t.json", broken("categories", id=0), "categories[1]: the id 0 is used twice"),
        ("t.json", broken("categories", name=None), '"name" must be some text'),
        ("t.json", broken("images", file_name="a.jpg"), "a.jpg is listed twice"),
        ("t.json", broken("annotations", image_id=7), "annotations[0]: no image has the id 7"),
        ("t.json", broken("annotations", bbox=...), '"bbox" is missing'),
        ("t.json", broken("annotations", bbox=[0, 0, -1, 5]), '"bbox" must be'),
        ("t.json", broken("annotations", bbox=[0, 0, float("nan"), 5]), '"bbox" must be'),
        ("t.json", broken("annotations", bbox=[0.1, 0.2, 0.5, 0.5]), "in pixels"),
        ("t.csv", "photo,label\na.jpg,street", "no header with the columns file and scene"),
        ("t.csv", "file,scene\n", "lists no photos"),
        ("t.csv", "file,scene\na.jpg,street\na.jpg,alley", "line 3: a.jpg was given"),
    ],
)
def test_a_bad_truth_is_refused_before_any_labelling(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InvalidInputError, match=re.escape(cause)):
        evaluate(tmp_path / name, lambda: pytest.fail("labelled first"))


@pytest.mark.parametrize("id", [1, 1.0, "1"])
def test_an_id_is_the_same_as_a_number_or_as_text(tmp_path, id):
    (tmp_path / "t.json").write_text(broken("annotations", image_id=id))
    assert read_truth(tmp_path / "t.json").photos == {"a.jpg": [], "b.jpg": [TrueBox("car", LEFT)]}


def test_the_real_truth_files_are_read(data):
    boxes, scenes = read_truth(data / "everyday/test.truth.json"), read_truth(data / "scenes/test.truth.csv")
    assert (len(boxes.photos), len(boxes.names), len(scenes.photos), len(scenes.names)) == (600, 80, 660, 33)


@given(st.integers(), st.lists(st.integers(0, 3), min_size=11, max_size=11))
def test_a_resample_scores_as_cocoeval_does_on_repeated_photos(seed, counts):
    labels, truth = random_case(seed)
    counts = np.array([1, *counts])
    copies = [(photo, f"{n}-{photo.name}") for photo, k in zip(labels.photos, counts, strict=True) for n in range(k)]
    repeated = score_boxes(
        replace(labels, photos=[replace(photo, name=name) for photo, name in copies]),
        BoxTruth(truth.names, {name: truth.photos[photo.name] for photo, name in copies}),
    )
    assert bootstrap.ap50(match_boxes(labels, truth), counts) == pytest.approx(repeated.ap50)


def test_the_interval_of_a_gain_in_ap50():
    labels, truth = random_case(0)
    ids = {concept.name: id for id, concept in CONCEPTS.items()}
    perfect = labelling({file: [(ids[b.name], b.box, 1.0) for b in boxes] for file, boxes in truth.photos.items()})
    before, after = match_boxes(labels, truth), match_boxes(perfect, truth)
    assert bootstrap.ap50_gain(before, before, 50) == (0, 0, 0)
    gain = bootstrap.ap50_gain(before, after, 200)
    assert gain.value == pytest.approx(1 - score_boxes(labels, truth).ap50)
    assert 0 < gain.low < gain.value < gain.high


def test_the_interval_of_a_gain_in_accuracy_is_binomial():
    truth = SceneTruth({f"{number}.jpg": "street" for number in range(400)})
    before, after = (
        labelling({file: [(STREET if n < right else ALLEY, None, 0.9)] for n, file in enumerate(truth.photos)})
        for right in (200, 280)
    )
    margin = 1.96 * (0.2 * 0.8 / 400) ** 0.5
    assert bootstrap.accuracy_gain(before, after, truth) == pytest.approx((0.2, 0.2 - margin, 0.2 + margin), abs=0.006)
