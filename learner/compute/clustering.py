"""Affinity propagation on detection signatures, as in the NEIL paper's section 3.1."""

import warnings
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

SMALLEST = 4
"""The members of a smaller cluster join their nearest larger one."""


class Clusters(NamedTuple):
    of_each: Tensor
    """Numbered from 0, the largest first."""
    centres: Tensor
    """The most typical member of each."""


def cluster(signatures: Tensor) -> Clusters:
    """A window's signature is its likeness to every other. Alike windows have alike signatures."""
    from sklearn.cluster import affinity_propagation  # slow to import, and labelling does without

    signatures = normalize(signatures - signatures.mean(1, keepdim=True))
    affinity = signatures @ signatures.T
    with warnings.catch_warnings(action="ignore"):  # a run that does not converge gives one cluster, below
        # The lowest preference gives the fewest clusters.
        found, labels = affinity_propagation(
            affinity.double().numpy(), preference=float(affinity.min()) - 1, damping=0.7, random_state=0
        )
    centres = torch.as_tensor(found, dtype=torch.int64)
    sizes = torch.as_tensor(labels).clamp(min=0).bincount(minlength=len(centres))[: len(centres)]
    centres = centres[sizes >= SMALLEST] if (sizes >= SMALLEST).any() else affinity.sum(1).argmax()[None]
    sizes = affinity[:, centres].argmax(1).bincount(minlength=len(centres))
    centres = centres[sizes.argsort(descending=True, stable=True)]
    return Clusters(affinity[:, centres].argmax(1), centres)
