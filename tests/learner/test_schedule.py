"""Whether a run of learning makes full iterations or a quick update."""

import pytest

from neil.learner import staleness
from neil.learner.schedule import ITERATIONS, has_news
from tests.learner.bases import facts, twin
from tests.support.generated_base import Thing, Whole, add_photos, build_generated_base

CUP_IN_KITCHEN, DOG_IN_PARK = [Thing("cup"), Whole("kitchen")], [Thing("dog"), Whole("park")]
PHOTOS = 20


@pytest.fixture
def kb(tmp_path):
    return build_generated_base(tmp_path / "kb", [CUP_IN_KITCHEN, DOG_IN_PARK] * (PHOTOS // 2))


@pytest.fixture
def large_kb(kb, monkeypatch):
    monkeypatch.setattr(staleness, "LARGE_BASE", PHOTOS)
    return kb


def test_labelling_passes_do_not_count_as_iterations(large_kb):
    for iterations in (1, *[0] * (ITERATIONS - 1)):
        large_kb.learn(iterations=iterations)
    assert len(large_kb.learn().iterations) == ITERATIONS
    assert len(large_kb.learn().iterations) == 1


def test_a_large_base_mines_a_few_new_photos_without_reading_the_old(large_kb, scored):
    large_kb.learn()
    add_photos(large_kb, [DOG_IN_PARK])
    before, whole = facts(large_kb), twin(large_kb)
    scored.clear()
    assert len(large_kb.learn().iterations) == 1 and scored == [PHOTOS]
    whole.learn(iterations=1)
    assert facts(large_kb) == facts(whole) != before
    add_photos(large_kb, [DOG_IN_PARK] * 5)
    assert len(large_kb.learn().iterations) == ITERATIONS


def test_a_small_base_is_updated_after_a_correction_and_retrained_after_a_new_photo(kb):
    kb.learn()
    kb.judge_instance(kb.instances("cup")[0].id, "rejected")
    assert len(kb.learn().iterations) == 1
    add_photos(kb, [DOG_IN_PARK])
    assert len(kb.learn().iterations) == ITERATIONS


def test_edits_are_news_and_the_learners_own_writes_are_not(kb):
    kb.learn(iterations=0)
    assert has_news(kb.graph, 1) and not has_news(kb.graph, 0)
    kb.learn(iterations=1)
    assert not has_news(kb.graph, 1)
    kb.boxes.mark_complete(1)
    assert has_news(kb.graph, 1)


def test_a_run_that_is_cut_short_makes_only_the_iterations_that_are_left(kb):
    def interrupt(stage, done, total):
        if stage == "Iteration 2":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        kb.learn(iterations=3, progress=interrupt)
    assert has_news(kb.graph, 3)
    assert [iteration.number for iteration in kb.learn(iterations=3).iterations] == [2, 3]
