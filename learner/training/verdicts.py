"""People's verdicts on instances, which outrank whatever the learner thinks."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from neil.graph import Graph
from neil.learner.compute.arrays import Columns, best_of_each, grouped, matches, spread
from neil.learner.compute.geometry import iou, to_corners
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.predictions import Predictions
from neil.learner.store.records import BOXES
from neil.learner.store.vectors import VectorStore
from neil.learner.training.exemplars import NO_SUBCATEGORY, VERDICT_SAY, WHOLE_PHOTO, Exemplars
from neil.ontology import Verdict
from neil.ontology.instances import SAME_THING

MOST_VERDICTS = 1000
"""Of one concept's, this many vote."""
_FRAME = torch.tensor([0.0, 0.0, 1.0, 1.0])
CERTAIN = 12.0
"""Log-odds that round to a probability of 1."""


@dataclass(frozen=True, slots=True)
class Judged(Columns):
    """Verdicts on encoded photos, in the order of their slots."""

    slot: Tensor
    concept: Tensor
    corners: Tensor
    box: Tensor
    """The stored box that fits best, or `WHOLE_PHOTO`."""
    matched: Tensor
    """Whether that box fits well enough to learn from."""
    confirmed: Tensor


class Verdicts:
    def __init__(self, graph: Graph, store: VectorStore) -> None:
        self._store = store
        self.by_photo = graph.instances.judged_by_photo()
        photos, slots = graph.photos.by_ids(self.by_photo), graph.photos.slots()
        instances = [instance for photo_id in slots for instance in self.by_photo.get(photo_id, ())]

        slot = torch.tensor([slots[instance.photo_id] for instance in instances], dtype=torch.int64)
        whole = torch.tensor([instance.box is None for instance in instances], dtype=torch.bool)
        corners = _FRAME.repeat(len(instances), 1)
        for row, instance in enumerate(instances):
            if instance.box:
                corners[row] = to_corners(
                    instance.box, photos[instance.photo_id].width, photos[instance.photo_id].height
                )
        # Of the boxes that fit about equally well, the most object-like has the best vector.
        fit = iou(store.gather("boxes", slot), corners[:, None])
        box = (fit >= fit.amax(1, keepdim=True) - 0.1).byte().argmax(1)
        self.judged = Judged(
            slot,
            torch.tensor([instance.concept_id for instance in instances], dtype=torch.int64),
            corners,
            box.masked_fill(whole, WHOLE_PHOTO),
            whole | (fit.amax(1) >= SAME_THING),
            torch.tensor([instance.verdict is Verdict.CONFIRMED for instance in instances], dtype=torch.bool),
        )

    def teach(self, learnt: Exemplars) -> Exemplars:
        """Add verdicts to the learnt exemplars. A concept that has none yet is left out."""
        judged = self.judged
        judged = judged[judged.matched & torch.isin(judged.concept, learnt.concept)]
        parts = [self._corrected(learnt)]
        for concept, rows in grouped(judged.concept):
            own = judged[rows]
            own = own[(own.box == WHOLE_PHOTO) == (learnt.box[learnt.concept == concept][0] == WHOLE_PHOTO)]
            own = own[best_of_each(own.slot * (BOXES + 1) + own.box, own.confirmed.byte())]
            own = own[spread(len(own), MOST_VERDICTS)]
            belief = own.confirmed.float()[:, None].expand(-1, 2)
            say, subcategory = torch.full((len(own),), VERDICT_SAY), torch.full((len(own),), NO_SUBCATEGORY)
            parts.append(Exemplars(own.concept, own.slot, own.box, belief, say, subcategory))
        return Exemplars.join(parts)

    def overrule(
        self, seen: Predictions, detectors: Detectors, objects: Tensor, scenes: Tensor
    ) -> tuple[Tensor, Tensor]:
        """These beliefs in the survey's sightings and scenes, with 1 or 0 wherever a person has spoken."""
        concepts = detectors.objects.ids[seen.objects.column]
        rows, confirmed = self._on_boxes(seen.photos.slot[seen.objects.photo], concepts, seen.objects.corners)
        cells, in_photos = self._on_photos(seen.photos.slot, detectors.scenes.ids)
        return objects.index_put((rows,), confirmed), scenes.index_put(cells, in_photos)

    def overrule_attributes(self, seen: Predictions, detectors: Detectors) -> Predictions:
        """The survey, with certain scores for the attributes on which a person has spoken."""
        owners, concepts = seen.objects[seen.traits.sighting], detectors.attributes.ids[seen.traits.column]
        rows, confirmed = self._on_boxes(seen.photos.slot[owners.photo], concepts, owners.corners)
        cells, in_photos = self._on_photos(seen.photos.slot, detectors.attributes.ids)
        traits = replace(seen.traits, score=seen.traits.score.index_put((rows,), CERTAIN * (2 * confirmed - 1)))
        photos = replace(seen.photos, attributes=seen.photos.attributes.index_put(cells, CERTAIN * (2 * in_photos - 1)))
        return replace(seen, traits=traits, photos=photos)

    def _corrected(self, learnt: Exemplars) -> Exemplars:
        """Exemplars may be older than a verdict on them, as after a roll-back."""
        near = torch.isin(learnt.slot, self.judged.slot).nonzero()[:, 0]
        slots, boxes = learnt.slot[near], learnt.box[near]
        corners = torch.where(boxes[:, None] == WHOLE_PHOTO, _FRAME, self._store.gather("boxes", slots, boxes))
        rows, confirmed = self._on_boxes(slots, learnt.concept[near], corners)
        return replace(learnt, belief=learnt.belief.index_put((near[rows],), confirmed[:, None]))

    def _on_boxes(self, slots: Tensor, concepts: Tensor, corners: Tensor) -> tuple[Tensor, Tensor]:
        """The rows that a verdict covers, and 1 or 0 for each. Of several verdicts, the nearest holds."""
        judged = self.judged
        rows, verdicts = matches(slots, judged.slot)
        fit = iou(corners[rows], judged.corners[verdicts]) * (concepts[rows] == judged.concept[verdicts])
        best = best_of_each(rows, fit)
        best = best[fit[best] >= SAME_THING]
        return rows[best], judged.confirmed[verdicts[best]].float()

    def _on_photos(self, slots: Tensor, concepts: Tensor) -> tuple[tuple[Tensor, Tensor], Tensor]:
        """The cells of a table of photos by concepts that a verdict covers, and 1 or 0 for each."""
        judged = self.judged[self.judged.box == WHOLE_PHOTO]
        photos, verdicts = matches(slots, judged.slot)
        pairs, columns = (judged.concept[verdicts, None] == concepts).nonzero(as_tuple=True)
        return (photos[pairs], columns), judged.confirmed[verdicts[pairs]].float()
