import torch

from neil.learner.perception.models import Models
from neil.learner.priors.names import Priors
from neil.ontology import Source, Term
from tests.learner.bases import twin


def prior(kb, name):
    concept = kb.graph.concepts.find(name)
    return Priors(kb.graph, Models.required(kb.graph)).stored([concept], Source.NAME)[concept.id].joined()


def test_a_synonym_that_is_added_while_names_are_read_reaches_the_prior(tiny_kb, monkeypatch):
    tiny_kb.add_concepts([Term("zebra")])
    early, read, as_read = twin(tiny_kb), Priors._read_names, []
    early.vocabulary.add_synonyms("zebra", ["quagga"])
    early.learn(iterations=0)

    def read_during_an_edit(priors, concepts):
        as_read.append(read(priors, concepts))
        if len(as_read) == 1:
            tiny_kb.vocabulary.add_synonyms("zebra", ["quagga"])
        return as_read[-1]

    monkeypatch.setattr(Priors, "_read_names", read_during_an_edit)
    tiny_kb.learn(iterations=0)
    assert torch.allclose(prior(tiny_kb, "zebra"), prior(early, "zebra"), atol=1e-5)
    assert not torch.allclose(prior(tiny_kb, "zebra"), as_read[0].joined(), atol=0.01)
