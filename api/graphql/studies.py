"""Running imagination studies, and attaching the priors that come of them."""

# mypy: allow-untyped-decorators

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import strawberry
from starlette.datastructures import UploadFile
from strawberry.file_uploads import Upload

from neil.api.graphql.context import Info, as_number
from neil.api.graphql.priors import Prior
from neil.api.graphql.study_types import Participant, Study
from neil.api.study_pictures import STIMULUS_ROUTE, study_link
from neil.ontology import InvalidInputError
from neil.ontology.studies import DEFAULT_ANGLE, TRIALS_EACH, Observer, Space
from neil.studies.context import check_count
from neil.studies.pictures import PictureSource

MAX_OBSERVED = 500
"""A request waits for the model observer."""
MAX_STIMULI = 10_000


@strawberry.type(description="A trial that anybody may answer.")
class Stimulus:
    name: str
    seed: str = strawberry.field(description="A whole number, too large for an Int.")
    url: str


@strawberry.type(description="What became of each answer in a file.")
class ImportedAnswers:
    new: int
    known: int
    changed: int = strawberry.field(description="Answered otherwise before. The first answer stands.")
    blank: int
    rejected: int = strawberry.field(description="In assignments that the requester rejected.")
    withdrawn: int = strawberry.field(description="Rows of participants who have withdrawn.")


@strawberry.type
class StudyQuery:
    @strawberry.field(description="The oldest first.")
    def studies(self, info: Info) -> list[Study]:
        return list(map(Study.of, info.context.kb.imagine.studies()))

    @strawberry.field
    def study(self, info: Info, name: str) -> Study:
        return Study.of(info.context.kb.imagine.study(name))


@strawberry.type
class StudyMutation:
    @strawberry.mutation(description="Trains an inverter on the base's photos. Base images are instances or uploads.")
    def create_study(
        self,
        info: Info,
        concept: str,
        name: str | None = None,
        consent: str = "",
        question: str | None = None,
        trials: int = TRIALS_EACH,
        space: Space = Space.REGION,
        aspect: float | None = None,
        seed: int | None = None,
        base_yes: list[strawberry.ID] | None = None,
        base_no: list[strawberry.ID] | None = None,
        base_yes_files: list[Upload] | None = None,
        base_no_files: list[Upload] | None = None,
    ) -> Study:
        created = info.context.kb.imagine.create(
            concept,
            name=name,
            consent=consent,
            question=question,
            trials=trials,
            space=space,
            aspect=aspect,
            base_yes=_sources(base_yes, base_yes_files),
            base_no=_sources(base_no, base_no_files),
            seed=seed,
        )
        return Study.of(created)

    @strawberry.mutation(description="Closes or opens a study, or sets the consent text before anybody has agreed.")
    def edit_study(self, info: Info, study: str, consent: str | None = None, open: bool | None = None) -> Study:
        return Study.of(info.context.kb.imagine.edit(study, consent=consent, open=open))

    @strawberry.mutation(description="Deletes a study with its participants, answers and priors.")
    def delete_study(self, info: Info, study: str) -> bool:
        info.context.kb.imagine.delete(study)
        return True

    @strawberry.mutation(description="Lets participants see these instances or uploads as catch trials.")
    def approve_catch_pictures(
        self,
        info: Info,
        study: str,
        yes: list[strawberry.ID] | None = None,
        no: list[strawberry.ID] | None = None,
        yes_files: list[Upload] | None = None,
        no_files: list[Upload] | None = None,
    ) -> Study:
        info.context.kb.imagine.approve(study, yes=_sources(yes, yes_files), no=_sources(no, no_files))
        return _study(info, study)

    @strawberry.mutation(description="Takes back a catch picture, with its trials and the answers to them.")
    def remove_catch_picture(self, info: Info, study: str, id: strawberry.ID) -> Study:
        info.context.kb.imagine.disapprove(study, as_number(id))
        return _study(info, study)

    @strawberry.mutation(description="Makes a private link for each new participant. The study needs a consent text.")
    def invite_participants(
        self, info: Info, study: str, count: int = 1, cohort: str | None = None
    ) -> list[Participant]:
        return list(map(Participant.of, info.context.kb.imagine.invite(study, count, cohort=cohort)))

    @strawberry.mutation(description="Deletes a participant's answers, and makes the study's priors again.")
    def withdraw_participant(self, info: Info, study: str, participant: str) -> Study:
        info.context.kb.imagine.withdraw(study, participant)
        return _study(info, study)

    @strawberry.mutation(description="Has the model observer answer more trials. Its results are model-labelled.")
    def observe_study(self, info: Info, study: str, trials: int = 100) -> Study:
        check_count(trials, "trials in one request", MAX_OBSERVED)
        info.context.kb.imagine.observe(study, trials)
        return _study(info, study)

    @strawberry.mutation(description="Makes exported trials until there are `count`, and gives them with catch trials.")
    def export_stimuli(self, info: Info, study: str, count: int | None = None) -> list[Stimulus]:
        check_count(count or 1, "stimuli in one request", MAX_STIMULI)
        found = info.context.kb.imagine.study(study)
        return [
            Stimulus(name=t.stimulus, seed=str(t.seed), url=study_link(STIMULUS_ROUTE, found, stimulus=t.stimulus))
            for t in info.context.kb.imagine.stimuli(study, count)
        ]

    @strawberry.mutation(description="`content` is the text of a CSV file. If a model gave the answers, name it.")
    def import_answers(
        self, info: Info, study: str, content: str, cohort: str | None = None, model: str | None = None
    ) -> ImportedAnswers:
        imagine = info.context.kb.imagine
        imported = imagine.import_answers(study, "content", cohort=cohort, model=model, content=content.encode())
        return ImportedAnswers(**asdict(imported))

    @strawberry.mutation(description="Makes a study's estimate a prior of its concept, or of another one.")
    def attach_prior(
        self,
        info: Info,
        study: str,
        observer: Observer | None = None,
        cohort: str | None = None,
        angle: float = DEFAULT_ANGLE,
        concept: str | None = None,
    ) -> Prior:
        imagine = info.context.kb.imagine
        return Prior.of(imagine.attach(study, observer=observer, cohort=cohort, angle=angle, concept=concept))

    @strawberry.mutation(description="Takes the id of `Prior.imaginary`, and gives the prior as it was.")
    def detach_prior(self, info: Info, id: strawberry.ID) -> Prior:
        return Prior.of(info.context.kb.imagine.detach(as_number(id)))

    @strawberry.mutation(description="`content` is the `file` of a prior. One from another feature space is refused.")
    def import_prior(self, info: Info, content: str, concept: str | None = None) -> Prior:
        return Prior.of(info.context.kb.imagine.import_prior("content", concept=concept, content=content.encode()))


def _study(info: Info, name: str) -> Study:
    return Study.of(info.context.kb.imagine.study(name))


def _sources(instances: list[strawberry.ID] | None, uploads: Sequence[object] | None) -> Iterator[PictureSource]:
    yield from map(as_number, instances or ())
    for upload in uploads or ():
        if not isinstance(upload, UploadFile):
            raise InvalidInputError("A picture must be a file, sent in a GraphQL multipart request.")
        upload.file.seek(0)  # another field may have read it
        yield upload.file
