import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from neil.graph.store.tables.doubts import Doubts
from neil.learner.compute.geometry import FRAME
from neil.learner.review.doubts import find_doubts
from neil.learner.store.records import WHOLE_PHOTO, Features
from neil.learner.store.views import VIEWS
from neil.learner.training.examples import Examples
from neil.ontology import Box, InvalidInputError, NotFoundError
from neil.ontology.doubts import Doubt
from tests.support.graphql_client import Api
from tests.support.small_base import CAR

ELSEWHERE = Box(100, 5, 40.5, 20)


@pytest.fixture
def queued(kb):
    """A van that is no instance, a car that is one in a slightly different box, and a street."""
    van, car, street = (kb.graph.concepts.find(name).id for name in ("van", "car", "street"))
    doubts = [Doubt(1, van, ELSEWHERE, 0.3), Doubt(2, car, CAR._replace(x=25), 0.6), Doubt(3, street, None, 0.2)]
    Doubts(kb.graph.db).replace(doubts)
    return doubts


def test_the_learners_doubts_come_first_and_then_the_least_sure_instances(kb, queued):
    queue = kb.review.doubts(limit=100)
    assert queue[:3] == [queued[0], Doubt(2, queued[1].concept_id, CAR, 0.9002), queued[2]]
    assert len(queue) == len(set(queue)) == 2 + kb.status().instances
    assert [doubt.score for doubt in queue[3:]] == sorted(doubt.score for doubt in queue[3:])
    assert kb.review.doubts(limit=2) == queue[:2]
    assert kb.review.doubts("VAN") == queued[:1] and kb.review.doubts(kind="scene")[0] == queued[2]


def test_a_verdict_takes_a_doubt_out_and_withdrawing_it_leaves_no_trace(kb, queued):
    queue, instances = kb.review.doubts(), list(kb.graph.instances.all())
    judged = list(map(kb.review.judge, queue, ["confirmed", "rejected", "rejected"]))
    assert kb.review.doubts(limit=17) == queue[3:]
    assert [van.box for van in kb.instances("van")] == [ELSEWHERE] and len(kb.instances("car")) == 3
    for instance in judged:
        kb.judge_instance(instance.id, None)
    assert kb.review.doubts() == queue and list(kb.graph.instances.all()) == instances


def test_a_doubt_can_be_judged_after_the_queue_is_renewed(kb, queued):
    api = Api(kb)
    [doubt] = api('{ doubts(concept: "van") { id score concept { name } photo { name } box { x } } }')["doubts"]
    assert (doubt["score"], doubt["photo"]["name"], doubt["box"]) == (0.3, "track 0.png", {"x": 100})
    Doubts(kb.graph.db).replace([])
    judge = "mutation ($id: ID!) { judgeDoubt(id: $id, verdict: CONFIRMED) { verdict concept { name } } }"
    assert api(judge, id=doubt["id"])["judgeDoubt"] == {"verdict": "CONFIRMED", "concept": {"name": "van"}}


def test_what_is_no_doubt_is_refused(kb, queued):
    van, _, street = (doubt.concept_id for doubt in queued)
    for id in ["", "7", "1/1/1,2,3", "1/1/nan,0,1,1"]:
        with pytest.raises(InvalidInputError, match="not the id of a doubt"):
            kb.review.judge(id, "confirmed")
    for id in [f"99/{van}/{CAR}", f"1/99/{CAR}", f"1/{van}/whole", f"1/{street}/{CAR}", f"1/{van}/1,1,0,5"]:
        with pytest.raises(NotFoundError, match="no doubt"):
            kb.review.judge(id, "confirmed")


def test_a_retired_concept_has_no_doubts(kb, queued):
    kb.vocabulary.retire("van")
    assert queued[0] not in kb.review.doubts()


def test_an_unsure_example_among_its_like_outranks_a_loner_and_concepts_take_turns(kb):
    def windows(slots, boxes):
        vectors, ones = torch.eye(4)[torch.tensor([0, 1, 1, 2, 3])[slots], None], torch.ones(len(slots), 1)
        return Features(FRAME.expand(len(slots), 1, 4), dict.fromkeys(VIEWS, vectors), ones, ones, vectors[:, 0])

    # Slots 1 and 2 look alike. Slot 0 is the least sure, and slot 4 is too sure to be in doubt.
    score = torch.tensor([0.5, 0.3, 0.25, 0.1, 0.999] * 2).logit()
    concept, slot = torch.tensor([9] * 5 + [10] * 5), torch.arange(5).repeat(2)
    whole = torch.full((10,), WHOLE_PHOTO), FRAME.expand(10, 4)
    examples = Examples(concept, slot, *whole, score, score, score, torch.ones(10))
    known = SimpleNamespace(examples=examples, store=SimpleNamespace(windows=windows))
    doubts = find_doubts(known, dict(enumerate(kb.graph.photos.all())))
    assert [(doubt.concept_id, doubt.photo_id) for doubt in doubts] == [(c, p) for p in (2, 3, 1, 4) for c in (9, 10)]


def test_an_iteration_fills_the_queue_and_a_verdict_on_it_teaches(tiny_kb):
    assert tiny_kb.graph.db.value("SELECT count(*) FROM doubts")
    doubt = tiny_kb.review.doubts(kind="object")[0]
    before = tiny_kb.graph.detectors.all()
    tiny_kb.review.judge(doubt, "confirmed")
    tiny_kb.learn(iterations=0)
    after = tiny_kb.graph.detectors.all()
    assert {id for id in after if not np.array_equal(after[id], before.get(id))} == {doubt.concept_id}
    assert doubt.id not in [other.id for other in tiny_kb.review.doubts(limit=10_000)]


def test_the_command_lists_doubts_without_torch(kb, queued):
    script = "import sys; from neil.api.cli import app; app(standalone_mode=False); assert 'torch' not in sys.modules"
    command = [sys.executable, "-c", script, "review", "van", "--json", "--kb", kb.folder]
    [row] = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert row == {"id": queued[0].id, "concept": "van", "score": 0.3, "photo": "track 0.png", "box": list(ELSEWHERE)}
