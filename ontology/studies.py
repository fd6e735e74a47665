"""Imagination studies, and the priors that come of them."""

from dataclasses import dataclass, field
from enum import StrEnum

from neil.ontology.errors import InvalidInputError
from neil.ontology.provenance import Provenance, Source, now

DEFAULT_ANGLE = 30.0
"""The paper's cone, in degrees."""
TRIALS_EACH = 200
MODEL_TRIALS = 2000
MAX_MILLISECONDS = 24 * 3600 * 1000
PARTICIPANT_PREFIX = "/study/"
PASS_MARK = 0.8
"""The share of catch trials that a participant must get right."""


class Space(StrEnum):
    """Where a study's noise is drawn. Detectors work in the region space alone."""

    REGION = "region"
    HOG = "hog"


class Role(StrEnum):
    """What a trial shows."""

    NOISE = "noise"
    BASE = "base"
    """A base image with noise added."""
    CATCH = "catch"
    """An easy picture with a known answer. It stays out of every estimate."""


class Observer(StrEnum):
    """Who answered. The answers of the two kinds are never pooled."""

    PEOPLE = "people"
    MODEL = "model"

    @property
    def label(self) -> str:
        """The label shown with every result."""
        return "model-labelled" if self is Observer.MODEL else "answered by people"


@dataclass(frozen=True, slots=True, kw_only=True)
class Study:
    id: int
    key: str
    """A UUID that tells it from the studies of other bases."""
    name: str
    concept_id: int
    space: Space
    inverter: str
    """The version of the inverter that renders its trials."""
    question: str
    consent: str
    trials_each: int
    """How many trials a link holds, besides catch trials."""
    open: bool
    created_at: str


@dataclass(frozen=True, slots=True)
class StudyPicture:
    """A catch picture or a base image."""

    id: int
    role: Role
    shows: bool
    """Whether it shows the study's concept."""


@dataclass(frozen=True, slots=True)
class Trial:
    id: int
    stimulus: str
    """Its public name: random letters that do not reveal its role."""
    seed: int
    role: Role
    shows: bool | None
    """None for pure noise."""
    picture_id: int | None
    participant_id: int | None
    """None for an exported trial, which anybody may answer."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Participant:
    """A person or a model observer, and how it has answered so far."""

    id: int
    study_id: int
    pseudonym: str
    model: str | None
    """None for a person."""
    cohort: str | None
    link: str | None
    """The secret part of a person's link."""
    consented_at: str | None
    answered: int
    """Catch trials are not counted."""
    catch_answered: int
    catch_right: int
    mean_milliseconds: float | None

    @property
    def observer(self) -> Observer:
        return Observer.PEOPLE if self.model is None else Observer.MODEL

    @property
    def path(self) -> str | None:
        """Where the server has this person's page."""
        return self.link and f"{PARTICIPANT_PREFIX}{self.link}/"

    @property
    def careless(self) -> bool:
        """Such a participant's answers stay out of every estimate."""
        return self.catch_right < PASS_MARK * self.catch_answered


@dataclass(frozen=True, slots=True)
class Answer:
    participant_id: int
    trial: Trial
    yes: bool
    milliseconds: int | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Origin:
    """Where an imaginary prior came from. It is published, so it names no participant."""

    study: str
    study_key: str
    observer: Observer
    model: str | None
    """The model observer's name."""
    cohort: str | None
    """None if every cohort was pooled."""
    participants: int
    yes: int
    no: int
    made_at: str = field(default_factory=now)

    def __post_init__(self) -> None:
        if (self.observer is Observer.MODEL) != bool(self.model):
            raise InvalidInputError("A model's prior names the model, and a prior from people names none.")

    @property
    def trials(self) -> int:
        return self.yes + self.no

    @property
    def summary(self) -> str:
        cohort = f", cohort {self.cohort}" if self.cohort else ""
        model = f" by {self.model}" if self.model else ""
        return f"study {self.study}{cohort}, {self.trials:,} trials, {self.observer.label}{model}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Imagined:
    """An imaginary classifier, independent of any base."""

    space: str
    """Named as in `Prior.space`."""
    version: str
    """Of the inverter, which fixes the space's whitening and how its noise was rendered."""
    vector: bytes
    """Little-endian float32: one row, laid out as the rows of `Prior.vector` are."""
    angle: float
    """How many degrees a detector may turn away from it."""
    origin: Origin
    template: bytes | None = field(default=None, repr=False)
    """Its picture, as PNG."""

    def __post_init__(self) -> None:
        if not 0 <= self.angle <= 90:
            raise InvalidInputError(f"A prior's angle is from 0 to 90 degrees, not {self.angle}.")

    @property
    def provenance(self) -> Provenance:
        return Provenance(Source.IMAGINATION, self.origin.summary, self.origin.made_at)


@dataclass(frozen=True, slots=True, kw_only=True)
class ImaginaryPrior(Imagined):
    """An imaginary classifier that is attached to a concept."""

    id: int
    concept_id: int
