import csv
import hashlib
import json
import os
import stat
import threading

import networkx
import numpy as np
import pytest
import supervision
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps
from pycocotools.coco import COCO

from neil import KnowledgeBase
from neil.graph.exports.coco import write_labelled
from neil.graph.exports.names import flat_stems, relative_names
from neil.graph.files import replacing
from neil.graph.images.decoding import open_picture
from neil.ontology import (
    Box,
    InvalidInputError,
    Kind,
    Label,
    LabelledPhoto,
    NotFoundError,
    Photo,
    Provenance,
    Source,
    Term,
    Verdict,
)
from tests.support.labels import replace_labels
from tests.support.small_base import CAR, FACTS, TERMS, WHEEL

OBJECTS = [term.name for term in TERMS if term.kind is Kind.OBJECT]
PATCH = Box(8, 16, 32, 16)


def add_photo(kb, path, orientation=1, shade=0):
    """A photo that, once upright, is 96 x 64 with a white patch, which is labelled a zebra."""
    upright = Image.new("RGB", (96, 64), (shade, 0, 0))
    upright.paste("white", (8, 16, 40, 32))
    upright.getexif()[ExifTags.Base.Orientation] = {6: 8, 8: 6}.get(orientation, orientation)  # the inverse turn
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    ImageOps.exif_transpose(upright).save(path, exif=exif)
    assert open_picture(path)[1:] == (96, 64)

    graph = kb.graph
    id = graph.photos.add(hashlib.sha256(path.read_bytes()).hexdigest(), 96, 64, path.name)
    graph.photos.record_file(path, path.stat(), id)
    graph.instances.supply(id, graph.concepts.find("zebra").id, PATCH, Verdict.CONFIRMED, Provenance(Source.PERSON))


def load_yolo(folder):
    return supervision.DetectionDataset.from_yolo(f"{folder}/images", f"{folder}/labels", f"{folder}/data.yaml")


def load_coco(folder):
    return supervision.DetectionDataset.from_coco(f"{folder}/images", f"{folder}/annotations.json")


def corners(box):
    return [box.x, box.y, box.x + box.width, box.y + box.height]


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_coco_loads_in_pycocotools_and_supervision(kb, tmp_path):
    path = tmp_path / "new" / "boxes.json"
    kb.export("coco", path)

    coco = COCO(path)
    assert [category["name"] for category in coco.cats.values()] == OBJECTS
    image = coco.imgs[1]
    assert (image["file_name"], image["width"], image["height"]) == ("track 0.png", 160, 120)
    assert (image["scenes"], image["attributes"]) == ({"raceway": 0.9526}, {"outdoor": 0.9526})
    assert [(coco.cats[a["category_id"]]["name"], a["bbox"], a["attributes"]) for a in coco.imgToAnns[1]] == [
        ("car", list(CAR), {"red": 0.8808}),
        ("wheel", list(WHEEL), {}),
    ]
    assert len(coco.loadRes(list(coco.anns.values())).anns) == 8
    assert str(tmp_path) not in path.read_text()

    dataset = supervision.DetectionDataset.from_coco(str(tmp_path / "photos"), str(path))
    assert [boxes.xyxy.tolist() for _, _, boxes in dataset] == [[corners(CAR), corners(WHEEL)]] * 4


def test_yolo_loads_in_supervision(kb, tmp_path):
    kb.export("yolo", tmp_path / "out")
    dataset = load_yolo(tmp_path / "out")
    assert dataset.classes == OBJECTS and len(dataset) == 4
    for _, _, boxes in dataset:
        assert [OBJECTS[id] for id in boxes.class_id] == ["car", "wheel"]
        np.testing.assert_allclose(boxes.xyxy, [corners(CAR), corners(WHEEL)], atol=0.01)
    assert contents(tmp_path / "out" / "images") == contents(tmp_path / "photos")


def test_class_ids_stay_as_the_vocabulary_grows(kb, tmp_path):
    def exported():
        kb.export("coco", tmp_path / "boxes.json")
        kb.export("yolo", tmp_path / "out")
        return json.loads((tmp_path / "boxes.json").read_text())["categories"], load_yolo(tmp_path / "out").classes

    categories, classes = exported()
    kb.add_concepts([Term("airport", Kind.SCENE), Term("aardvark"), Term("no: 1"), Term("null")])
    more_categories, more_classes = exported()
    assert more_categories[:-3] == categories
    assert more_classes == [*classes, "aardvark", "no: 1", "null"]


@pytest.mark.parametrize(("format", "load"), [("yolo", load_yolo), ("coco", load_coco)])
def test_boxes_cover_the_same_pixels_in_rotated_photos(kb, tmp_path, format, load):
    names = [*((f"{turn}.jpg", turn) for turn in range(1, 9)), ("a.png", 6), ("b.webp", 8), ("c.tiff", 6)]
    for name, orientation in names:
        add_photo(kb, tmp_path / "turned" / name, orientation)
    originals = contents(tmp_path / "turned")
    (tmp_path / "out").mkdir()
    kb.export(format, tmp_path / "out")

    zebras = [(path, pixels, boxes) for path, pixels, boxes in load(tmp_path / "out") if len(boxes) == 1]
    assert len(zebras) == len(names)
    for path, pixels, boxes in zebras:
        np.testing.assert_allclose(boxes.xyxy[0], corners(PATCH), atol=0.01)
        with Image.open(path) as without_exif:
            for seen in (pixels, np.asarray(without_exif)):
                assert seen.shape == (64, 96, 3) and seen[16:32, 8:40].min() > 200
    assert contents(tmp_path / "turned") == originals


def test_a_coco_file_gives_the_upright_size_of_the_original(kb, tmp_path):
    add_photo(kb, tmp_path / "photos" / "turned.jpg", orientation=6)
    kb.export("coco", tmp_path / "boxes.json")
    *_, (_, pixels, boxes) = supervision.DetectionDataset.from_coco(f"{tmp_path}/photos", f"{tmp_path}/boxes.json")
    assert boxes.xyxy.tolist() == [corners(PATCH)] and pixels[16:32, 8:40].min() > 200
    assert COCO(tmp_path / "boxes.json").imgs[5]["width"] == pixels.shape[1] == 96


def test_equal_file_names_stay_apart(kb, tmp_path):
    for shade, name in enumerate(["a/cam/x.jpg", "b/cam/x.jpg", "b/cam/X.png"]):
        add_photo(kb, tmp_path / name, shade=40 * shade)
    kb.export("yolo", tmp_path / "out")
    assert len(contents(tmp_path / "out" / "labels")) == len(load_yolo(tmp_path / "out")) == 7
    kb.export("coco", tmp_path / "boxes.json")
    names = [image["file_name"] for image in COCO(tmp_path / "boxes.json").imgs.values()]
    assert names[4:] == ["a/cam/x.jpg", "b/cam/x.jpg", "b/cam/X.png"]


@given(st.lists(st.tuples(st.lists(st.sampled_from("ab"), max_size=3), st.sampled_from(["x.jpg", "X.png", "a/x.jpg"]))))
def test_no_two_photos_share_an_exported_name(tmp_path_factory, places):
    root, seen, photos = tmp_path_factory.getbasetemp(), set(), []
    for id, (folders, name) in enumerate(places):
        path = root.joinpath(*folders, name)
        photos.append(Photo(id, hashlib.sha256(bytes(id)).hexdigest(), 1, 1, name, None if path in seen else path))
        seen.add(path)
    assert len(set(relative_names(photos).values())) == len(photos)
    assert len({stem.lower() for stem in flat_stems(photos).values()}) == len(photos)


def test_verdicts_decide_what_is_exported(kb, tmp_path):
    rejected, confirmed = kb.graph.instances.of_concept(kb.graph.concepts.find("car").id, 2)
    kb.judge_instance(rejected.id, "rejected")
    kb.judge_instance(confirmed.id, "confirmed")
    kb.export("coco", tmp_path / "boxes.json")
    coco = COCO(tmp_path / "boxes.json")
    assert [a["score"] for a in coco.loadAnns(coco.getAnnIds(catIds=[rejected.concept_id]))] == [1, 0.9002, 0.9002]


def test_a_second_yolo_export_leaves_nothing_stale_and_keeps_other_files(kb, tmp_path, caplog):
    out = tmp_path / "out"
    kb.export("yolo", out)
    (out / "labels" / "mine.txt").write_text("0 0.5 0.5 1 1\n")
    (tmp_path / "photos" / "track 0.png").unlink()
    (tmp_path / "photos" / "track 1.png").write_bytes((tmp_path / "photos" / "track 2.png").read_bytes())
    replace_labels(kb.graph, [], 1)

    kb.export("yolo", out)
    assert contents(out / "labels") == {"mine.txt": b"0 0.5 0.5 1 1\n", "track 2.txt": b"", "track 3.txt": b""}
    assert sorted(contents(out / "images")) == ["track 2.png", "track 3.png"]
    assert "Left out 2 of 4 photos" in caplog.text


@pytest.mark.parametrize(("exported_before", "cause"), [(False, "not written by"), (True, "has been edited")])
def test_yolo_refuses_to_overwrite_somebodys_work(kb, tmp_path, exported_before, cause):
    out = tmp_path / "out"
    (out / "labels").mkdir(parents=True)
    if exported_before:
        kb.export("yolo", out)
    (out / "labels" / "track 3.txt").write_text("1 0.5 0.5 1 1\n")
    before = contents(out)
    kb.add_concepts([Term("tyre")])
    with pytest.raises(InvalidInputError, match=f"track 3.txt.* {cause}"):
        kb.export("yolo", out)
    assert contents(out) == before


def test_photos_that_lie_in_the_export_folder_are_never_altered(kb, tmp_path):
    add_photo(kb, tmp_path / "out" / "images" / "x.jpg")
    original = contents(tmp_path / "out" / "images")["x.jpg"]
    kb.export("yolo", tmp_path / "out")
    add_photo(kb, tmp_path / "x.png")  # which gives both a longer name
    kb.export("yolo", tmp_path / "out")
    assert contents(tmp_path / "out" / "images")["x.jpg"] == original

    add_photo(kb, tmp_path / "out" / "images" / "turned.jpg", orientation=6)
    with pytest.raises(InvalidInputError, match=r"turned\.jpg was not written"):
        kb.export("yolo", tmp_path / "out")


def test_yolo_refuses_when_no_photo_can_be_read(kb, tmp_path):
    kb.export("yolo", tmp_path / "out")
    before = contents(tmp_path / "out")
    (tmp_path / "photos").rename(tmp_path / "moved")
    with pytest.raises(NotFoundError, match=r"track 0\.png: No such file"):
        kb.export("yolo", tmp_path / "out")
    assert contents(tmp_path / "out") == before


def test_labels_of_photos_outside_the_base(kb, tmp_path):
    concepts = {concept.id: concept for concept in kb.concepts()}
    ids = {concept.name: id for id, concept in concepts.items()}
    seen = [("car", CAR), ("van", CAR), ("red", CAR), ("round", WHEEL), ("street", None), ("outdoor", None)]
    photos = [
        LabelledPhoto("empty.jpg", 10, 10, ()),
        LabelledPhoto("día/1.jpg", 160, 120, tuple(Label(ids[name], box, np.float32(0.75)) for name, box in seen)),
    ]
    write_labelled(tmp_path / "labels.json", iter(photos), concepts)

    coco = COCO(tmp_path / "labels.json")
    assert coco.imgs[2] == {
        **{"id": 2, "file_name": "día/1.jpg", "width": 160, "height": 120},
        **{"scenes": {"street": 0.75}, "attributes": {"outdoor": 0.75}},
    }
    assert [(a["id"], a["image_id"], a["category_id"], a["attributes"]) for a in coco.anns.values()] == [
        (1, 2, ids["car"], {"red": 0.75}),
        (2, 2, ids["van"], {"red": 0.75}),
    ]


def test_relations_are_safe_in_a_spreadsheet(kb, tmp_path):
    names = ["=1+1", "@home", "a;-b", 'x-ray, "hard"']
    for concept in kb.add_concepts(map(Term, names)):
        kb.judge_fact(concept, "part_of", "car", "confirmed")
    kb.judge_fact("car", "found_in", "street", "rejected")
    kb.export("relations", tmp_path / "facts.csv")

    header, *rows = csv.reader((tmp_path / "facts.csv").read_text("utf-8").splitlines())
    assert header == ["subject", "relation", "object", "confidence", "support"]
    assert [row[0] for row in rows[:4]] == ["'=1+1", "'@home", "a;'-b", 'x-ray, "hard"']
    assert rows[4] == ["wheel", "part_of", "car", "0.95", "4"]
    assert len(rows) == len(names) + len(FACTS) - 1


def test_graphml_holds_every_concept_and_fact(kb, tmp_path):
    kb.add_concepts([Term("orange", Kind.ATTRIBUTE), Term("<b> & ø")])
    kb.judge_fact("car", "similar_to", "vehicle", "confirmed")
    kb.export("graphml", tmp_path / "base.graphml")

    network = networkx.read_graphml(tmp_path / "base.graphml")
    names = dict(network.nodes(data="name"))
    assert sorted(names.values()) == sorted(concept.name for concept in kb.concepts())
    assert sorted((names[a], e["relation"], names[b], e["confidence"]) for a, b, e in network.edges(data=True)) == (
        sorted([*(fact[:4] for fact in FACTS), ("car", "similar_to", "vehicle", 1)])
    )


@pytest.mark.parametrize("format", ["turtle", "ntriples", "jsonld", "graphml", "coco", "relations"])
def test_an_empty_base_exports(tmp_path, format):
    kb = KnowledgeBase(tmp_path / "kb")
    kb.add_concepts([Term("zebra")])
    kb.export(format, tmp_path / "out")
    assert ("subject" if format == "relations" else "zebra") in (tmp_path / "out").read_text()


@pytest.mark.parametrize(
    ("format", "name", "instances", "cause"),
    [
        ("pdf", "out", True, "Choose from turtle"),
        ("coco", "out", False, "made of instances"),
        ("relations", "photos", True, "is a folder"),
        ("relations", "photos/track 0.png/out", True, "Cannot write"),
        ("relations", "kb/graph.sqlite", True, "knowledge base itself"),
        ("yolo", "photos/track 0.png", True, "is a file"),
    ],
)
def test_refusals(kb, tmp_path, format, name, instances, cause):
    with pytest.raises(InvalidInputError, match=cause):
        kb.export(format, tmp_path / name, instances=instances)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "out") as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"out": b"old"}


def test_a_replaced_file_keeps_its_link_and_permissions(tmp_path):
    (tmp_path / "out").touch(0o600)
    (tmp_path / "link").symlink_to("out")
    with replacing(tmp_path / "link") as temporary:
        temporary.write_text("new")
    assert (tmp_path / "out").read_text() == "new"
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(kb, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=kb.export, args=("relations", tmp_path / "pipe")).start()
    assert "wheel,part_of,car" in (tmp_path / "pipe").read_text()


def test_command(kb, neil, tmp_path):
    assert neil("export", "relations", "/dev/stdout", "--kb", kb.folder).stdout.startswith("subject,relation,")
    neil("export", "ntriples", tmp_path / "out.nt", "--no-instances", "--kb", kb.folder)
    dump = (tmp_path / "out.nt").read_text()
    assert "/object/car>" in dump and "/instance/" not in dump
    assert "no knowledge base" in neil("export", "coco", tmp_path / "x", "--kb", tmp_path / "no", refused=True).stderr
