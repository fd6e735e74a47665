"""Learning in chunks, and relabelling only what is stale."""

import shutil

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import normalize
from torchvision.ops import batched_nms

from neil import KnowledgeBase
from neil.learner import growth, passes
from neil.learner.compute.workers import THREADS
from neil.learner.ingest import duplicates as copies
from neil.learner.scoring import objects, scenes
from neil.learner.training.examples import BEST_KEPT, Examples, Quota
from neil.ontology import Kind, Provenance, Source, Term
from tests.support.tiny_models import draw_photos

seeds = st.integers(0, 10_000)


def random(seed):
    return torch.Generator().manual_seed(seed)


def labels(kb, without=()):
    names = {concept.id: concept.name for concept in kb.concepts()}
    found = (i for i in kb.graph.instances.all() if names[i.concept_id] not in without)
    return {(i.photo_id, names[i.concept_id], i.box and tuple(map(round, i.box))): i.score for i in found}


def facts(kb):
    return {(fact.sentence, fact.support) for fact in kb.facts()}


def twin(kb):
    kb.graph.db.close()
    return KnowledgeBase(shutil.copytree(kb.folder, kb.folder.with_name("twin")))


@pytest.fixture
def scored(monkeypatch):
    """The slots of the photos that are scored from now on."""
    slots, score = [], passes.Scorer.__call__
    monkeypatch.setattr(passes.Scorer, "__call__", lambda self, chunk: slots.extend(chunk.slots) or score(self, chunk))
    return slots


@given(seeds)
def test_suppression_is_torchvisions(seed):
    corner = torch.rand(1, 30, 2, generator=random(seed)) / 4
    boxes = torch.cat([corner, corner + 0.5], -1)
    scores = torch.randn(1, 30, 3, generator=random(seed))
    _, box, column, _ = objects._distinct_best(scores, *objects._box_relations(boxes), -torch.inf)
    expected = batched_nms(boxes[0].repeat_interleave(3, 0), scores.flatten(), torch.arange(90) % 3, objects.SAME_BOX)
    assert (3 * box + column).tolist() == expected.tolist()


@given(seeds)
def test_a_scene_that_yields_takes_nothing_from_the_others(seed):
    scores, from_feed = 9 * torch.randn(4, 6, generator=random(seed)), torch.arange(6) >= 4
    settled = scenes.settle(scores, from_feed)
    assert torch.allclose(settled[:, :4], scenes.settle(scores[:, :4], from_feed[:4]))
    assert torch.allclose(settled[:, 4:], scenes.settle(scores, torch.zeros_like(from_feed))[:, 4:])


@given(seeds, st.integers(1, 12), st.integers(1, 4000))
def test_merged_nominees_are_the_best_and_an_even_sample_of_the_rest(seed, chunks, count):
    belief, rows, quota = torch.rand(count, generator=random(seed)), torch.arange(count), Quota(reach=2000, most=300)
    all = Examples(
        rows * 0, rows, rows, belief[:, None].expand(-1, 2), belief, belief, belief, torch.ones(count).double()
    )
    kept = all[:0]
    for some in rows.tensor_split(chunks):
        kept = Examples.join([kept, all[some].chosen(quota)]).chosen(quota)
    ranks = belief.argsort(descending=True).argsort()[kept.slot]
    assert ranks[:BEST_KEPT].tolist() == list(range(min(count, BEST_KEPT)))
    assert 0.85 * min(count, quota.most) <= len(kept) <= quota.most + 1
    if count > 2 * quota.most:
        assert ranks[BEST_KEPT:].float().mean() == pytest.approx((min(count, quota.reach) + BEST_KEPT) / 2, rel=0.15)


def test_copies_are_found_among_many_photos(monkeypatch):
    vectors = normalize(torch.randn(3000, 64, generator=random(0)))
    vectors[2900:] = normalize(vectors[:100] + 0.02 * torch.randn(100, 64, generator=random(1)))
    monkeypatch.setattr(copies, "COMPARED_WHOLE", 1000)
    assert (~copies.find_originals(vectors)).nonzero()[:, 0].tolist() == list(range(2900, 3000))


def test_threads_keep_the_order_and_leave_torch_its_cores():
    cores = torch.get_num_threads()
    torch.set_num_threads(4)
    try:
        assert list(THREADS.map(lambda n: (n, torch.get_num_threads()), range(9), 2)) == [(n, 2) for n in range(9)]
        assert torch.get_num_threads() == 4
    finally:
        torch.set_num_threads(cores)


def test_chunks_learn_what_one_survey_does(tiny_kb, monkeypatch):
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


def test_a_restored_concept_gets_its_labels_back(tiny_kb):
    before = len(tiny_kb.instances("ring", limit=1000))
    tiny_kb.vocabulary.retire("ring")
    tiny_kb.vocabulary.restore("ring")
    tiny_kb.learn(iterations=0)
    assert len(tiny_kb.instances("ring", limit=1000)) == pytest.approx(before, rel=0.05)  # its facts come later


def test_a_new_concept_is_labelled_as_a_pass_over_all_would_label_it(tiny_kb, scored):
    tiny_kb.add_concepts([Term("zebra"), Term("quay", Kind.SCENE)])
    whole = twin(tiny_kb)
    tiny_kb.learn(iterations=0)
    whole.graph.db.execute("DELETE FROM settings WHERE key = 'labelled'")
    whole.learn(iterations=0)
    assert labels(tiny_kb) == pytest.approx(labels(whole), abs=0.02)
    assert any(name in ("zebra", "quay") for _, name, _ in labels(tiny_kb))


def test_a_verdict_makes_every_label_stale(tiny_kb, scored):
    tiny_kb.judge_instance(next(tiny_kb.graph.instances.all()).id, "rejected")
    tiny_kb.learn(iterations=0)
    assert len(scored) == 30


def test_concepts_from_a_feed_take_no_label(tiny_kb):
    before = labels(tiny_kb)
    new = [Term("wheels"), Term("bricks"), Term("balls"), Term("streets", Kind.SCENE), Term("fields", Kind.SCENE)]
    tiny_kb.graph.concepts.add(new, Provenance(Source.NELL))
    tiny_kb.learn(iterations=0)
    after = labels(tiny_kb, without=[term.name for term in new])
    assert after == pytest.approx(before, abs=0.01) and len(labels(tiny_kb)) > len(before)


def test_a_settled_base_mines_a_few_new_photos_without_reading_the_old(tiny_kb, tmp_path, scored, monkeypatch):
    monkeypatch.setattr(growth, "SETTLED_PHOTOS", 20)
    tiny_kb.learn(iterations=3)
    scored.clear()
    more, whole = draw_photos(tmp_path / "more", [40]), twin(tiny_kb)
    assert len(tiny_kb.learn(more).iterations) == 1 and scored == [30]
    whole.learn(more, iterations=1)
    assert facts(tiny_kb) == facts(whole) != set()
    assert len(tiny_kb.learn(draw_photos(tmp_path / "many", range(50, 55))).iterations) == 3
