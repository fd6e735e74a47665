"""Photos, and the instances of concepts in them."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from neil.ontology.provenance import Provenance, Verdict

ACCEPT = 0.4
"""A label is given by default when it is at least this probable."""
SAME_THING = 0.5
"""The IoU at which two boxes of one concept show one thing, so that a verdict on one holds for the other."""


class Box(NamedTuple):
    """Left, top, width and height in pixels of the upright photo."""

    x: float
    y: float
    width: float
    height: float

    def __str__(self) -> str:
        """`x,y,width,height` to a hundredth of a pixel: boxes with the same text are the same box."""
        return ",".join(f"{round(value, 2):.10g}" for value in self)

    @property
    def has_area(self) -> bool:
        """Whether it has a width and a height at the precision of its text."""
        return round(min(self.width, self.height), 2) > 0

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*map(float, text.split(",")))


def overlap(a: Box | None, b: Box | None) -> float:
    """The IoU. None is the whole photo, which overlaps only itself."""
    if a is None or b is None or a == b:
        return float(a == b)
    across = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
    down = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
    shared = max(across, 0) * max(down, 0)
    return shared and shared / (a.width * a.height + b.width * b.height - shared)


@dataclass(frozen=True, slots=True)
class Photo:
    """One picture, however many files hold it."""

    id: int
    digest: str
    """SHA-256 of the file's bytes."""
    width: int
    height: int
    name: str
    """The file's path below the folder that it was found in. Safe to publish."""
    path: Path | None
    """Where it was last seen on this machine, if anywhere. Not for publishing."""


def clipped(box: Box, photo: Photo) -> Box | None:
    """The part of the box that lies in the photo, rounded as it is stored. None if there is none."""
    left, top = max(0.0, box.x), max(0.0, box.y)
    inside = Box(left, top, min(box.x + box.width, photo.width) - left, min(box.y + box.height, photo.height) - top)
    return Box.parse(str(inside)) if inside.has_area else None


@dataclass(frozen=True, slots=True)
class SkippedFile:
    path: Path
    reason: str


class ScoreTerm(NamedTuple):
    """One summand of a score, in log-odds.

    `appearance` is the concept's prior, `competition` what look-alikes take from it, `overlap` what a surer box of
    the same concept takes, and `training` what was learnt from examples.
    The terms `object`, `attribute` and `scene` each come from one fact, and name the concept at its other end.
    """

    name: str
    value: float
    concept_id: int | None = None


@dataclass(frozen=True, slots=True)
class Label:
    """A concept seen in a photo. An attribute of an object has that object's box."""

    concept_id: int
    box: Box | None
    """None for the whole photo."""
    score: float
    """A probability: the logistic function of the sum of `terms`."""
    terms: tuple[ScoreTerm, ...] = ()
    trains: bool = False
    """Probable enough to train detectors on."""
    subcategory: int | None = None


@dataclass(frozen=True, slots=True)
class Instance:
    """A stored label. Its id lasts for as long as the same concept is seen in the same box."""

    id: int
    photo_id: int
    concept_id: int
    box: Box | None
    score: float
    """The learner's own score, whatever the verdict. 1 for a box that a person supplied."""
    terms: tuple[ScoreTerm, ...]
    trains: bool
    subcategory: int | None
    iteration: int | None
    """The iteration that first found it, unless a person supplied it."""
    verdict: Verdict | None
    verdict_provenance: Provenance | None


@dataclass(frozen=True, slots=True)
class LabelledPhoto:
    """A photo with its labels, the best first. It need not be in the base."""

    name: str
    width: int
    height: int
    labels: tuple[Label, ...]
