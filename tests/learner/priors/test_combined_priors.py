"""How imaginary priors combine with names and seeds, on real vectors."""

import pytest
import torch
from torch.nn.functional import normalize, pad

from neil.graph.store.tables.imaginary_priors import ImaginaryPriors
from neil.graph.store.tables.prior_shares import PriorShare, PriorShares
from neil.learner.perception.models import Models
from neil.learner.priors.names import Priors
from neil.learner.priors.seeding import seed_concepts
from neil.learner.store.views import REGION
from neil.ontology import Provenance, Source, Term
from neil.ontology.instances import ACCEPT
from neil.ontology.progress import silent
from neil.ontology.studies import Imagined, Observer, Origin


def detector(kb, name):
    return Priors(kb.graph, Models.required(kb.graph)).of([kb.graph.concepts.find(name)])[0]


def noise(size, seed=0):
    return normalize(torch.randn(size, generator=torch.Generator().manual_seed(seed)), dim=0)


def likeness_of(kb, name):
    """What a fair study would give: the mean of the things that the name finds, less that of all, with some error."""
    region = (
        Models.required(kb.graph).vectors(kb.graph).gather("region", torch.tensor([*kb.graph.photos.slots().values()]))
    )
    region = region[:, :16].flatten(0, 1)
    found = region[(region @ detector(kb, name).directions(REGION)[0]).topk(10).indices]
    return normalize(normalize(found.mean(0) - region.mean(0), dim=0) + 0.5 * noise(region.shape[1]), dim=0)


def attach(kb, name, direction, study="a", angle=30, yes=50):
    models = Models.required(kb.graph)
    origin = Origin(
        study=study, study_key=study, observer=Observer.MODEL, model="m", cohort=None, participants=1, yes=yes, no=yes
    )
    vector = pad(direction, (0, 1)).numpy().astype("<f4").tobytes()
    imagined = Imagined(space=models.spaces[REGION], version="v", vector=vector, angle=angle, origin=origin)
    [concept] = kb.graph.concepts.named(name) or kb.graph.concepts.add([Term(name)], Provenance(Source.PERSON))
    prior = ImaginaryPriors(kb.graph.db).attach(concept.id, imagined)
    seed_concepts(kb.graph, models, silent)
    return prior


def shaping(kb, name):
    [influences] = PriorShares(kb.graph.db).of([kb.graph.concepts.find(name).id]).values()
    assert sum(influence.share for influence in influences) == pytest.approx(1)
    return influences


def folders_showing(kb, name):
    found = kb.graph.instances.select("concept_id = ? AND score >= ?", kb.graph.concepts.find(name).id, ACCEPT)
    return [photo.name.split("/")[0] for photo in kb.graph.photos.by_ids({i.photo_id for i in found}).values()]


def test_a_prior_alone_detects(learnt_kb):
    direction = likeness_of(learnt_kb, "bed")
    learnt_kb.graph.db.execute("DELETE FROM concepts WHERE name = 'bed'")
    prior = attach(learnt_kb, "Zq7", direction)
    attach(learnt_kb, "Zq10", noise(512, 1), "b")
    learnt_kb.learn(iterations=0)
    folders = folders_showing(learnt_kb, "Zq7")
    assert len(folders) >= 6
    assert set(folders) == {"bedrooms"}
    assert PriorShare(Source.IMAGINATION, prior.id, 0.5) in shaping(learnt_kb, "Zq7")
    assert folders_showing(learnt_kb, "Zq10") == []


def test_a_good_name_takes_a_little_from_a_prior_that_agrees_and_nothing_from_one_that_does_not(learnt_kb):
    bed, car = detector(learnt_kb, "bed"), detector(learnt_kb, "car")
    direction = likeness_of(learnt_kb, "bed")
    prior = attach(learnt_kb, "bed", direction)
    attach(learnt_kb, "car", direction, "b")
    name, imagined = shaping(learnt_kb, "bed")
    assert (name.source, imagined.imaginary_id) == (Source.NAME, prior.id)
    assert 0.98 < detector(learnt_kb, "bed").centre(REGION) @ bed.centre(REGION) < 0.9999
    assert shaping(learnt_kb, "car") == [PriorShare(Source.NAME, None, 1)]
    assert detector(learnt_kb, "car").joined().equal(car.joined())


def test_a_prior_joins_seeds(learnt_kb):
    direction = likeness_of(learnt_kb, "bed")
    [concept] = learnt_kb.graph.concepts.add([Term("Zq7")], Provenance(Source.PERSON))
    bedrooms = [photo.id for photo in learnt_kb.graph.photos.all() if photo.name.startswith("bedrooms")]
    learnt_kb.graph.concepts.add_seeds(concept.id, bedrooms[:6])
    attach(learnt_kb, "Zq7", direction)
    assert [influence.source for influence in shaping(learnt_kb, "Zq7")] == [Source.SEEDS, Source.IMAGINATION]


@pytest.mark.parametrize("angle", [0, 10, 40])
def test_priors_pool_by_their_answers_and_the_detector_stays_in_their_cone(learnt_kb, angle):
    first, second = torch.eye(512)[:2]
    name = "Zq7"
    priors = (
        attach(learnt_kb, name, 5 * first, "a", angle, yes=598),
        attach(learnt_kb, name, second, "b", angle, yes=198),
    )
    shares = {influence.imaginary_id: influence.share for influence in shaping(learnt_kb, name)}
    assert shares[priors[0].id] == pytest.approx(3 * shares[priors[1].id])
    cosine = detector(learnt_kb, name)[:1].centre(REGION) @ normalize(3 * first + second, dim=0)
    assert cosine >= torch.tensor(angle).deg2rad().cos() - 1e-5


def test_detaching_restores_the_detector(learnt_kb):
    attach(learnt_kb, "Zq7", noise(512))
    assert len(detector(learnt_kb, "Zq7")) == 2
    learnt_kb.graph.db.execute("DELETE FROM imaginary_priors")
    seed_concepts(learnt_kb.graph, Models.required(learnt_kb.graph), silent)
    assert len(detector(learnt_kb, "Zq7")) == 1
    assert shaping(learnt_kb, "Zq7") == [PriorShare(Source.NAME, None, 1)]


def test_priors_that_cancel_or_are_of_another_space_shape_nothing(learnt_kb):
    attach(learnt_kb, "Zq7", noise(512), "a")
    attach(learnt_kb, "Zq7", -noise(512), "b")
    assert shaping(learnt_kb, "Zq7") == [PriorShare(Source.NAME, None, 1)]
    learnt_kb.graph.db.execute("UPDATE imaginary_priors SET space = 'region:other' WHERE study = 'a'")
    learnt_kb.graph.db.execute("UPDATE imaginary_priors SET vector = x'0000803f' WHERE study = 'b'")
    seed_concepts(learnt_kb.graph, Models.required(learnt_kb.graph), silent)
    assert shaping(learnt_kb, "Zq7") == [PriorShare(Source.NAME, None, 1)]
