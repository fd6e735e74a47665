"""The priors of a concept, from every source."""

# mypy: allow-untyped-decorators

import struct
from typing import Self

import strawberry

from neil import ontology
from neil.api.graphql.context import Info
from neil.api.graphql.values import Provenance
from neil.api.study_pictures import PRIOR_ROUTE
from neil.ontology import Source, studies
from neil.ontology.studies import Observer

LABEL = '"model-labelled" or "answered by people". Show it with the result.'


@strawberry.type(description="Where an imaginary prior came from. It names no participant.")
class Imagination:
    id: strawberry.ID = strawberry.field(description="For `detachPrior`.")
    study: str
    observer: Observer
    label: str = strawberry.field(description=LABEL)
    model: str | None = strawberry.field(description="The model observer's name.")
    cohort: str | None = strawberry.field(description="Null if every cohort was pooled.")
    participants: int
    trials: int
    yes: int
    no: int
    angle: float = strawberry.field(description="How many degrees a detector may turn away from the prior.")
    version: str = strawberry.field(description="Of the inverter, which fixes the space's whitening.")
    template_url: str | None = strawberry.field(description="Null for a prior that came without its picture.")
    record: strawberry.Private[studies.ImaginaryPrior]

    @strawberry.field(description="The prior as JSON, for `importPrior` in another base.")
    def file(self, info: Info) -> str:
        return info.context.kb.imagine.prior_json(self.record)

    @classmethod
    def of(cls, prior: studies.ImaginaryPrior) -> Self:
        origin = prior.origin
        return cls(
            id=strawberry.ID(str(prior.id)),
            study=origin.study,
            observer=origin.observer,
            label=origin.observer.label,
            model=origin.model,
            cohort=origin.cohort,
            participants=origin.participants,
            trials=origin.trials,
            yes=origin.yes,
            no=origin.no,
            angle=prior.angle,
            version=prior.version,
            template_url=PRIOR_ROUTE.format(id=prior.id) if prior.template else None,
            record=prior,
        )


@strawberry.type(description="A direction in one feature space that a concept's detector starts from.")
class Prior:
    space: str
    provenance: Provenance
    dimensions: int
    imaginary: Imagination | None = strawberry.field(description="Null unless the source is IMAGINATION.")
    record: strawberry.Private[ontology.Prior | studies.ImaginaryPrior]

    @strawberry.field
    def vector(self) -> list[float]:
        return list(struct.unpack(f"<{self.dimensions}f", self.record.vector))

    @strawberry.field(description="Its part in the concept's detector, from 0 to 1. A source has one for both spaces.")
    async def share(self, info: Info) -> float:
        shares = await info.context.load(info.context.kb.imagine.prior_shares, self.record.concept_id)
        id = self.record.id if isinstance(self.record, studies.ImaginaryPrior) else None
        return sum(one.share for one in shares if (one.source, one.imaginary_id) == (self.provenance.source, id))

    @classmethod
    def of(cls, prior: ontology.Prior | studies.ImaginaryPrior) -> Self:
        return cls(
            space=prior.space,
            provenance=Provenance.of(prior.provenance),
            dimensions=len(prior.vector) // struct.calcsize("<f"),
            imaginary=Imagination.of(prior) if isinstance(prior, studies.ImaginaryPrior) else None,
            record=prior,
        )


async def priors_of(info: Info, concept_id: int) -> list[Prior]:
    kb = info.context.kb
    stored = await info.context.of_concept(kb.browse.priors, concept_id)
    imaginary = await info.context.of_concept(kb.imagine.priors.of_concepts, concept_id)
    # What is stored under IMAGINATION is the detector that combines the others, and no prior of its own.
    given = [prior for prior in stored if prior.provenance.source is not Source.IMAGINATION]
    return [*map(Prior.of, given), *map(Prior.of, imaginary)]
