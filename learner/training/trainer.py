"""Trains many concepts, which share the reading of photos and one feature space for each kind."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from neil.learner.compute.arrays import distinct, grouped, spread
from neil.learner.compute.workers import THREADS
from neil.learner.scoring.predictions import Predictor
from neil.learner.scoring.verdicts import Judged, Verdicts
from neil.learner.training.box_fitting import BoxFit
from neil.learner.training.calibration import shift_without_labels
from neil.learner.training.examples import Examples
from neil.learner.training.self_training import Places, Unlabelled, self_train_object, self_train_scene
from neil.learner.training.supervision import MOST_COMPLETE, MOST_PARTIAL, Teaching
from neil.learner.training.taught import TaughtConcept
from neil.learner.training.windows import WindowReader
from neil.ontology import Kind, Quality
from neil.ontology.progress import Progress

SAMPLED_PHOTOS = {Kind.OBJECT: 100, Kind.SCENE: 2000, Kind.ATTRIBUTE: 100}
"""They stand for the collection."""
SAMPLED_TAUGHT = 40
"""Photos with confirmed instances that join them, as the siblings' negatives."""
CONCEPTS_AT_ONCE, PHOTOS_AT_ONCE = 80, MOST_COMPLETE + MOST_PARTIAL
THREADS_AT_ONCE = 4


class Outcome(NamedTuple):
    concept: int
    coefficients: Tensor
    """As `Trained` holds them."""
    slots: Tensor
    """Of the photos that it was trained on."""
    positives: Places
    quality: Quality | None
    drifted: bool


@dataclass(frozen=True, slots=True)
class Trainer:
    predictor: Predictor
    verdicts: Verdicts
    examples: Examples
    box_fit: BoxFit | None
    slots: Tensor
    """Of the whole collection."""

    def train(self, concepts: Collection[int], progress: Progress) -> Iterator[Outcome]:
        done = 0
        for kind, bank in self.predictor.detectors.banks.items():
            if of_kind := [concept for concept in bank.columns if concept in concepts]:
                for outcome in self._train_kind(kind, of_kind):
                    progress("Training", done := done + 1, len(concepts))
                    yield outcome

    def _train_kind(self, kind: Kind, concepts: Sequence[int]) -> Iterator[Outcome]:
        judged = self.verdicts.judged
        confirmed = judged[judged.confirmed & torch.isin(judged.concept, self.predictor.detectors.banks[kind].ids)]
        taught = confirmed.slot.unique()
        sample = self.slots[spread(len(self.slots), SAMPLED_PHOTOS[kind])]
        sample = distinct(sample, taught[spread(len(taught), SAMPLED_TAUGHT)])
        reader = WindowReader.of(kind, self.predictor, sample)
        for batch in _batches({concept: Teaching.of(concept, self.verdicts) for concept in concepts}):
            yield from self._train_batch(batch, reader, sample, confirmed)

    def _train_batch(
        self, batch: dict[int, Teaching], reader: WindowReader, sample: Tensor, confirmed: Judged
    ) -> Iterator[Outcome]:
        kind, space, bank = reader.kind, reader.space, self.predictor.detectors.banks[reader.kind]
        examples = self.examples[torch.isin(self.examples.concept, torch.tensor(list(batch)))]
        columns = (examples.concept[:, None] == bank.ids).nonzero()[:, 1]
        features, rows_of = reader.boxes(examples.slot, examples.box, columns), dict(grouped(examples.concept))
        taught = [concept for concept, teaching in batch.items() if len(teaching.slots)]
        slots = distinct(sample, *(teaching.slots for teaching in batch.values()))
        windows = reader.photos(slots, [bank.columns[concept] for concept in taught]) if taught else None
        held_out_corners = self._held_out_corners([batch[concept] for concept in taught if self._corrects(concept)])

        def train(concept: int) -> Outcome:
            teaching, rows = batch[concept], rows_of.get(concept, columns[:0])
            shift = shift_without_labels(examples[rows]) if kind is Kind.OBJECT else 0
            own = examples[rows]
            # A name that has to be raised may have found the wrong thing, so that must not add to its positives.
            surroundings = own.untrained - features[rows, -1] + min(shift, 0)
            found = Unlabelled(own.slot, own.box, own.corners, features[rows], surroundings)
            unlabelled, used = found[~torch.isin(own.slot, teaching.slots)], own.slot
            # A scene's student scores unseen photos lower, which would leave a rejection there little to correct.
            result = self_train_object(unlabelled, space) if kind is Kind.OBJECT else self_train_scene(found, space)
            if windows is not None and concept in taught:
                result = TaughtConcept(
                    *(concept, teaching, self._siblings(kind, concept, confirmed), unlabelled, result.coefficients),
                    *(space, windows, taught.index(concept), sample, kind is Kind.OBJECT),
                    held_out_corners if self._corrects(concept) else None,
                ).train()
                used = torch.cat([used, teaching.slots, sample])
            coefficients = space.for_scoring(result.coefficients, shift * result.trust)
            return Outcome(concept, coefficients, distinct(used), result.positives, result.quality, result.drifted)

        return THREADS.map(train, list(batch), THREADS_AT_ONCE)

    def _corrects(self, concept: int) -> bool:
        return self.box_fit is not None and concept in self.box_fit.regressor.concepts

    def _held_out_corners(self, teachings: Sequence[Teaching]) -> Callable[[Tensor], Tensor] | None:
        """Gives those of any of the taught photos. They are worked out once for all concepts."""
        if not (self.box_fit and teachings):
            return None
        slots = distinct(*(teaching.slots for teaching in teachings))
        corners = self.box_fit.held_out_corners(slots, self.predictor.store)
        return lambda wanted: corners[torch.searchsorted(slots, wanted)]

    def _siblings(self, kind: Kind, concept: int, confirmed: Judged) -> Judged:
        """The confirmed instances of the concepts that exclude this one. Attributes exclude nothing."""
        if kind is Kind.OBJECT:
            objects = self.predictor.detectors.objects
            kin = objects.ids[self.predictor.competition.kin[objects.columns[concept]]]
            return confirmed[~torch.isin(confirmed.concept, kin)]
        return confirmed[(confirmed.concept != concept) & (kind is Kind.SCENE)]


def _batches(teachings: dict[int, Teaching]) -> Iterator[dict[int, Teaching]]:
    """Each with so few concepts and taught photos that their features fit in memory."""
    batch, slots = dict[int, Teaching](), set[int]()
    for concept, teaching in teachings.items():
        own = set(teaching.slots.tolist())
        if len(batch) == CONCEPTS_AT_ONCE or len(slots | own) > PHOTOS_AT_ONCE:
            yield batch
            batch, slots = {}, set()
        batch[concept], slots = teaching, slots | own
    yield batch
