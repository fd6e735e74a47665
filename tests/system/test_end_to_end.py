"""Photos in, labels and facts out, on real photos with the real models."""

import csv
import json
import math
import subprocess
import sys

import pytest
from PIL import Image
from pycocotools.coco import COCO

from neil import KnowledgeBase
from neil.learner.perception import models
from neil.ontology import Relation
from tests.support.real_base import link_photos, scene_photos


def test_it_says_what_is_found_in_a_raceway(neil, real_run):
    answer = neil("ask", "what is found in Raceway", "--kb", real_run.kb).stdout
    assert "Car is found in Raceway" in answer and "Bed" not in answer
    assert "is found in" in real_run.output and "Next:" in real_run.output


def test_every_family_holds_facts_with_evidence(real_run):
    kb = KnowledgeBase(real_run.kb)
    facts = {fact.sentence: fact for fact in kb.facts()}
    assert {fact.family for fact in facts.values()} == {
        *("object-object", "object-attribute", "scene-object", "scene-attribute")
    }
    assert {
        "Bed is found in Bedroom",
        "Cat is/has Furry",
        "Desert is/has Sandy",
        "Race car is a kind of Car",
    } <= facts.keys()
    assert not {"Car is a part of Wheel", "Animal is a kind of Cat", "Bed is found in Raceway"} & facts.keys()

    wheel = next(fact for fact in facts.values() if fact.relation is Relation.PART_OF)
    assert wheel.subject.name == "wheel" and wheel.iteration >= 1 and wheel.support >= 5
    assert wheel.geometry.mean[1] > 0 and wheel.geometry.mean[2] < -1  # low down, and small
    evidence = kb.graph.facts.evidence([wheel.id])[wheel.id]
    photos = kb.graph.photos.by_ids(item.photo_id for item in evidence)
    assert len(photos) >= 5 and all(photo.name.startswith("races/") for photo in photos.values())
    assert all(item.subject_box.width < item.object_box.width for item in evidence)


def test_every_score_is_the_sum_of_its_terms(real_run):
    instances = list(KnowledgeBase(real_run.kb).graph.instances.all())
    for instance in instances:
        assert instance.score == pytest.approx(1 / (1 + math.exp(-sum(term.value for term in instance.terms))))
    terms = {term.name for instance in instances for term in instance.terms}
    assert terms >= {"appearance", "competition", "training", "object", "scene", "attribute"}


def test_concepts_get_subcategories_led_by_an_icon(real_run):
    graph = KnowledgeBase(real_run.kb).graph
    bed = graph.concepts.find("bed")
    subcategories = graph.concepts.subcategories([bed.id])
    icons = graph.photos.by_ids(subcategory.icon_photo_id for subcategory in subcategories)
    assert icons and all(photo.name.startswith("bedrooms/") for photo in icons.values())
    assert graph.instances.of_concept(bed.id, 1)[0].subcategory in {s.number for s in subcategories}


def test_status_lists_the_skipped_file_and_the_vectors_are_small(neil, real_run):
    status = json.loads(neil("status", "--json", "--kb", real_run.kb).stdout)
    [skipped] = status["skipped"]
    assert skipped["path"].endswith("notes.txt") and "not a photo" in skipped["reason"]
    assert [iteration["number"] for iteration in status["iterations"]] == [1, 2, 3]
    assert sum(shard.stat().st_size for shard in (real_run.kb / "vectors").iterdir()) <= 170_000 * status["photos"]


def test_relearning_loads_no_model_and_keeps_instance_ids(real_run, learnt_kb, monkeypatch):
    monkeypatch.setattr(models, "load_encoder", lambda *_: pytest.fail("a model was loaded"))
    before = learnt_kb.instances("bed", limit=1)[0]
    learnt = learnt_kb.learn(real_run.photos, iterations=1)
    assert (learnt.new_photos, learnt.known_photos) == (0, 62)
    assert learnt_kb.graph.instances.by_ids([before.id])[before.id].box == before.box


def test_label_writes_coco_and_leaves_the_base_alone(neil, data, learnt_kb, tmp_path):
    photos = link_photos(tmp_path / "new" / "rooms", scene_photos(data, "test", "bedroom")[:2]).parent
    revision = learnt_kb.graph.db.revision
    neil("label", photos, "--out", tmp_path / "labels.json", "--kb", learnt_kb.folder)
    coco = COCO(tmp_path / "labels.json")
    assert all(image["file_name"].startswith("rooms/") and "bedroom" in image["scenes"] for image in coco.imgs.values())
    assert coco.getAnnIds(catIds=coco.getCatIds("bed")) and not coco.getAnnIds(catIds=coco.getCatIds("car"))
    assert learnt_kb.graph.db.revision == revision

    for photo in learnt_kb.label(photos, all=True).photos:
        kinds = [learnt_kb.graph.concepts.by_ids([label.concept_id])[label.concept_id].kind for label in photo.labels]
        assert kinds.count("scene") == 3 and 100 < kinds.count("object") <= 300


def test_a_turned_photo_gets_the_boxes_of_its_upright_twin(data, learnt_kb, tmp_path):
    upright = Image.open(scene_photos(data, "test", "bedroom")[0]).convert("RGB")
    exif = Image.Exif()
    exif[0x0112] = 6
    upright.save(tmp_path / "upright.png")
    upright.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=exif)
    first, second = learnt_kb.label(tmp_path / "upright.png", tmp_path / "turned.png").photos
    assert (second.width, second.height) == upright.size
    assert [label.box for label in first.labels] == [label.box for label in second.labels] != []


def test_a_photo_may_be_none_of_the_scenes(data, learnt_kb):
    scenes = {concept.id for concept in learnt_kb.concepts("scene")}
    [photo] = learnt_kb.label(scene_photos(data, "test", "underwater")[0]).photos
    assert not scenes & {label.concept_id for label in photo.labels}


def test_evaluate_scores_scenes(neil, data, real_run, tmp_path):
    truth = {photo: scene for scene in ("bedroom", "desert") for photo in scene_photos(data, "test", scene)[:2]}
    with (tmp_path / "truth.csv").open("w") as file:
        csv.writer(file).writerows([("file", "scene"), *((photo.name, scene) for photo, scene in truth.items())])
    photos = link_photos(tmp_path / "photos", truth)
    assert "Accuracy   100.0" in neil("evaluate", photos, tmp_path / "truth.csv", "--kb", real_run.kb).stdout


def test_asking_loads_no_heavy_library(kb):
    script = f"import sys, neil.api.cli, neil; neil.KnowledgeBase({str(kb.folder)!r}).ask('car'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "neil.questions" in loaded and not {"torch", "numpy", "fastapi", "rdflib"} & set(loaded)
