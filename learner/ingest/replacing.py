"""Removes the photos whose files now hold something else, and keeps people's verdicts on them safe."""

import logging

import torch

from neil.graph import Graph
from neil.graph.editing.removal import remove_photos
from neil.graph.editing.replacement import Replacements
from neil.learner.store.records import Features
from neil.learner.store.vectors import VectorStore
from neil.learner.store.views import REGION
from neil.ontology import Photo

SAME_SCENE, SAME_BOX, SAME_PLACE, MOST_BOXES = 0.998, 0.99, 0.02, 0.6
"""Tolerances for two encodings of the same pixels. Another precision changes the rounding, and some of the boxes."""
log = logging.getLogger("neil")


def replace_changed(graph: Graph, store: VectorStore) -> int:
    """Returns how many photos were removed. One whose file is now unreadable stays until the file can be read."""
    replacements = Replacements(graph)
    with graph.db.transaction():
        successors = replacements.find()
        photos = graph.photos.by_ids([*successors, *successors.values()])
        for old_id, new_id in successors.items():
            old, new = photos[old_id], photos[new_id]
            _transfer(replacements, old, new, _same_picture(graph, store, old, new))
        if successors:
            remove_photos(graph, list(successors))
        replacements.restore_verdicts()
    return len(successors)


def _transfer(replacements: Replacements, old: Photo, new: Photo, same_picture: bool) -> None:
    """Verdicts and seeds go to the new photo if it is the same picture. Otherwise the verdicts are set aside."""
    verdicts = replacements.set_aside_verdicts(old, new, same_picture=same_picture)
    if same_picture:
        replacements.move_seeds(old, new)
    elif verdicts:
        log.warning(
            "%s now shows something else. The verdicts on its old content (%d) are set aside, "
            "and count again if that content comes back.",
            *(new.path, verdicts),
        )


def _same_picture(graph: Graph, store: VectorStore, old: Photo, new: Photo) -> bool:
    """Whether only metadata changed, such as keywords or a rating, so that the old photo's boxes fit the new one."""
    slots = [graph.photos.slot_of(photo.digest) for photo in (old, new)]
    if None in slots or (old.width, old.height) != (new.width, new.height):
        return False
    seen = Features.from_records(store.records(torch.tensor(slots)))
    alike = seen.vectors[REGION][0] @ seen.vectors[REGION][1].T >= SAME_BOX
    near = torch.cdist(seen.boxes[0], seen.boxes[1], p=torch.inf) <= SAME_PLACE
    return bool(seen.scene[0] @ seen.scene[1] >= SAME_SCENE and (alike & near).any(1).float().mean() >= MOST_BOXES)
