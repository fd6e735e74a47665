"""Imagination studies, and the priors that come of them."""

import secrets
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from neil.graph.files import replacing
from neil.graph.store.tables.imaginary_priors import ImaginaryPriors
from neil.graph.store.tables.prior_shares import PriorShare, PriorShares
from neil.ontology import InvalidInputError, Kind, NotFoundError, Provenance, Source
from neil.ontology.concepts import tidy_name
from neil.ontology.progress import Progress, silent
from neil.ontology.studies import (
    DEFAULT_ANGLE,
    MODEL_TRIALS,
    TRIALS_EACH,
    ImaginaryPrior,
    Observer,
    Participant,
    Role,
    Space,
    Study,
    StudyPicture,
    Trial,
)
from neil.ontology.tables import Table
from neil.storage import Storage, StrPath
from neil.studies import exports, importing
from neil.studies.context import StudyContext, check_count, optional_name
from neil.studies.estimates import Comparison, Estimate, compare_cohorts
from neil.studies.importing import ImportedAnswers
from neil.studies.pictures import PictureSource, read_pictures, render, store_pictures
from neil.studies.prior_files import read_prior, write_prior
from neil.studies.sessions import Session
from neil.studies.withdrawing import delete_study, withdraw

MAX_TRIALS_EACH = 5000
MAX_INVITATIONS = 1000
MAX_CONSENT_LENGTH = 20_000
MAX_SEED = 10**12
"""A spreadsheet keeps every digit of seeds near this size."""
FEWEST_MODEL_TRIALS = 20
"""The model observer answers yes to the highest-scoring trials of a block, so a block cannot be tiny."""


class ImaginationStudies:
    """Each method takes a study by its name."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    @cached_property
    def _context(self) -> StudyContext:
        return StudyContext(self._storage.graph)

    # Studies

    def create(
        self,
        concept: str,
        *,
        name: str | None = None,
        consent: str = "",
        question: str | None = None,
        trials: int = TRIALS_EACH,
        space: Space | str = Space.REGION,
        aspect: float | None = None,
        base_yes: Iterable[PictureSource] = (),
        base_no: Iterable[PictureSource] = (),
        seed: int | None = None,
        progress: Progress = silent,
    ) -> Study:
        """Start a study of an object, with an inverter trained on the base's photos.

        `trials` is what each link holds. With base images, which show the object or do not, noise lies over them.
        """
        context = self._context
        target = context.graph.concepts.find(concept, Kind.OBJECT)
        name, consent = tidy_name(name or target.name), _checked_consent(consent)
        question = tidy_name(question or f"Do you see {'an' if target.name[0] in 'aeiou' else 'a'} {target.name}?")
        check_count(trials, "trials for each participant", MAX_TRIALS_EACH)
        if seed is not None and not 0 <= seed <= MAX_SEED:
            raise InvalidInputError(f"A seed is from 0 to {MAX_SEED:,}, not {seed}.")
        context.studies.check_free(name)
        base_images = read_pictures(context.graph, base_yes, base_no)

        from neil.learner.imagination.training import suggest_aspect, train_inverter

        inverter = train_inverter(
            context.graph, space, suggest_aspect(context.graph, target) if aspect is None else aspect, progress
        )
        packed = inverter.version, inverter.pack()
        with context.db.transaction():
            study = context.studies.add(
                name,
                target.id,
                space=Space(space),
                inverter=packed,
                question=question,
                consent=consent,
                trials_each=trials,
                first_seed=secrets.randbelow(MAX_SEED) if seed is None else seed,
            )
            if base_images:
                store_pictures(context, study, Role.BASE, base_images)
        return study

    def studies(self) -> list[Study]:
        return self._context.studies.all()

    def study(self, name: str) -> Study:
        return self._context.studies.find(name)

    def edit(self, study: str, *, consent: str | None = None, open: bool | None = None) -> Study:
        """A closed study's links show no trials. The consent text is fixed once somebody has agreed to it."""
        with self._context.db.transaction():
            edited = self.study(study)
            if consent is not None and _checked_consent(consent) != edited.consent:
                if not consent.strip():
                    raise InvalidInputError("The consent text cannot be empty.")
                if any(participant.consented_at for participant in self.participants(study)):
                    raise InvalidInputError("Participants have agreed to the consent text, so it cannot change.")
                edited = replace(edited, consent=_checked_consent(consent))
            edited = edited if open is None else replace(edited, open=open)
            self._context.studies.update(edited)
        return edited

    def delete(self, study: str) -> None:
        """Delete a study with its participants, answers and priors."""
        delete_study(self._context, self.study(study))

    def approve(
        self, study: str, *, yes: Iterable[PictureSource] = (), no: Iterable[PictureSource] = ()
    ) -> list[StudyPicture]:
        """Let participants see these files or instances as catch trials. Gives all the study's catch pictures."""
        store_pictures(self._context, self.study(study), Role.CATCH, read_pictures(self._context.graph, yes, no))
        return self.pictures(study)

    def disapprove(self, study: str, picture: int) -> None:
        """Take back a catch picture, with the answers to it."""
        self._context.studies.remove_catch_picture(self.study(study), picture)

    def pictures(self, study: str, role: Role = Role.CATCH) -> list[StudyPicture]:
        return self._context.studies.pictures(self.study(study), role)

    def picture(self, id: int) -> bytes:
        """A catch picture or base image as PNG."""
        return self._context.studies.picture(id)

    # Participants

    def invite(self, study: str, count: int = 1, *, cohort: str | None = None) -> list[Participant]:
        """New participants. Each one's `path` on the server is a private link."""
        check_count(count, "links", MAX_INVITATIONS)
        with self._context.db.transaction():
            found = self.study(study)
            if not found.consent:
                raise InvalidInputError(
                    f'The study "{found.name}" has no consent text to show. '
                    "Give it one: `neil imagine edit STUDY --consent FILE`."
                )
            return [self._context.participants.invite(found, optional_name(cohort)) for _ in range(count)]

    def participants(self, study: str) -> list[Participant]:
        return self._context.participants.of(self.study(study))

    def cohorts(self, study: str) -> list[str]:
        return self._context.participants.cohorts(self.study(study))

    def session(self, link: str) -> Session:
        """The participant's side of the study that this link opens."""
        return Session(self._context, link)

    def withdraw(self, study: str, participant: str) -> Participant:
        """Delete a participant, named by pseudonym or worker id. The study's priors are made again without them."""
        found = self.study(study)
        leaving = self._context.participants.find(found, participant)
        withdraw(self._context, found, leaving)
        return leaving

    def observe(self, study: str, trials: int = MODEL_TRIALS, *, progress: Progress = silent) -> Participant:
        """Have the model observer answer this many more trials. All that comes of them is model-labelled."""
        found = self.study(study)
        check_count(trials, "trials for the model observer", exports.MAX_EXPORTED, FEWEST_MODEL_TRIALS)

        from neil.studies.observing import observe

        return observe(self._context, found, trials, progress)

    # Studies that run elsewhere

    def stimuli(self, study: str, count: int | None = None) -> list[Trial]:
        """The trials that anybody may answer. New ones are made until there are `count`, besides catch trials."""
        return exports.exported_trials(self._context, self.study(study), count)

    def stimulus(self, study: str, stimulus: str) -> bytes:
        """Any trial of the study as JPEG, rendered again from its seed."""
        found = self.study(study)
        trial = self._context.trials.named(found, stimulus)
        if trial is None:
            raise NotFoundError(f'The study "{found.name}" has no such stimulus.')
        return render(self._context, found, trial)

    def export_stimuli(
        self,
        study: str,
        folder: StrPath,
        count: int | None = None,
        *,
        per_task: int | None = None,
        progress: Progress = silent,
    ) -> list[Trial]:
        """Write `stimuli(study, count)` as files, with stimuli.csv. `per_task` adds tasks.csv for a crowd platform."""
        return exports.write_stimuli(self._context, self.study(study), Path(folder), count, per_task, progress)

    def import_answers(
        self,
        study: str,
        path: StrPath,
        *,
        cohort: str | None = None,
        model: str | None = None,
        content: bytes | None = None,
    ) -> ImportedAnswers:
        """Read a CSV file, or `content` under that name. If a model gave the answers, name it in `model`."""
        return importing.import_answers(self._context, self.study(study), Table(Path(path), content), cohort, model)

    def answers_csv(self, study: str) -> str:
        return exports.answers_table(self._context, self.study(study))

    # Estimates

    def estimate(
        self,
        study: str,
        *,
        observer: Observer | str | None = None,
        cohort: str | None = None,
        participant: str | None = None,
        trials: int | None = None,
    ) -> Estimate:
        """From people's answers, or the model observer's if there are none. `trials` takes only the earliest."""
        if trials is not None and trials < 0:
            raise InvalidInputError("The number of trials cannot be negative.")
        return Estimate(self._context, self.study(study), _observer(observer), cohort, participant, trials)

    def compare(self, study: str, cohort: str, other: str, *, observer: Observer | str | None = None) -> Comparison:
        return compare_cohorts(self._context, self.study(study), cohort, other, _observer(observer))

    # Priors. Detectors follow at once, and stored labels at the next iteration.

    @property
    def priors(self) -> ImaginaryPriors:
        """For reading: `all()`, `of_concepts(ids)`, `of_study(key)` and `get(id)`."""
        return self._context.priors

    def prior_shares(self, concept_ids: Iterable[int]) -> dict[int, list[PriorShare]]:
        """The priors of every source that shape each concept's detector, the largest share first."""
        return PriorShares(self._context.db).of(concept_ids)

    def attach(
        self,
        study: str,
        *,
        observer: Observer | str | None = None,
        cohort: str | None = None,
        angle: float = DEFAULT_ANGLE,
        concept: str | None = None,
    ) -> ImaginaryPrior:
        """Make the study's estimate a prior of its concept, or of another one."""
        context = self._context
        with context.db.transaction():  # or a withdrawal could come between the estimate and the prior
            found = self.study(study)
            context.priors.check_space(context.inverter(found).space)
            target = context.graph.concepts.find(concept, Kind.OBJECT) if concept else context.concept(found.concept_id)
            context.check_in_use(target)
            prior = context.priors.attach(
                target.id, self.estimate(study, observer=observer, cohort=cohort).as_prior(angle)
            )
        context.rebuild_detectors()
        return prior

    def detach(self, prior: int) -> ImaginaryPrior:
        detached = self.priors.detach(prior)
        self._context.rebuild_detectors()
        return detached

    def prior_json(self, prior: ImaginaryPrior) -> str:
        return write_prior(self._context.concept(prior.concept_id), prior)

    def export_prior(self, prior: int, path: StrPath) -> None:
        with replacing(Path(path)) as temporary:
            temporary.write_text(self.prior_json(self.priors.get(prior)), "utf-8")

    def import_prior(
        self, path: StrPath, *, concept: str | None = None, content: bytes | None = None
    ) -> ImaginaryPrior:
        """Attach an exported prior to a known concept, or else to the one that it names, which is added if new."""
        term, imagined = read_prior(Path(path), content)
        graph = self._storage.create()
        with graph.db.transaction():
            if concept is None and not graph.concepts.named(term.name, Kind.OBJECT):
                [added] = graph.concepts.add([term], Provenance(Source.IMAGINATION, imagined.origin.study))
                self._context.check_in_use(added)
            prior = self.priors.ingest(graph.concepts.find(concept or term.name, Kind.OBJECT).id, imagined)
        self._context.rebuild_detectors()
        return prior


def _checked_consent(text: str) -> str:
    if len(text) > MAX_CONSENT_LENGTH:
        raise InvalidInputError(f"The consent text is longer than {MAX_CONSENT_LENGTH:,} characters.")
    return text.strip()


def _observer(name: Observer | str | None) -> Observer | None:
    return Observer(name) if name else None
