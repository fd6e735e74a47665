"""What facts may rest on: detections that owe nothing to context, in photos that are no copies."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from neil.learner.compute.arrays import Columns
from neil.learner.mining.observations import NO_OWNER, SURE, Observations
from neil.learner.scoring.detectors import Detectors
from neil.ontology import Photo


@dataclass(frozen=True, slots=True)
class Occurrences(Columns):
    """In the order of their photos."""

    photo: Tensor
    concept: Tensor
    corners: Tensor
    """NaN for the whole photo."""
    belief: Tensor

    @property
    def sure(self) -> Tensor:
        """The rows that are corpus."""
        return (self.belief >= SURE).nonzero()[:, 0]


@dataclass(frozen=True, slots=True)
class Corpus:
    photos: list[Photo]
    """What `Occurrences.photo` indexes."""
    originals: int
    """How many of them count."""
    objects: Occurrences
    fits: Tensor
    """Whether each object's name fitted its box before look-alikes competed."""
    traits: Occurrences
    """Attributes of sure objects."""
    trait_owners: Tensor
    scenes: Occurrences
    photo_attributes: Occurrences

    @classmethod
    def call(
        cls, observations: Observations, detectors: Detectors, photos: list[Photo], slots: Tensor, original: Tensor
    ) -> Self:
        """`slots` are the photos', in rising order, and `original` marks the photos that count."""
        heard, concept = torch.isin(observations.slot, slots[original]), observations.concept.long()
        photo, owned = torch.searchsorted(slots, observations.slot), observations.owner != NO_OWNER
        objects, scenes, attributes = (
            heard & torch.isin(concept, bank.ids)
            for bank in (detectors.objects, detectors.scenes, detectors.attributes)
        )
        owners = torch.searchsorted(observations.slot, observations.slot) + observations.owner
        traits = attributes & owned & objects[owners]

        def detections(rows: Tensor) -> Occurrences:
            return Occurrences(photo[rows], concept[rows], observations.corners[rows], observations.belief[rows])

        return cls(
            *(photos, int(original.sum()), detections(objects), observations.fits[objects]),
            *(detections(traits), (objects.cumsum(0) - 1)[owners[traits]]),
            *(detections(scenes), detections(attributes & ~owned)),
        )
