"""The base's instances, photo by photo, as the dataset formats want them."""

from neil.graph.store.graph import Graph
from neil.ontology import Label, LabelledPhoto, Photo, Verdict


def labelled(graph: Graph, photo: Photo, name: str) -> LabelledPhoto:
    """A stored photo under its exported name. A confirmed instance has the score 1."""
    labels = [
        Label(instance.concept_id, instance.box, 1.0 if instance.verdict is Verdict.CONFIRMED else instance.score)
        for instance in graph.instances.in_photos([photo.id])
    ]
    return LabelledPhoto(name, photo.width, photo.height, tuple(sorted(labels, key=lambda label: -label.score)))
