"""The input of mining: detections scored without context, in photos that are not near-duplicates."""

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
    """Detections, one a row, sorted by photo."""

    photo: Tensor
    concept: Tensor
    corners: Tensor
    """(rows, 4): left, top, right and bottom, from 0 to 1. NaN for the whole photo."""
    probability: Tensor

    @property
    def sure(self) -> Tensor:
        """The indices of the rows whose probability is at least `SURE`."""
        return (self.probability >= SURE).nonzero()[:, 0]


@dataclass(frozen=True, slots=True)
class Corpus:
    photos: list[Photo]
    """What `Occurrences.photo` indexes."""
    originals: int
    """The number of photos, with near-duplicates counted once."""
    objects: Occurrences
    fits: Tensor
    """For each row of `objects`, whether its appearance score passed `FITS`, before look-alikes competed."""
    object_attributes: Occurrences
    """Attributes detected on the boxes of sure objects."""
    attribute_owners: Tensor
    """For each row of `object_attributes`, its row in `objects`."""
    scenes: Occurrences
    photo_attributes: Occurrences

    @classmethod
    def from_observations(
        cls, observations: Observations, detectors: Detectors, photos: list[Photo], slots: Tensor, original: Tensor
    ) -> Self:
        """`slots` holds each photo's slot, in rising order. `original` is false for near-duplicates."""
        counted, concept = torch.isin(observations.slot, slots[original]), observations.concept.long()
        photo, owned = torch.searchsorted(slots, observations.slot), observations.owner != NO_OWNER
        objects, scenes, attributes = (
            counted & torch.isin(concept, bank.ids)
            for bank in (detectors.objects, detectors.scenes, detectors.attributes)
        )
        owners = torch.searchsorted(observations.slot, observations.slot) + observations.owner
        on_objects = attributes & owned & objects[owners]

        def detections(rows: Tensor) -> Occurrences:
            return Occurrences(photo[rows], concept[rows], observations.corners[rows], observations.probability[rows])

        return cls(
            *(photos, int(original.sum()), detections(objects), observations.fits[objects]),
            *(detections(on_objects), (objects.cumsum(0) - 1)[owners[on_objects]]),
            *(detections(scenes), detections(attributes & ~owned)),
        )
