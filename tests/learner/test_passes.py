"""Learning in chunks, and labelling only the photos that new photos and concepts can change."""

import pytest

from neil.learner import passes
from neil.ontology import Kind, Provenance, Source, Term
from tests.learner.bases import differences, facts, labels, labels_of_a_full_pass, twin
from tests.support.generated_base import RIGHT, Thing, Whole, add_names, build_generated_base, photos_with
from tests.support.tiny_models import draw_photos


def test_chunks_learn_what_one_pass_does(tiny_kb, monkeypatch):
    whole = twin(tiny_kb)
    whole.learn(iterations=1)
    monkeypatch.setattr(passes, "SMALLEST_CHUNK", 4)
    tiny_kb.learn(iterations=1)
    ours, theirs = labels(tiny_kb), labels(whole)
    assert facts(tiny_kb) == facts(whole) != set()
    assert len(ours.keys() & theirs.keys()) > 0.97 * len(ours.keys() | theirs.keys())


def test_only_new_photos_are_labelled(tiny_kb, tmp_path, scored):
    before, more = labels(tiny_kb), draw_photos(tmp_path / "more", [40])
    expected = [sorted(label.score for label in photo.labels) for photo in tiny_kb.label(more).photos]
    tiny_kb.learn(more, iterations=0)
    assert scored == [30] and before.items() < labels(tiny_kb).items()
    assert [sorted(i.score for i in tiny_kb.graph.instances.in_photos([id])) for id in (31,)] == expected


def test_a_collection_that_has_doubled_is_labelled_whole(tiny_kb, tmp_path, scored):
    tiny_kb.learn(draw_photos(tmp_path / "more", range(40, 70)), iterations=0)
    assert len(scored) == 60


def test_a_restored_concept_gets_its_labels_back(tmp_path):
    kb = build_generated_base(tmp_path / "kb", [[Thing("cup")], [Thing("dog")]] * 3)
    kb.learn(iterations=1)
    kb.vocabulary.retire("cup")
    kb.vocabulary.restore("cup")
    kb.learn(iterations=0)
    assert photos_with(kb, "cup") == {1, 3, 5}


def test_screening_skips_the_photos_that_a_new_concept_cannot_change(tmp_path, scored):
    photos = [[Thing("cup"), Whole("park")]] * 10 + [[Thing("cup"), Thing("zebra", RIGHT)], [Whole("quay")]] * 2
    kb = build_generated_base(tmp_path / "kb", photos, ["cup", "park"])
    kb.learn(iterations=1)
    add_names(kb, ["zebra", "quay"])
    scored.clear()
    kb.learn(iterations=0)
    assert scored == [10, 11, 12, 13]
    assert (photos_with(kb, "zebra"), photos_with(kb, "quay")) == ({11, 13}, {12, 14})
    assert differences(labels(kb), labels_of_a_full_pass(kb), 0.02) == []


def test_a_new_concept_that_competes_is_labelled_as_a_full_pass_would_label_it(tiny_kb):
    tiny_kb.add_concepts([Term("zebra"), Term("quay", Kind.SCENE)])
    tiny_kb.learn(iterations=0)
    assert differences(labels(tiny_kb), labels_of_a_full_pass(tiny_kb), 0.02) == []
    assert any(name in ("zebra", "quay") for _, name, _ in labels(tiny_kb))


def test_concepts_from_a_feed_take_no_label(tiny_kb):
    before = labels(tiny_kb)
    new = [Term("wheels"), Term("bricks"), Term("balls"), Term("streets", Kind.SCENE), Term("fields", Kind.SCENE)]
    tiny_kb.graph.concepts.add(new, Provenance(Source.NELL))
    tiny_kb.learn(iterations=0)
    after = labels(tiny_kb, without=[term.name for term in new])
    assert after == pytest.approx(before, abs=0.01) and len(labels(tiny_kb)) > len(before)
