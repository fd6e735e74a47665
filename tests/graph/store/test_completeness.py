"""A complete photo holds no unjudged label, and stays complete through whatever happens to the base."""

import pytest
from PIL import ImageOps, PngImagePlugin

from neil import KnowledgeBase
from neil.graph.store.tables.doubts import Doubts
from neil.ontology import InvalidInputError, Label
from neil.ontology.doubts import Doubt
from tests.support.boxes import boxes_in, complete, id_of
from tests.support.labels import replace_labels
from tests.support.small_base import CAR, WHEEL, build_small_base
from tests.support.tiny_models import draw_photo


def test_marking_removes_unjudged_labels_and_their_attributes_at_once(kb):
    kb.judge_instance(id_of(kb, 1, "wheel"), "confirmed")
    elsewhere = boxes_in(kb, 2)
    assert kb.boxes.mark_complete(1) == 2
    assert boxes_in(kb, 1) == {("wheel", WHEEL): "confirmed"} and boxes_in(kb, 2) == elsewhere
    assert complete(kb) == {"track 0.png": {concept.name for concept in kb.concepts("object")}}
    assert id_of(kb, 1, "raceway") and kb.boxes.mark_complete(1, "raceway") == 1


def test_a_withdrawn_verdict_leaves_no_label_in_a_complete_photo(kb):
    wheel = kb.judge_instance(id_of(kb, 1, "wheel"), "confirmed")
    kb.boxes.mark_complete(1)
    kb.judge_instance(wheel.id, None)
    assert not boxes_in(kb, 1)


def test_the_learner_labels_a_pair_only_while_it_is_partial(kb):
    labels = [(1, Label(kb.browse.concept(name).id, CAR, 0.9, ())) for name in ("car", "van")]
    kb.boxes.mark_complete(1, "car")
    replace_labels(kb.graph, labels, 1)
    assert boxes_in(kb, 1) == {("van", CAR): None}
    kb.boxes.mark_partial(1)
    replace_labels(kb.graph, labels, 2)
    assert boxes_in(kb, 1) == {("van", CAR): None, ("car", CAR): None}


def test_labels_come_back_when_a_mark_is_undone_before_any_iteration(tiny_kb):
    tiny_kb.learn(iterations=0)
    before = boxes_in(tiny_kb, 1)
    assert tiny_kb.boxes.mark_complete(1)
    tiny_kb.boxes.mark_partial(1)
    tiny_kb.learn(iterations=0)
    assert boxes_in(tiny_kb, 1) == before


def test_a_complete_pair_has_no_doubts(kb):
    car = kb.browse.concept("car").id
    Doubts(kb.graph.db).replace([Doubt(photo_id, car, WHEEL, 0.3) for photo_id in (1, 2)])
    kb.boxes.mark_complete(1, "car")
    assert {doubt.photo_id for doubt in kb.review.doubts("car")} == {2, 3, 4}


def test_it_survives_renaming_and_retiring(kb):
    kb.boxes.mark_complete(1, ["car", "van"])
    kb.vocabulary.rename("van", "minivan")
    kb.vocabulary.retire("car")
    assert complete(kb) == {"track 0.png": {"minivan"}}
    kb.vocabulary.restore("car")
    assert complete(kb) == {"track 0.png": {"car", "minivan"}}


def test_a_merge_keeps_the_photos_that_were_complete_for_both(kb, caplog):
    for photo_id, concepts in ((1, ["van", "car"]), (2, ["van"]), (3, ["car", "zebra"])):
        kb.boxes.mark_complete(photo_id, concepts)
    kb.vocabulary.merge("van", "car")
    assert complete(kb) == {"track 0.png": {"car"}, "track 2.png": {"zebra"}}
    assert 'only one of "van" and "car" (2) are partial now' in caplog.text
    kb.vocabulary.restore("van")
    assert complete(kb) == {"track 0.png": {"car"}, "track 2.png": {"zebra"}}


def test_a_backup_has_it(kb, tmp_path):
    kb.boxes.mark_complete(2, "car")
    assert not kb.upkeep.backup(tmp_path / "copy").problems
    assert complete(KnowledgeBase(tmp_path / "copy")) == {"track 1.png": {"car"}}


def test_it_follows_a_picture_as_its_file_changes(tiny_kb, tmp_path):
    path, keywords = tmp_path / "photos" / "000.png", PngImagePlugin.PngInfo()
    keywords.add_text("Keywords", "holiday")
    tiny_kb.boxes.mark_complete(path.name)
    marked = complete(tiny_kb)

    def learn(picture, **options):
        picture.save(path, **options)
        tiny_kb.learn(path.parent, iterations=0)
        return complete(tiny_kb)

    assert learn(draw_photo(0), pnginfo=keywords) == marked
    assert learn(ImageOps.invert(draw_photo(0))) == {}
    assert learn(draw_photo(0), pnginfo=keywords) == marked
    assert not boxes_in(tiny_kb, tiny_kb.graph.photos.named(path.name)[0].id)


@pytest.mark.parametrize(("format", "suffix"), [("turtle", ".ttl"), ("ntriples", ".nt"), ("jsonld", ".jsonld")])
def test_it_round_trips_through_rdf(kb, tmp_path, format, suffix):
    kb.boxes.add(1, "van", WHEEL)
    kb.boxes.mark_complete(1, ["car", "van"], by="one")
    kb.boxes.mark_complete(1, "street", by="another")
    kb.boxes.mark_complete(2, "zebra")
    kb.vocabulary.retire("zebra")
    dump, again, empty = tmp_path / f"base{suffix}", tmp_path / f"again{suffix}", KnowledgeBase(tmp_path / "empty")
    kb.export(format, dump)

    assert empty.rdf.import_file(dump).complete_photos == 1
    assert complete(empty) == {"track 0.png": {"car", "van", "street"}}
    empty.export(format, again)
    assert again.read_bytes() == dump.read_bytes()
    revision = empty.graph.db.revision
    assert empty.rdf.import_file(dump).complete_photos == 0 and empty.graph.db.revision == revision


def test_a_dump_completes_a_base_in_use_that_has_merged_its_concepts(kb, tmp_path):
    kb.boxes.mark_complete(1, ["car", "zebra"])
    kb.boxes.mark_complete(2, "zebra")
    kb.export("turtle", tmp_path / "base.ttl")
    (tmp_path / "other").mkdir()
    other = build_small_base(tmp_path / "other")
    other.vocabulary.merge("zebra", "car")
    other.rdf.import_file(tmp_path / "base.ttl")
    assert complete(other) == {"track 0.png": {"car"}} and boxes_in(other, 1) == {("wheel", WHEEL): None}


def test_an_older_dump_adds_no_label_to_a_complete_photo(kb, tmp_path):
    kb.export("turtle", tmp_path / "base.ttl")
    kb.boxes.mark_complete(1, kb.concepts())
    assert kb.rdf.import_file(tmp_path / "base.ttl").instances == 0 and not kb.graph.instances.in_photos([1])


def test_rdf_that_names_an_unknown_concept_is_refused(kb, tmp_path):
    kb.boxes.mark_complete(1, "van")
    dump = tmp_path / "base.ttl"
    kb.export("turtle", dump)
    kb.boxes.mark_partial(1)
    dump.write_text(dump.read_text().replace("completeFor object:van", "completeFor object:van, object:cra"))
    with pytest.raises(InvalidInputError, match=r"line \d+.*neil:completeFor .*cra.* not a concept"):
        kb.rdf.import_file(dump)
    assert not complete(kb)


def test_sparql_finds_it(kb):
    kb.boxes.mark_complete(3, "car")
    reply = kb.rdf.sparql("SELECT ?name { [] neil:completeFor object:car ; neil:completePhoto/neil:fileName ?name }")
    assert [row["name"]["value"] for row in reply.json()["results"]["bindings"]] == ["track 2.png"]
