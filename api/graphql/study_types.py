"""Imagination studies, their participants and their estimates."""

# mypy: allow-untyped-decorators

from typing import Self

import strawberry

from neil.api import study_pictures
from neil.api.graphql.context import Info
from neil.api.graphql.nodes import Concept
from neil.api.graphql.priors import LABEL, Prior
from neil.api.study_pictures import study_link
from neil.ontology import studies
from neil.ontology.studies import Observer, Role, Space
from neil.studies import estimates


@strawberry.type(description="A person, known by a pseudonym alone, or a model observer.")
class Participant:
    pseudonym: str
    observer: Observer
    label: str = strawberry.field(description=LABEL)
    model: str | None
    cohort: str | None
    link: str | None = strawberry.field(description="The path of this person's page. It is a secret.")
    consented_at: str | None
    answered: int = strawberry.field(description="Catch trials are not counted.")
    catch_answered: int
    catch_right: int
    careless: bool = strawberry.field(description="Failed the catch trials, and so is in no estimate.")
    mean_milliseconds: float | None

    @classmethod
    def of(cls, participant: studies.Participant) -> Self:
        return cls(
            pseudonym=participant.pseudonym,
            observer=participant.observer,
            label=participant.observer.label,
            model=participant.model,
            cohort=participant.cohort,
            link=participant.path,
            consented_at=participant.consented_at,
            answered=participant.answered,
            catch_answered=participant.catch_answered,
            catch_right=participant.catch_right,
            careless=participant.careless,
            mean_milliseconds=participant.mean_milliseconds,
        )


@strawberry.type(description="A catch picture or a base image.")
class StudyPicture:
    id: strawberry.ID
    shows: bool = strawberry.field(description="Whether it shows the study's concept.")
    url: str

    @classmethod
    def of(cls, picture: studies.StudyPicture) -> Self:
        url = study_pictures.PICTURE_ROUTE.format(id=picture.id)
        return cls(id=strawberry.ID(str(picture.id)), shows=picture.shows, url=url)


@strawberry.type
class CurvePoint:
    trials: int
    quality: float = strawberry.field(description="The reliability of the first so many trials.")


@strawberry.type(description="A template, from the answers of people or of a model but never of both.")
class Estimate:
    observer: Observer
    label: str = strawberry.field(description=LABEL)
    model: str | None
    cohort: str | None
    participants: int
    dropped: int = strawberry.field(description="Participants left out for failing their catch trials.")
    trials: int
    yes: int
    no: int
    record: strawberry.Private[estimates.Estimate]

    @strawberry.field(description="The template's picture, from all the trials or only the earliest.")
    def template_url(self, trials: int | None = None) -> str:
        return study_link(
            study_pictures.TEMPLATE_ROUTE,
            self.record.study,
            observer=self.observer,
            cohort=self.cohort,
            participant=self.record.participant,
            trials=self.trials if trials is None else trials,
        )

    @strawberry.field(description="The template, in the whitened space of the noise.")
    def vector(self) -> list[float]:
        return list(map(float, self.record.template))

    @strawberry.field(description="The chance of so strong a template, were the answers blind to the noise.")
    def p_value(self) -> float:
        return self.record.p_value

    @strawberry.field(description="Split-half, stepped up to the whole study. 0 is chance.")
    def reliability(self) -> float:
        return self.record.reliability

    @strawberry.field
    def curve(self) -> list[CurvePoint]:
        return [CurvePoint(trials=trials, quality=quality) for trials, quality in self.record.curve]

    @classmethod
    def of(cls, estimate: estimates.Estimate) -> Self:
        return cls(**estimate.counts(), record=estimate)


@strawberry.type(description="Whether two cohorts imagine the concept differently.")
class CohortComparison:
    label: str = strawberry.field(description=LABEL)
    one: Estimate
    other: Estimate
    cosine: float = strawberry.field(description="Between the two templates.")
    p_value: float = strawberry.field(description="The chance of so low a cosine, were the cohorts alike.")
    difference_url: str = strawberry.field(description="What the one cohort looks for and the other does not.")


@strawberry.type(description="Shows noise to people or a model, to find what they imagine an object to look like.")
class Study:
    id: strawberry.ID
    name: str
    space: Space
    inverter: str = strawberry.field(description="The version of the inverter that renders its trials.")
    question: str
    consent: str
    trials_each: int = strawberry.field(description="How many trials a link holds, besides catch trials.")
    open: bool
    created_at: str
    record: strawberry.Private[studies.Study]

    @strawberry.field
    async def concept(self, info: Info) -> Concept:
        return await Concept.load(info, self.record.concept_id)

    @strawberry.field
    def catch_pictures(self, info: Info) -> list[StudyPicture]:
        return list(map(StudyPicture.of, info.context.kb.imagine.pictures(self.name)))

    @strawberry.field(description="Empty if the study shows pure noise.")
    def base_images(self, info: Info) -> list[StudyPicture]:
        return list(map(StudyPicture.of, info.context.kb.imagine.pictures(self.name, Role.BASE)))

    @strawberry.field
    def participants(self, info: Info) -> list[Participant]:
        return list(map(Participant.of, info.context.kb.imagine.participants(self.name)))

    @strawberry.field
    def cohorts(self, info: Info) -> list[str]:
        return info.context.kb.imagine.cohorts(self.name)

    @strawberry.field(description="How many trials have been answered, besides catch trials.")
    def answers(self, info: Info, observer: Observer = Observer.PEOPLE) -> int:
        return sum(one.answered for one in info.context.kb.imagine.participants(self.name) if one.observer is observer)

    @strawberry.field(description="Every answer, with its response time.")
    def answers_csv(self, info: Info) -> str:
        return info.context.kb.imagine.answers_csv(self.name)

    @strawberry.field(description="Of people by default, or of the model if nobody has answered. Null if too few.")
    def estimate(
        self, info: Info, observer: Observer | None = None, cohort: str | None = None, participant: str | None = None
    ) -> Estimate | None:
        imagine = info.context.kb.imagine
        try:
            return Estimate.of(imagine.estimate(self.name, observer=observer, cohort=cohort, participant=participant))
        except estimates.TooFewAnswersError as error:
            info.context.notes.append(str(error))
            return None

    @strawberry.field
    def comparison(self, info: Info, cohort: str, other: str, observer: Observer | None = None) -> CohortComparison:
        found = info.context.kb.imagine.compare(self.name, cohort, other, observer=observer)
        return CohortComparison(
            label=found.one.label,
            one=Estimate.of(found.one),
            other=Estimate.of(found.other),
            cosine=found.cosine,
            p_value=found.p_value,
            difference_url=study_link(
                study_pictures.DIFFERENCE_ROUTE, self.record, cohort=cohort, other=other, observer=found.one.observer
            ),
        )

    @strawberry.field(description="Those made from it that are attached.")
    def priors(self, info: Info) -> list[Prior]:
        return list(map(Prior.of, info.context.kb.imagine.priors.of_study(self.record.key)))

    @classmethod
    def of(cls, study: studies.Study) -> Self:
        return cls(
            id=strawberry.ID(str(study.id)),
            name=study.name,
            space=study.space,
            inverter=study.inverter,
            question=study.question,
            consent=study.consent,
            trials_each=study.trials_each,
            open=study.open,
            created_at=study.created_at,
            record=study,
        )
