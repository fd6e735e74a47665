"""Everything that looks at photos or vectors."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from neil.learner.priors.orientation import OrientationSVC

__all__ = ["OrientationSVC"]


def __getattr__(name: str) -> object:
    """scikit-learn takes a second to import, and most of this package does without it."""
    if name == "OrientationSVC":
        from neil.learner.priors.orientation import OrientationSVC

        return OrientationSVC
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
