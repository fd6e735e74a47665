"""What facts may rest on: detections that owe nothing to context, in photos that are no copies."""

from dataclasses import dataclass

import torch
from torch import Tensor

from neil.learner.arrays import Columns
from neil.learner.detectors import Detectors
from neil.learner.survey import Survey
from neil.ontology import Photo

SURE = 0.45
"""A detection at least this probable is a witness."""
VOTE_SHARE, BENEFIT_OF_DOUBT = 0.25, 0.5
"""Votes favour common concepts, and facts need the rare ones too. Many witnesses make up for doubtful ones."""
SIGN_OF_ATTRIBUTE = 3.0
"""Added to an attribute's log-odds. A sign too weak for a label still counts if most photos show it."""
NEAR_DUPLICATE = 0.95
"""The cosine of scene vectors above which two photos count as one."""


@dataclass(frozen=True, slots=True)
class Detections(Columns):
    """In the order of their photos."""

    photo: Tensor
    concept: Tensor
    corners: Tensor
    """NaN for the whole photo."""
    belief: Tensor

    @property
    def sure(self) -> Tensor:
        """The rows that are witnesses."""
        return (self.belief >= SURE).nonzero()[:, 0]


@dataclass(frozen=True, slots=True)
class Witnesses:
    photos: list[Photo]
    """What `Detections.photo` indexes."""
    originals: int
    """How many of them count."""
    objects: Detections
    appearance: Tensor
    """The log-odds of each object before look-alikes competed."""
    traits: Detections
    """Attributes of sure objects."""
    trait_owners: Tensor
    scenes: Detections
    photo_attributes: Detections


def testimony(seen: Survey) -> tuple[Tensor, Tensor]:
    """Beliefs in the survey's sightings and scenes that no fact has had a hand in."""
    return (seen.plain_objects(VOTE_SHARE) + BENEFIT_OF_DOUBT).sigmoid(), seen.plain_scenes().sigmoid()


def call_witnesses(
    seen: Survey, objects: Tensor, scenes: Tensor, detectors: Detectors, photos: list[Photo], original: Tensor
) -> Witnesses:
    """`objects` and `scenes` are beliefs in the survey's sightings and scenes. `original` marks photos that count."""
    sightings = seen.objects
    belief = objects * original[sightings.photo]
    traits = seen.traits[belief[seen.traits.sighting] >= SURE]

    def in_whole_photos(beliefs: Tensor, ids: Tensor) -> Detections:
        photo, column = (beliefs * original[:, None] >= SURE).nonzero(as_tuple=True)
        return Detections(photo, ids[column], torch.full((len(photo), 4), torch.nan), beliefs[photo, column])

    return Witnesses(
        photos,
        int(original.sum()),
        Detections(sightings.photo, detectors.objects.ids[sightings.column], sightings.corners, belief),
        # A rejected box looks like nothing.
        sightings.appearance.masked_fill(belief == 0, -torch.inf),
        Detections(
            sightings.photo[traits.sighting],
            detectors.attributes.ids[traits.column],
            sightings.corners[traits.sighting],
            (traits.score + SIGN_OF_ATTRIBUTE).sigmoid(),
        ),
        traits.sighting,
        in_whole_photos(scenes, detectors.scenes.ids),
        in_whole_photos((seen.photos.attributes + SIGN_OF_ATTRIBUTE).sigmoid(), detectors.attributes.ids),
    )


def find_originals(scene_vectors: Tensor) -> Tensor:
    """False for each photo that nearly duplicates an earlier one."""
    original = torch.ones(len(scene_vectors), dtype=torch.bool)
    for start in range(0, len(scene_vectors), 512):
        cosines = scene_vectors[start : start + 512] @ scene_vectors[: start + 512].T
        original[start : start + 512] = cosines.tril_(start - 1).amax(1) < NEAR_DUPLICATE
    return original
