"""With the real models. The photos of the base stand for search results."""

import pytest

from neil.graph.store.tables.web import WebRecord
from neil.learner.perception.models import Models
from neil.learner.priors.web import make_web_priors
from neil.ontology import Source, Term
from neil.ontology.progress import silent


@pytest.fixture
def photos(learnt_kb):
    """Their ids, by folder."""
    photos = {}
    for photo in learnt_kb.graph.photos.all():
        photos.setdefault(photo.name.partition("/")[0], []).append(photo.id)
    return photos


def search(kb, name, photo_ids):
    [concept] = kb.add_concepts([Term(name)])
    for photo_id in photo_ids:
        WebRecord(kb.graph.db).add_seed(concept.id, photo_id)


def primed(kb):
    make_web_priors(kb.graph, Models.required(kb.graph), silent)
    names = {concept.id: concept.name for concept in kb.concepts()}
    return {
        names[prior.concept_id] for prior in kb.graph.concepts.priors(names) if prior.provenance.source is Source.WEB
    }


def test_results_teach_a_name_that_means_nothing(learnt_kb, photos):
    for name in ("cat", "animal"):
        learnt_kb.graph.db.execute("DELETE FROM concepts WHERE name = ?", name)
    search(learnt_kb, "blicket", photos["cats"][3:] + photos["deserts"][:2])
    learnt_kb.learn(iterations=1)
    labelled = {instance.photo_id for instance in learnt_kb.instances("blicket", limit=100)}
    assert labelled & set(photos["cats"][:3]) and len(labelled & set(photos["cats"])) >= 0.7 * len(labelled)
    assert primed(learnt_kb) == {"blicket"}


def test_a_name_that_finds_its_concept_is_left_alone_whatever_the_results(learnt_kb, photos):
    search(learnt_kb, "cat", photos["races"][:12])
    search(learnt_kb, "bed", photos["bedrooms"][:3] + photos["deserts"])
    assert primed(learnt_kb) == set()


def test_results_may_not_take_the_labels_of_another_concept(learnt_kb, photos):
    search(learnt_kb, "blicket", photos["bedrooms"][:7])
    assert primed(learnt_kb) == set()


def test_results_that_do_not_agree_teach_nothing(learnt_kb, photos):
    learnt_kb.graph.db.execute("DELETE FROM concepts")
    search(learnt_kb, "blicket", [id for folder in photos.values() for id in folder[:2]])
    assert primed(learnt_kb) == set()
