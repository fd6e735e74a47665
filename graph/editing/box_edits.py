"""Adding, moving, renaming and removing boxes. The methods run inside the caller's transaction."""

from neil.graph.store.columns import write_box
from neil.graph.store.fingerprints import request_relabelling
from neil.graph.store.graph import Graph
from neil.graph.store.teaching.attributes import carry_attributes, delete_orphaned_attributes
from neil.ontology import Box, Instance, Provenance, Source, Verdict
from neil.ontology.instances import SAME_THING, overlap


class BoxEdits:
    """The caller has checked that each box suits its photo and its concept."""

    def __init__(self, graph: Graph, provenance: Provenance) -> None:
        self._db, self._instances, self._provenance = graph.db, graph.instances, provenance
        self.replaced_labels = 0

    def add(self, photo_id: int, concept_id: int, box: Box | None) -> int:
        """Returns the id of the confirmed instance, which replaces the unjudged labels of the same thing."""
        id = self._instances.supply(photo_id, concept_id, box, Verdict.CONFIRMED, self._provenance)
        unjudged = self._instances.select("photo_id = ? AND concept_id = ? AND verdict IS NULL", photo_id, concept_id)
        replaced = [label for label in unjudged if overlap(label.box, box) >= SAME_THING]
        for label in replaced:
            self._delete(label)
            carry_attributes(self._db, photo_id, write_box(label.box), write_box(box))
        self.replaced_labels += len(replaced)
        return id

    def move(self, instance: Instance, box: Box) -> int:
        """Returns the id of the instance at the new place."""
        if box != instance.box:
            # A rejection this near would hold for the new box too.
            near = overlap(instance.box, box) >= SAME_THING
            (self._delete if near else self._discard)(instance)
            carry_attributes(self._db, instance.photo_id, write_box(instance.box), write_box(box))
        return self.add(instance.photo_id, instance.concept_id, box)

    def rename(self, instance: Instance, concept_id: int) -> int:
        """Returns the id of the instance of the new concept."""
        if concept_id != instance.concept_id:
            self._discard(instance)
        return self.add(instance.photo_id, concept_id, instance.box)

    def remove(self, instance: Instance) -> None:
        self._discard(instance)
        delete_orphaned_attributes(self._db, instance.photo_id, write_box(instance.box))

    def _discard(self, instance: Instance) -> None:
        """Only a box drawn in NEIL is deleted. Any other is rejected, or learning or an import would bring it back."""
        author = instance.verdict_provenance
        if instance.iteration is None and author and author.source is Source.PERSON:
            self._delete(instance)
            request_relabelling(self._db, instance.photo_id)
        else:
            self._instances.judge(instance.id, Verdict.REJECTED, self._provenance)

    def _delete(self, instance: Instance) -> None:
        self._db.execute("DELETE FROM instances WHERE id = ?", instance.id)
