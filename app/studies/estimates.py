"""What a study's answers reveal. People and models are never pooled, and careless participants are left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from neil.learner.imagination import estimation
from neil.learner.imagination.inverter import Floats
from neil.ontology import InvalidInputError, NotFoundError, name_key
from neil.ontology.studies import Imagined, Observer, Origin, Participant, Role, Study
from neil.studies.context import StudyContext
from neil.studies.pictures import captioned


class TooFewAnswersError(InvalidInputError):
    """A template needs both yes and no answers from participants who are not excluded."""


class Estimate:
    """A template and its statistics, which are computed when they are first read."""

    def __init__(
        self,
        context: StudyContext,
        study: Study,
        observer: Observer | None = None,
        cohort: str | None = None,
        participant: str | None = None,
        most: int | None = None,
    ) -> None:
        self.study = study
        self._inverter = context.inverter(study)
        with context.db.snapshot():
            self.cohort = None if cohort is None else _find_cohort(context, study, cohort)
            chosen = [context.participants.find(study, participant)] if participant else context.participants.of(study)
            self.participant = chosen[0].pseudonym if participant else None
            chosen = [one for one in chosen if one.answered and self.cohort in (None, one.cohort)]
            self.observer = observer or _who_answered(chosen)
            chosen = [one for one in chosen if one.observer is self.observer]
            answers = context.trials.answers([one for one in chosen if not one.careless])
        trials = [
            estimation.Trial(answer.trial.seed, answer.yes, answer.participant_id, bool(answer.trial.shows))
            for answer in answers
            if answer.trial.role is not Role.CATCH
        ][:most]
        counted = {trial.participant for trial in trials}
        self.label = self.observer.label
        self.model = ", ".join(sorted({one.model for one in chosen if one.model})) or None
        self.participants = len(counted)
        self.dropped = sum(one.careless for one in chosen)
        """Participants who failed their catch trials."""
        self.trials = len(trials)
        self.yes = sum(trial.yes for trial in trials)
        self.no = self.trials - self.yes
        self._answers = estimation.Answers.of(self._inverter, trials)
        try:
            self.template: Floats = estimation.template(self._answers)
            """In the whitened space of the noise."""
        except InvalidInputError as error:
            dropped = f" {self.dropped} who failed the catch trials are left out." if self.dropped else ""
            raise TooFewAnswersError(f'Too few trials of "{study.name}" are {self.label}. {error}{dropped}') from None

    def counts(self) -> dict[str, Any]:
        """Whose answers it holds, and how many."""
        names = ("observer", "label", "model", "cohort", "participants", "dropped", "trials", "yes", "no")
        return {name: getattr(self, name) for name in names}

    @cached_property
    def p_value(self) -> float:
        """The chance of so strong a template, were the answers blind to the noise."""
        return estimation.permutation_test(self._answers)

    @cached_property
    def reliability(self) -> float:
        """Split-half, stepped up to the whole study. 0 is chance."""
        return estimation.reliability(self._answers)

    @cached_property
    def curve(self) -> list[estimation.Point]:
        """Reliability against trials."""
        return estimation.quality_curve(self._answers)

    def picture(self) -> bytes:
        """The template as PNG."""
        return captioned(self._inverter.picture(self.template), self.observer)

    def compare(self, other: "Estimate") -> "Comparison":
        """With another cohort of the same study and kind of observer."""
        cosine, p_value, difference = estimation.compare(self._answers, other._answers)
        return Comparison(self, other, cosine, p_value, captioned(self._inverter.picture(difference), self.observer))

    def as_prior(self, angle: float) -> Imagined:
        origin = Origin(
            study=self.study.name,
            study_key=self.study.key,
            observer=self.observer,
            model=self.model,
            cohort=self.cohort,
            participants=self.participants,
            yes=self.yes,
            no=self.no,
        )
        return Imagined(
            space=self._inverter.space,
            version=self.study.inverter,
            vector=self._inverter.detector(self.template).tobytes(),
            angle=angle,
            origin=origin,
            template=self.picture(),
        )


@dataclass(frozen=True, slots=True)
class Comparison:
    one: Estimate
    other: Estimate
    cosine: float
    """Between the two templates."""
    p_value: float
    """The chance of so low a cosine, were the cohorts alike."""
    picture: bytes = field(repr=False)
    """What the one cohort looks for and the other does not, as PNG."""


def compare_cohorts(
    context: StudyContext, study: Study, cohort: str, other: str, observer: Observer | None
) -> Comparison:
    if name_key(cohort) == name_key(other):
        raise InvalidInputError("Name two different cohorts to compare.")
    one = Estimate(context, study, observer, cohort)
    return one.compare(Estimate(context, study, one.observer, other))


def _who_answered(participants: Sequence[Participant]) -> Observer:
    """People, unless only models have answered."""
    only_models = participants and all(one.observer is Observer.MODEL for one in participants)
    return Observer.MODEL if only_models else Observer.PEOPLE


def _find_cohort(context: StudyContext, study: Study, name: str) -> str:
    cohorts = context.participants.cohorts(study)
    for cohort in cohorts:
        if name_key(cohort) == name_key(name):
            return cohort
    raise NotFoundError(f'The study "{study.name}" has no cohort "{name}". It has: {", ".join(cohorts) or "none"}.')
