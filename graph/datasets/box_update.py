"""Brings photos in line with an imported file, which may correct an earlier one. Edits made in NEIL stand."""

from collections.abc import Mapping, Sequence, Set

from neil.graph.editing.box_edits import BoxEdits
from neil.graph.store.graph import Graph
from neil.ontology import Box, Instance, Provenance, Source, Verdict
from neil.ontology.instances import SAME_THING, overlap


class BoxUpdate:
    """Runs inside the caller's transaction. `ImportedBoxes` explains the counts."""

    def __init__(self, graph: Graph, provenance: Provenance) -> None:
        self._graph, self._provenance, self._edits = graph, provenance, BoxEdits(graph, provenance)
        self.new_boxes = self.known_boxes = self.removed_boxes = self.complete_photos = self._ruled_out = 0

    @property
    def removed_labels(self) -> int:
        return self._edits.replaced_labels + self._ruled_out

    def apply(
        self, photo_id: int, boxes: Mapping[int, Sequence[Box]], *, complete: Set[int], partial: Set[int]
    ) -> None:
        """`boxes` is by concept id. The file gives all boxes of the `complete` concepts, and some of the `partial`."""
        instances, completeness = self._graph.instances, self._graph.completeness
        judged = list(instances.select("photo_id = ? AND verdict IS NOT NULL", photo_id))
        listed = set[int]()
        for concept_id, drawn in boxes.items():
            listed |= self._confirm(photo_id, concept_id, drawn, [i for i in judged if i.concept_id == concept_id])
        completeness.unmark(photo_id, partial, Source.IMPORT)
        self._ruled_out += completeness.mark(photo_id, complete, self._provenance)
        self.complete_photos += bool((complete | partial) & completeness.of_photos([photo_id]).get(photo_id, set()))
        for instance in judged:
            if instance.concept_id in complete and instance.id not in listed and _is_imported_box(instance):
                instances.judge(instance.id, None, self._provenance)  # which deletes it, in a complete photo
                self.removed_boxes += 1

    def _confirm(self, photo_id: int, concept_id: int, boxes: Sequence[Box], judged: Sequence[Instance]) -> set[int]:
        """Returns the ids of the judged instances that the boxes stand for."""
        distinct, new_before = list(dict.fromkeys(boxes)), self.new_boxes
        matches = _match(distinct, judged)
        for box in distinct:
            if (earlier := matches.get(box)) is None:
                self._edits.add(photo_id, concept_id, box)
                self.new_boxes += 1
            elif earlier.box != box and _is_imported_box(earlier):
                self._edits.move(earlier, box)
                self.new_boxes += 1
                self.removed_boxes += 1
        self.known_boxes += len(boxes) - (self.new_boxes - new_before)
        return {instance.id for instance in matches.values()}


def _match(boxes: Sequence[Box], judged: Sequence[Instance]) -> dict[Box, Instance]:
    """One to one: the instance with the same box, or else the best-fitting confirmed one round the same thing."""
    unmatched = {instance.box: instance for instance in judged}
    matches = {box: unmatched.pop(box) for box in boxes if box in unmatched}
    confirmed = [instance for instance in unmatched.values() if instance.verdict is Verdict.CONFIRMED]
    pairs = [(overlap(box, i.box), box, i) for box in boxes if box not in matches for i in confirmed]
    for fit, box, instance in sorted(pairs, key=lambda pair: -pair[0]):
        if fit >= SAME_THING and box not in matches and instance.box in unmatched:
            matches[box] = unmatched.pop(instance.box)
    return matches


def _is_imported_box(instance: Instance) -> bool:
    author = instance.verdict_provenance
    return instance.verdict is Verdict.CONFIRMED and author is not None and author.source is Source.IMPORT
