"""How good a taught concept's labels are."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Quality:
    """The learner's estimate for a concept's default labels, by cross-validation on held-out taught photos."""

    concept_id: int
    precision: float | None
    """None with too few taught photos, or with no complete one."""
    recall: float | None
    """None with too few taught photos."""
    photos: int
    """The taught photos that the estimate rests on."""
    boxes: int
    """The confirmed boxes in them."""
