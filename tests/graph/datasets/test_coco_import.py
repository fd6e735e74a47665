import json

import pytest
import supervision

from neil.graph.datasets import coco_reader
from neil.graph.datasets.coco_import import ImportedBoxes, import_boxes
from neil.ontology import Box, InvalidInputError, Source, Verdict
from tests.support.labels import replace_labels
from tests.support.small_base import build_small_base


@pytest.fixture
def document():
    return {
        "images": [
            {"id": 7, "file_name": "track 1.png", "width": 160, "height": 120},
            {"id": 8, "file_name": "elsewhere.png", "width": 10, "height": 10},
        ],
        "categories": [{"id": 0, "name": "Automobile"}, {"id": 3, "name": "traffic cone"}],
        "annotations": [
            {"id": 1, "image_id": 7, "category_id": 0, "bbox": [1, 2.5, 30, 40], "segmentation": [[1, 2, 3, 4, 5, 6]]},
            {"id": 2, "image_id": 7, "category_id": 3, "bbox": [-2, 100, 12, 25], "iscrowd": 0},
            {"id": 3, "image_id": 7, "category_id": 3, "bbox": [0, 0, 99, 99], "iscrowd": 1},
            {"id": 4, "image_id": 7, "category_id": 3, "bbox": [5, 5, 9, 0]},
            {"id": 5, "image_id": 8, "category_id": 3, "bbox": [1, 1, 5, 5]},
        ],
    }


@pytest.fixture
def run(kb, tmp_path):
    def run(document, encoding="utf-8"):
        (tmp_path / "boxes.json").write_text(json.dumps(document), encoding)
        return import_boxes(kb.graph, tmp_path / "boxes.json")

    return run


def judged(kb):
    return list(kb.graph.instances.select("verdict IS NOT NULL"))


def confirmed(kb):
    graph = kb.graph
    names = {concept.id: concept.name for concept in kb.concepts()}
    photos = {photo.id: photo.name for photo in graph.photos.all()}
    return sorted(
        (photos[i.photo_id], names[i.concept_id], i.box) for i in judged(kb) if i.verdict is Verdict.CONFIRMED
    )


def add_namesake(kb, folder):
    path = folder / "track 1.png"
    folder.mkdir()
    path.touch()
    id = kb.graph.photos.add("0" * 64, 160, 120, path.name)
    kb.graph.photos.record_file(path, path.stat(), id)
    return id


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_boxes_become_confirmed_instances(kb, run, document, encoding):
    assert run(document, encoding) == ImportedBoxes(
        photos=1,
        unknown_photos=1,
        new_concepts=1,
        new_boxes=2,
        known_boxes=0,
        skipped_boxes=2,
        complete_photos=1,
        removed_boxes=0,
        removed_labels=2,
    )
    assert confirmed(kb) == [
        ("track 1.png", "car", Box(1, 2.5, 30, 40)),
        ("track 1.png", "traffic cone", Box(0, 100, 10, 20)),
    ]
    provenance = judged(kb)[0].verdict_provenance
    assert (provenance.source, provenance.detail) == (Source.IMPORT, "boxes.json")


def test_a_second_import_changes_nothing_and_keeps_later_verdicts(kb, run, document):
    run(document)
    kb.judge_instance(judged(kb)[0].id, "rejected")
    before = judged(kb)
    again = run(document)
    assert (again.new_concepts, again.new_boxes, again.known_boxes) == (0, 0, 2)
    assert judged(kb) == before


@pytest.mark.parametrize("name", ["TRACK 1.PNG", "./photos/track 1.png", "C:\\data\\val\\track 1.png"])
def test_file_names_as_other_tools_write_them(kb, run, document, name):
    document["images"][0] = {"id": "7", "file_name": name}
    assert run(document).new_boxes == 2
    assert confirmed(kb)[0][0] == "track 1.png"


def test_a_name_that_fits_two_photos_needs_its_folder(kb, run, document, tmp_path):
    namesake = add_namesake(kb, tmp_path / "other")
    with pytest.raises(InvalidInputError, match=r"could be .*photos/track 1\.png or .*other/track 1\.png"):
        run(document)
    document["images"][0]["file_name"] = "other/track 1.png"
    run(document)
    assert kb.graph.instances.judged_by_photo().keys() == {namesake}


def test_two_images_cannot_share_a_photo_by_a_guess(run, document):
    document["images"] = [{"id": 7, "file_name": "val/track 1.png"}, {"id": 8, "file_name": "train/track 1.png"}]
    with pytest.raises(InvalidInputError, match=r"Both .*val/.* and .*train/"):
        run(document)
    document["images"][1]["file_name"] = "photos/track 1.png"
    result = run(document)
    assert (result.unknown_photos, result.new_boxes) == (1, 1)


@pytest.mark.parametrize(
    ("table", "change", "cause"),
    [
        ("images", {"width": 320}, "320 x 120 pixels, but the photo has 160 x 120"),
        ("images", {"width": 120, "height": 160}, "EXIF rotation"),
        ("images", {"file_name": "nowhere.png"}, 'None of its images, such as "nowhere.png"'),
        ("images", {"id": 8}, r"images\[1\]: the id 8 is used twice"),
        ("categories", {"name": " "}, "name cannot be empty"),
        ("annotations", {"image_id": 9}, r"annotations\[0\]: no image has the id 9"),
        ("annotations", {"category_id": 9}, r"annotations\[0\]: no category has the id 9"),
        ("annotations", {"bbox": [1, 2, 3]}, r"annotations\[0\]\.bbox"),
        ("annotations", {"bbox": [1, 2, -3, 4]}, r"annotations\[0\]\.bbox\[2\]"),
        ("annotations", {"bbox": [float("nan"), 2, 3, 4]}, "finite"),
        ("annotations", {"bbox": [200, 2, 3, 4]}, "outside track 1.png"),
    ],
)
def test_a_fault_is_named_and_nothing_is_imported(kb, run, document, table, change, cause):
    document[table][0] |= change
    revision = kb.graph.db.revision
    with pytest.raises(InvalidInputError, match=cause):
        run(document)
    assert kb.graph.db.revision == revision and not kb.graph.concepts.named("traffic cone")


def test_boxes_in_shares_of_the_photo_are_refused(run, document):
    document["annotations"] = [{"image_id": 7, "category_id": 0, "bbox": [0.1, 0.2, 0.5, 0.5]}]
    with pytest.raises(InvalidInputError, match="in pixels"):
        run(document)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "cannot be read as JSON"),
        ("[" * 100_000, "cannot be read as JSON"),
        ("[]", "one JSON object"),
        ('{"images": []}', "at categories"),
        (" " * 200_001, "larger than"),
    ],
    ids=["empty", "deep", "list", "incomplete", "large"],
)
def test_other_files_are_refused(kb, tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(coco_reader, "MAX_BYTES", 200_000)
    (tmp_path / "boxes.json").write_text(content)
    with pytest.raises(InvalidInputError, match=cause):
        import_boxes(kb.graph, tmp_path / "boxes.json")


@pytest.mark.parametrize("through", ["coco", "yolo"])
def test_an_export_round_trips(kb, tmp_path, through):
    boxes, out = tmp_path / "boxes.json", tmp_path / "out"
    if through == "coco":
        kb.export("coco", boxes)
    else:
        kb.export("yolo", out)
        dataset = supervision.DetectionDataset.from_yolo(f"{out}/images", f"{out}/labels", f"{out}/data.yaml")
        dataset.as_coco(annotations_path=str(boxes))
    (tmp_path / "other").mkdir()
    other = build_small_base(tmp_path / "other")
    replace_labels(other.graph, [], 1)

    assert import_boxes(other.graph, boxes) == ImportedBoxes(4, 0, 0, 8, 0, 0, 4, 0, 0)
    objects = {concept.id for concept in kb.concepts("object")}
    assert {(i.photo_id, i.concept_id, i.box) for i in other.graph.instances.all()} == {
        (i.photo_id, i.concept_id, i.box) for i in kb.graph.instances.all() if i.concept_id in objects
    }


def test_an_export_finds_its_photos_by_digest(kb, run, document, tmp_path):
    add_namesake(kb, tmp_path / "other")
    document["images"][0]["sha256"] = kb.graph.photos.by_ids([2])[2].digest
    run(document)
    assert kb.graph.instances.judged_by_photo().keys() == {2}
