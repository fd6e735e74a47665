"""Views. Each is one encoder's vector for every box, and its way to turn a cosine into log-odds."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from neil.learner.tuning import SEMANTIC_SCALE


@dataclass(frozen=True, slots=True)
class View:
    name: str
    """Its field in a record, and its array in a stored prior."""
    log_odds: Callable[[Tensor, Tensor, Tensor], Tensor]
    """From the cosines (..., boxes, directions), in place, and each box's shift and scale (..., boxes, 1)."""


def _owl_log_odds(cosines: Tensor, shift: Tensor, scale: Tensor) -> Tensor:
    return cosines.add_(shift).mul_(scale)


def _siglip_log_odds(cosines: Tensor, shift: Tensor, scale: Tensor) -> Tensor:
    """These have no zero: only their differences have a meaning."""
    return cosines.mul_(SEMANTIC_SCALE)


REGION = View("region", _owl_log_odds)
"""OWL-ViT's vector of a box."""
SEMANTIC = View("semantic", _siglip_log_odds)
"""SigLIP's vector of a box, in the same space as its vector of the whole photo."""
VIEWS = (REGION, SEMANTIC)
