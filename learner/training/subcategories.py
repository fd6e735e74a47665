"""Subcategories: the clusters of a concept's positives, each with an icon."""

from collections.abc import Mapping

import torch
from torch import Tensor

from neil.learner.compute.arrays import spread
from neil.learner.compute.clustering import SMALLEST, Clusters, cluster
from neil.learner.compute.geometry import area, to_pixels
from neil.learner.scoring.prototypes import Prototypes
from neil.learner.store.records import WHOLE_PHOTO
from neil.learner.store.vectors import VectorStore
from neil.learner.training.self_training import Places
from neil.ontology import Photo, Subcategory

ICON_CHOICES = 6
"""The icon of a cluster is chosen from so many of its most typical members."""
MOST_CLUSTERED = 80


def find_subcategories(
    positives: Mapping[int, Places], store: VectorStore, photos: Mapping[int, Photo]
) -> tuple[Prototypes, list[Subcategory]]:
    """From each concept's positives. `photos` are by slot."""
    prototypes, subcategories = [Prototypes.none()], []
    for concept, own in positives.items():
        if len(own) < SMALLEST:
            continue
        own = own[spread(len(own), MOST_CLUSTERED)]
        cosines = store.windows(own.slot, own.box).centred_cosines()
        clusters = cluster(cosines)
        centres, icons = own[clusters.centres], own[choose_icons(clusters, cosines, area(own.corners))]
        numbers = torch.arange(len(centres))
        prototypes.append(Prototypes(torch.full_like(numbers, concept), numbers, centres.slot, centres.box))
        for number, size in enumerate(clusters.of_each.bincount(minlength=len(centres)).tolist()):
            photo, whole = photos[int(icons.slot[number])], icons.box[number] == WHOLE_PHOTO
            box = None if whole else to_pixels(icons.corners[number].tolist(), photo.width, photo.height)
            subcategories.append(Subcategory(concept, number, size, photo.id, box))
    return Prototypes.join(prototypes), subcategories


def choose_icons(clusters: Clusters, cosines: Tensor, areas: Tensor) -> Tensor:
    """For each cluster, the largest of the members that are most like its centre, so that people can make it out."""
    belongs = clusters.of_each == torch.arange(len(clusters.centres))[:, None]
    alike = cosines[clusters.centres].masked_fill(~belongs, -2).topk(min(ICON_CHOICES, len(areas))).indices
    return alike.gather(1, (areas[alike] * belongs.gather(1, alike)).argmax(1, keepdim=True))[:, 0]
