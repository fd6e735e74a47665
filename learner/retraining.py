"""Brings the trained detectors up to date. Only the concepts whose priors or teaching have changed are trained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import torch

from neil.graph import Graph
from neil.graph.store.fingerprints import Product
from neil.learner.compute.arrays import grouped
from neil.learner.knowledge import Knowledge
from neil.learner.scoring.prototypes import Prototypes
from neil.learner.scoring.verdicts import Verdicts
from neil.learner.staleness import Fingerprint, changed_inputs, digest
from neil.learner.training.box_fitting import BoxFit
from neil.learner.training.examples import Examples
from neil.learner.training.subcategories import find_subcategories
from neil.learner.training.trainer import Outcome, Trainer
from neil.ontology import Photo, Subcategory
from neil.ontology.progress import Progress, silent


@dataclass(frozen=True, slots=True)
class Retrained:
    known: Knowledge
    outcomes: list[Outcome]
    """Of the concepts that were trained just now."""
    subcategories: Sequence[Subcategory] = ()
    """Theirs too."""

    def store(self, graph: Graph) -> None:
        others = self.known.trained.keys() - {outcome.concept for outcome in self.outcomes}
        self.known.store_arrays(graph)
        graph.concepts.replace_subcategories([*graph.concepts.subcategories(others), *self.subcategories])
        graph.detectors.remove(graph.detectors.all().keys() - self.known.trained.keys())
        for outcome in self.outcomes:
            graph.detectors.set(outcome.concept, outcome.coefficients.numpy(), outcome.slots.numpy())
        kept = graph.quality.of(others)
        graph.quality.replace([*kept.values(), *(outcome.quality for outcome in self.outcomes if outcome.quality)])
        Fingerprint(Product.DETECTORS, self.known.trained_from).store(graph)


def retrain(known: Knowledge, progress: Progress = silent, fresh: Examples | None = None) -> Retrained:
    """With `fresh` examples, every concept is trained. It writes nothing."""
    priors, teaching = prior_digests(known), teaching_digests(known.verdicts)
    inputs = priors | {f"teaching {id}": value for id, value in teaching.items()}
    changed = changed_inputs(known.trained_from, inputs)

    # Examples that another prior found would teach the new one its mistakes.
    same_prior = torch.tensor([id for id in known.concepts if f"prior {id}" not in changed], dtype=torch.int64)
    examples = known.examples[torch.isin(known.examples.concept, same_prior)] if fresh is None else fresh
    trainable = known.concepts.keys() & {*examples.concept.unique().tolist(), *teaching}
    current = {id for id in trainable & known.trained.keys() if not changed & {f"prior {id}", f"teaching {id}"}}
    trained = {id: known.trained[id] for id in current} if fresh is None else {}

    judged = known.verdicts.judged
    box_fit = BoxFit.of(judged[judged.drawn & torch.isin(judged.concept, known.detectors.objects.ids)], known.store)
    trainer = Trainer(known.predictor(), known.verdicts, examples, box_fit, known.slots)
    outcomes = list(trainer.train(trainable - trained.keys(), progress))
    trained |= {outcome.concept: outcome.coefficients for outcome in outcomes}
    boxed, regressor = known.verdicts.boxed_concepts(), box_fit.regressor if box_fit else None
    detectors = known.detectors.with_training(trained, {id: id in boxed for id in teaching}, regressor)
    known = replace(known, detectors=detectors, trained=trained, trained_from=inputs, examples=examples)
    return Retrained(known, outcomes)


def with_subcategories(retrained: Retrained, photos: Mapping[int, Photo]) -> Retrained:
    """Clusters the positives of each concept that was trained. `photos` are by slot."""
    known, positives = retrained.known, {outcome.concept: outcome.positives for outcome in retrained.outcomes}
    prototypes, subcategories = find_subcategories(positives, known.store, photos)
    others = torch.tensor(list(known.trained.keys() - positives.keys()), dtype=torch.int64)
    prototypes = Prototypes.join([known.prototypes[torch.isin(known.prototypes.concept, others)], prototypes])
    return replace(retrained, known=replace(known, prototypes=prototypes), subcategories=subcategories)


def prior_digests(known: Knowledge) -> dict[str, str]:
    return {f"prior {id}": str(checksum) for id, checksum in known.detectors.checksums().items()}


def teaching_digests(verdicts: Verdicts) -> dict[int, str]:
    """For each concept on which people have decided anything."""
    judged = {id: verdicts.judged[rows].named().values() for id, rows in grouped(verdicts.judged.concept)}
    complete = {id: verdicts.complete.slot[rows].tolist() for id, rows in grouped(verdicts.complete.concept)}
    return {
        id: digest([column.tolist() for column in judged.get(id, ())], complete.get(id))
        for id in sorted(judged.keys() | complete.keys())
    }
