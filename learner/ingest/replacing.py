"""Removes the photos whose files now hold something else, and keeps people's verdicts on them safe."""

import logging

import torch

from neil.graph import Graph
from neil.graph.editing.removal import remove_photos
from neil.learner.store.records import Features
from neil.learner.store.vectors import VectorStore
from neil.ontology import Photo

SAME_SCENE, SAME_BOX, SAME_PLACE, MOST_BOXES = 0.998, 0.99, 0.02, 0.6
"""Equal pixels give equal vectors but for rounding, which in another precision also changes some of the boxes kept."""
log = logging.getLogger("neil")


def replace_changed(graph: Graph, store: VectorStore) -> int:
    """Returns how many photos were removed. One whose file is now unreadable stays until the file can be read."""
    db = graph.db
    with db.transaction():
        db.execute("DELETE FROM former_files WHERE photo_id IN (SELECT photo_id FROM files WHERE photo_id NOT NULL)")
        successors = dict(
            db.execute(
                """SELECT former_files.photo_id, files.photo_id FROM former_files JOIN files USING (path)
                   WHERE files.photo_id NOT NULL"""
            )
        )
        photos = graph.photos.by_ids([*successors, *successors.values()])
        for old, new in successors.items():
            _hand_over(graph, store, photos[old], photos[new])
        if successors:
            remove_photos(graph, list(successors))
        _unshelve(graph)
    return len(successors)


def _hand_over(graph: Graph, store: VectorStore, old: Photo, new: Photo) -> None:
    """Verdicts go to the new photo if it is the same picture, and on the shelf if not."""
    same = _same_picture(graph, store, old, new)
    graph.db.execute("UPDATE shelved_verdicts SET photo_id = ? WHERE photo_id = ?", new.id, old.id)
    shelved = graph.db.execute(
        """REPLACE INTO shelved_verdicts
           SELECT ?1, ?2, concept_id, box, verdict, verdict_provenance FROM instances
           WHERE photo_id = ?3 AND verdict NOT NULL
           UNION SELECT ?1, ?2, concept_id, box, verdict, verdict_provenance FROM shelved_instances
           WHERE photo_id = ?3""",
        *(new.digest if same else old.digest, new.id, old.id),
    ).rowcount
    if same:
        graph.db.execute("UPDATE OR IGNORE seeds SET photo_id = ? WHERE photo_id = ?", new.id, old.id)
    elif shelved:
        log.warning(
            "%s now shows something else. The verdicts on its old content (%d) are set aside, "
            "and count again if that content comes back.",
            *(new.path, shelved),
        )


def _same_picture(graph: Graph, store: VectorStore, old: Photo, new: Photo) -> bool:
    """As after an edit of keywords or of a rating. Boxes on the one must hold for the other."""
    slots = [graph.photos.slot_of(photo.digest) for photo in (old, new)]
    if None in slots or (old.width, old.height) != (new.width, new.height):
        return False
    seen = Features.from_records(store.records(torch.tensor(slots)))
    alike = seen.region[0] @ seen.region[1].T >= SAME_BOX
    near = torch.cdist(seen.boxes[0], seen.boxes[1], p=torch.inf) <= SAME_PLACE
    return bool(seen.scene[0] @ seen.scene[1] >= SAME_SCENE and (alike & near).any(1).float().mean() >= MOST_BOXES)


def _unshelve(graph: Graph) -> None:
    """Put back the verdicts on content that the base holds. A newer verdict on the same box stays."""
    graph.db.execute(
        """INSERT INTO instances (photo_id, concept_id, box, score, verdict, verdict_provenance)
           SELECT photos.id, concept_id, box, 1, verdict, verdict_provenance
           FROM shelved_verdicts JOIN photos USING (digest) WHERE true
           ON CONFLICT DO UPDATE SET verdict = excluded.verdict, verdict_provenance = excluded.verdict_provenance
           WHERE instances.verdict IS NULL"""
    )
    if graph.db.execute("DELETE FROM shelved_verdicts WHERE digest IN (SELECT digest FROM photos)").rowcount:
        graph.concepts.clear_retired()
