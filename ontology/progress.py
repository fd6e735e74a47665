"""Progress reports from long jobs."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the steps done and the steps in all. Raising from it stops the job."""


def silent(stage: str, done: int, total: int) -> None:
    """A `Progress` that reports nothing."""
