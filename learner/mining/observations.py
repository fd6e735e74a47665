"""What each photo has to say towards facts. It is stored, so that new photos can join in without the old being read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from neil.graph import Graph
from neil.learner.compute.arrays import Columns, grouped, pack, unpack, within_groups
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.predictions import Predictions
from neil.learner.store.shards import SHARD_RECORDS
from neil.learner.training.verdicts import Verdicts

SURE = 0.45
"""A detection at least this probable is a witness."""
LIKELY = 0.2
"""A less probable one may still be the whole of a part: a whole that is cut off by the frame is seldom sure."""
FITS = -1.0
"""The appearance at which a name fits a box, even if a rival fits better."""
VOTE_SHARE, BENEFIT_OF_DOUBT = 0.25, 0.5
"""Votes favour common concepts, and facts need the rare ones too. Many corpus make up for doubtful ones."""
SIGN_OF_ATTRIBUTE = 3.0
"""Added to an attribute's log-odds. A sign too weak for a label still counts if most photos show it."""
NO_OWNER, NO_CONCEPT = -1, 0
_STORED = "testimony "


@dataclass(frozen=True, slots=True)
class Observations(Columns):
    """Occurrences that owe nothing to context, photo by photo. Each photo ends with a row of no concept."""

    slot: Tensor
    concept: Tensor
    corners: Tensor
    """NaN for the whole photo."""
    belief: Tensor
    fits: Tensor
    owner: Tensor
    """For an attribute of an object: the object's place among its photo's rows."""

    @classmethod
    def of(cls, seen: Predictions, detectors: Detectors, verdicts: Verdicts) -> Self:
        seen = verdicts.overrule_attributes(seen, detectors)
        plain = (seen.plain_objects(VOTE_SHARE) + BENEFIT_OF_DOUBT).sigmoid(), seen.plain_scenes().sigmoid()
        belief, scenes = verdicts.overrule(seen, detectors, *plain)
        found, slot = seen.objects, seen.photos.slot[seen.objects.photo]
        fits = (found.appearance > FITS) & (belief > 0)  # a rejected box looks like nothing
        heard = fits | (belief >= LIKELY)
        objects = cls._of(slot, detectors.objects.ids[found.column], belief, found.corners, fits)[heard]

        signs = (seen.traits.score + SIGN_OF_ATTRIBUTE).sigmoid()
        shown = (belief[seen.traits.sighting] >= SURE) & (signs >= SURE)
        owners, attributes = seen.traits.sighting[shown], detectors.attributes.ids[seen.traits.column[shown]]
        places = within_groups(found.photo, heard.long())[owners]
        traits = cls._of(slot[owners], attributes, signs[shown], found.corners[owners], owner=places)

        beliefs = torch.cat(
            [scenes, (seen.photos.attributes + SIGN_OF_ATTRIBUTE).sigmoid(), torch.ones(len(scenes), 1)], 1
        )
        concepts = torch.cat([detectors.scenes.ids, detectors.attributes.ids, torch.tensor([NO_CONCEPT])])
        photo, column = (beliefs >= SURE).nonzero(as_tuple=True)
        return cls.in_order(
            [objects, traits, cls._of(seen.photos.slot[photo], concepts[column], beliefs[photo, column])]
        )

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
        """Photos that have spoken again are heard only in what they said last."""
        return self.in_order([self[~torch.isin(self.slot, newer.slot.unique_consecutive())], newer])

    def _by_shard(self, shards: set[int]) -> Iterator[tuple[int, Self]]:
        return ((shard, self[rows]) for shard, rows in grouped(self.slot // SHARD_RECORDS) if shard in shards)

    @classmethod
    def _of(
        cls,
        slot: Tensor,
        concept: Tensor,
        belief: Tensor,
        corners: Tensor | None = None,
        fits: Tensor | None = None,
        owner: Tensor | None = None,
    ) -> Self:
        return cls(
            *(slot, concept.int(), torch.full((len(slot), 4), torch.nan) if corners is None else corners, belief),
            torch.zeros(len(slot), dtype=torch.bool) if fits is None else fits,
            (torch.full_like(slot, NO_OWNER) if owner is None else owner).short(),
        )
