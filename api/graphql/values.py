"""The small types, which lead nowhere else in the graph."""

from dataclasses import asdict
from typing import Self

import strawberry

from neil import ontology
from neil.ontology import Source, credits


@strawberry.type(description="Left, top, width and height in pixels of the upright photo.")
class Box:
    x: float
    y: float
    width: float
    height: float

    @classmethod
    def of(cls, box: ontology.Box | None) -> Self | None:
        return None if box is None else cls(**box._asdict())


@strawberry.type(description="Who or what said so, and when.")
class Provenance:
    source: Source
    detail: str = strawberry.field(description="A file name, model or author.")
    at: str = strawberry.field(description="ISO 8601, UTC.")

    @classmethod
    def of(cls, provenance: ontology.Provenance) -> Self:
        return cls(**asdict(provenance))


@strawberry.type(description="Whose a photo from the web is. Strangers wrote these fields, and some may be empty.")
class Credit:
    licence: str
    licence_url: str
    author: str
    title: str
    page: str = strawberry.field(description="Where the photo was published.")
    service: str = strawberry.field(description="The search that found it.")

    @classmethod
    def of(cls, credit: credits.Credit | None) -> Self | None:
        return None if credit is None else cls(**asdict(credit))


@strawberry.type(description="How good a taught concept's default labels are, estimated on held-out taught photos.")
class Quality:
    precision: float | None = strawberry.field(description="Null with too few taught photos, or no complete one.")
    recall: float | None = strawberry.field(description="Null with too few taught photos.")
    photos: int = strawberry.field(description="The taught photos that the estimate rests on.")
    boxes: int = strawberry.field(description="The confirmed boxes in them.")

    @classmethod
    def of(cls, quality: ontology.Quality | None) -> Self | None:
        if quality is None:
            return None
        return cls(precision=quality.precision, recall=quality.recall, photos=quality.photos, boxes=quality.boxes)


@strawberry.type(description="One feature of how a subject's box lies in its object's box, as a Gaussian.")
class Spread:
    feature: str = strawberry.field(description=f"One of {', '.join(ontology.Geometry.FEATURES)}.")
    mean: float
    deviation: float

    @classmethod
    def all_of(cls, geometry: ontology.Geometry) -> list[Self]:
        features = zip(geometry.FEATURES, geometry.mean, geometry.deviation, strict=True)
        return [cls(feature=feature, mean=mean, deviation=deviation) for feature, mean, deviation in features]


@strawberry.type(description="A line of a fact's history.")
class FactEvent:
    event: str = strawberry.field(description="found, retracted, confirmed, rejected or verdict withdrawn.")
    iteration: int | None
    confidence: float
    support: int
    provenance: Provenance

    @classmethod
    def of(cls, event: ontology.FactEvent) -> Self:
        return cls(
            event=event.event,
            iteration=event.iteration,
            confidence=event.confidence,
            support=event.support,
            provenance=Provenance.of(event.provenance),
        )


@strawberry.type(description="One finished pass of the learner. Iteration 0 labels, and finds no facts.")
class Iteration:
    number: int
    photos: int
    instances: int
    facts: int
    rolled_back: int = strawberry.field(description="Concepts whose new detector was refused by the drift guard.")
    seconds: float
    finished_at: str

    @classmethod
    def of(cls, iteration: ontology.Iteration) -> Self:
        return cls(**asdict(iteration))
