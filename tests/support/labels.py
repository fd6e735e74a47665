"""Labels written straight into a base, as a learner would store them."""

from neil.graph.store.tables.drafts import Draft, as_row


def replace_labels(graph, labels, iteration):
    """Make these (photo id, label) pairs the learner's labels of all photos. Instances with a verdict stay."""
    draft = Draft(graph.db)
    draft.add(as_row(photo_id, label) for photo_id, label in labels)
    draft.commit(iteration, [photo.id for photo in graph.photos.all()])
