"""Names that fit one box take from each other, unless one is a kind of the other."""

from dataclasses import replace

import pytest

from neil.learner.scoring.constraints import Constraint
from neil.learner.scoring.detectors import Detectors
from neil.learner.tuning import CATEGORY
from neil.ontology import Relation
from tests.support.generated_base import Thing, build_generated_base, knowledge

NAMES = ["dog", "widget", "zebra"]


@pytest.fixture
def kb(tmp_path):
    """In each photo two names fit one thing equally."""
    photos = [[Thing("vase", name=pair, clarity=0.9)] for pair in (("dog", "zebra"), ("dog", "widget"))]
    return build_generated_base(tmp_path / "kb", photos, NAMES)


def dog_competes(kb, constraints=()):
    """With the zebra, and with the widget."""
    known = knowledge(kb)
    known = replace(known, constraints=[*known.constraints, *constraints])
    found = known.predictor().predict(known.slots).objects
    dogs = found[(found.column == NAMES.index("dog")) & (found.appearance > 0)]
    return (dogs.competition < -0.2).tolist()


def test_two_names_for_one_box_compete(kb):
    assert dog_competes(kb) == [True, True]


@pytest.mark.parametrize(("narrower", "broader"), [("dog", "zebra"), ("zebra", "dog")])
def test_a_broader_and_a_narrower_word_do_not_compete(kb, narrower, broader):
    kb.judge_fact(narrower, "kind_of", broader, "confirmed")
    assert dog_competes(kb) == [False, True]


@pytest.mark.parametrize("confirmed", [False, True], ids=["mined", "confirmed"])
@pytest.mark.parametrize("category", ["zebra", "dog", None], ids=["the broader", "the narrower", "neither"])
def test_a_mined_kind_stops_competing_only_with_a_category(kb, monkeypatch, category, confirmed):
    ids = {concept.name: concept.id for concept in kb.concepts()}
    generality = {id: CATEGORY if name == category else CATEGORY - 0.1 for name, id in ids.items()}
    monkeypatch.setattr(Detectors, "generality", lambda self: generality)
    fact = Constraint(ids["dog"], Relation.KIND_OF, ids["zebra"], 0.9, None, confirmed)
    assert dog_competes(kb, [fact]) == [not (confirmed or category == "zebra"), True]


def test_a_chain_of_kinds_does_not_compete_within_itself(kb):
    kb.judge_fact("dog", "kind_of", "zebra", "confirmed")
    kb.judge_fact("zebra", "kind_of", "widget", "confirmed")
    assert dog_competes(kb) == [False, False]


def test_two_kinds_of_one_thing_still_compete(kb):
    for name in ("dog", "zebra"):
        kb.judge_fact(name, "kind_of", "widget", "confirmed")
    assert dog_competes(kb) == [True, False]
