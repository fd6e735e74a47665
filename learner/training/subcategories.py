"""Subcategories, as in the NEIL paper's section 3.1: affinity propagation on detection signatures."""

import warnings
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

SMALLEST = 4
"""A smaller cluster has nothing left to calibrate on. Its members join their nearest larger one."""
SHOWPIECES = 6
"""So many members of a cluster may be chosen to stand for it."""


class Clusters(NamedTuple):
    of_each: Tensor
    """Numbered from 0, the largest first."""
    icons: Tensor
    """The most typical member of each."""


def cluster(signatures: Tensor) -> Clusters:
    """A signature is the scores that every exemplar's detector gives one window. Alike windows share them."""
    from sklearn.cluster import affinity_propagation  # slow to import, and labelling does without

    signatures = normalize(signatures - signatures.mean(1, keepdim=True))
    affinity = signatures @ signatures.T
    with warnings.catch_warnings(action="ignore"):  # a run that does not converge gives one cluster, below
        # The lowest preference gives the fewest clusters.
        centres, labels = affinity_propagation(
            affinity.double().numpy(), preference=float(affinity.min()) - 1, damping=0.7, random_state=0
        )
    icons = torch.as_tensor(centres, dtype=torch.int64)
    sizes = torch.as_tensor(labels).clamp(min=0).bincount(minlength=len(icons))[: len(icons)]
    icons = icons[sizes >= SMALLEST] if (sizes >= SMALLEST).any() else affinity.sum(1).argmax()[None]
    sizes = affinity[:, icons].argmax(1).bincount(minlength=len(icons))
    icons = icons[sizes.argsort(descending=True, stable=True)]
    return Clusters(affinity[:, icons].argmax(1), icons)


def showpieces(clusters: Clusters, cosines: Tensor, areas: Tensor) -> Tensor:
    """For each cluster, the largest of the members that are most like its icon. A speck is no good to look at."""
    belongs = clusters.of_each == torch.arange(len(clusters.icons))[:, None]
    alike = cosines[clusters.icons].masked_fill(~belongs, -2).topk(min(SHOWPIECES, len(areas))).indices
    return alike.gather(1, (areas[alike] * belongs.gather(1, alike)).argmax(1, keepdim=True))[:, 0]
