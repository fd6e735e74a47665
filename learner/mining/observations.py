"""What mining needs of each photo. It is stored, so that facts can be mined again without reading old photos."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import pad

from neil.graph import Graph
from neil.learner.compute.arrays import Columns, grouped, pack, unpack, within_groups
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.predictions import Predictions
from neil.learner.scoring.verdicts import CERTAIN, Verdicts
from neil.learner.store.shards import SHARD_RECORDS

SURE = 0.45
"""A detection at least this probable counts towards facts."""
LIKELY = 0.2
"""A less probable one may still be the whole of a part: a whole that is cut off by the frame is seldom sure."""
FITS = -1.0
"""The appearance at which a name fits a box, even if a competitor fits better."""
OBJECT_BONUS = 0.5
"""Added to an object's log-odds. Facts need rare concepts too, and many photos make up for doubtful ones."""
ATTRIBUTE_BONUS = 3.0
"""Added to an attribute's log-odds. A score too low for a label still counts if most photos reach it."""
NO_OWNER, NO_CONCEPT = -1, 0
_STORED = "observations "


@dataclass(frozen=True, slots=True)
class Observations(Columns):
    """Occurrences that owe nothing to context, photo by photo. Each photo ends with a row of no concept."""

    slot: Tensor
    concept: Tensor
    corners: Tensor
    """NaN for the whole photo."""
    probability: Tensor
    fits: Tensor
    owner: Tensor
    """For an attribute of an object: the object's place among its photo's rows."""

    @classmethod
    def of(cls, predictions: Predictions, detectors: Detectors, verdicts: Verdicts) -> Self:
        predictions = verdicts.overrule_attributes(predictions, detectors)
        found, owned, photos = predictions.objects, predictions.object_attributes, predictions.photos
        without_facts = (
            predictions.objects_without_facts(detectors) + OBJECT_BONUS,
            predictions.scenes_without_facts(detectors),
        )
        scores, scenes = verdicts.overrule(predictions, detectors, *without_facts)
        slot, probability = photos.slot[found.photo], scores.sigmoid()
        fits = (found.appearance + predictions.teaching(detectors) > FITS) & (scores > -CERTAIN)
        kept = fits | (probability >= LIKELY)
        objects = cls._of(slot, detectors.objects.ids[found.column], probability, found.corners, fits)[kept]

        signs = (owned.score + ATTRIBUTE_BONUS).sigmoid()
        shown = (probability[owned.detection] >= SURE) & (signs >= SURE)
        owners, attributes = owned.detection[shown], detectors.attributes.ids[owned.column[shown]]
        places = within_groups(found.photo, kept.long())[owners]
        on_objects = cls._of(slot[owners], attributes, signs[shown], found.corners[owners], owner=places)

        whole = pad(torch.cat([scenes, photos.attributes + ATTRIBUTE_BONUS], 1).sigmoid(), (0, 1), value=1)
        concepts = torch.cat([detectors.scenes.ids, detectors.attributes.ids, torch.tensor([NO_CONCEPT])])
        photo, column = (whole >= SURE).nonzero(as_tuple=True)
        return cls.in_order([objects, on_objects, cls._of(photos.slot[photo], concepts[column], whole[photo, column])])

    @classmethod
    def in_order(cls, parts: list[Self]) -> Self:
        joined = cls.join(parts)
        return joined[joined.slot.argsort(stable=True)]

    @classmethod
    def none(cls) -> Self:
        no_rows = torch.empty(0, dtype=torch.int64)
        return cls._of(no_rows, no_rows, torch.empty(0))

    @classmethod
    def stored(cls, graph: Graph) -> Self:
        return cls.join([cls.none(), *(cls(**unpack(content)) for content in graph.iterations.all_arrays(_STORED))])

    def store(self, graph: Graph, changed: Tensor) -> None:
        """In one entry a shard. Only those with a `changed` slot are written."""
        for shard, rows in self._by_shard(set((changed // SHARD_RECORDS).tolist())):
            graph.iterations.set_arrays(f"{_STORED}{shard:06}", pack(rows.named()))

    def with_newer(self, newer: Self) -> Self:
        """The newer rows of a photo replace its older ones."""
        return self.in_order([self[~torch.isin(self.slot, newer.slot.unique_consecutive())], newer])

    def _by_shard(self, shards: set[int]) -> Iterator[tuple[int, Self]]:
        return ((shard, self[rows]) for shard, rows in grouped(self.slot // SHARD_RECORDS) if shard in shards)

    @classmethod
    def _of(
        cls,
        slot: Tensor,
        concept: Tensor,
        probability: Tensor,
        corners: Tensor | None = None,
        fits: Tensor | None = None,
        owner: Tensor | None = None,
    ) -> Self:
        return cls(
            *(slot, concept.int(), torch.full((len(slot), 4), torch.nan) if corners is None else corners, probability),
            torch.zeros(len(slot), dtype=torch.bool) if fits is None else fits,
            (torch.full_like(slot, NO_OWNER) if owner is None else owner).short(),
        )
