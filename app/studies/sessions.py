"""All that a participant's link allows: consent, that participant's own trials, and withdrawal."""

from dataclasses import dataclass

from neil.ontology import NeilError, NotFoundError
from neil.ontology.studies import MAX_MILLISECONDS, Answer, Participant, Trial
from neil.studies.context import StudyContext
from neil.studies.pictures import render
from neil.studies.plans import plan_trials
from neil.studies.withdrawing import withdraw


class ClosedError(NeilError):
    """The study takes no more answers."""


@dataclass(frozen=True, slots=True)
class SessionState:
    """What a participant may know. Nothing in it tells a catch trial from the others."""

    pseudonym: str
    question: str
    consent: str
    consented: bool
    open: bool
    answered: int
    stimuli: list[str]
    """Those that are left, in order."""


class Session:
    def __init__(self, context: StudyContext, link: str) -> None:
        self._context, self._link = context, link
        self.participant = self._read()
        self._study = context.studies.get(self.participant.study_id)

    def state(self) -> SessionState:
        study = self._study
        with self._context.db.snapshot():
            participant = self._read()
            left = self._context.trials.unanswered(participant) if study.open else []
        return SessionState(
            participant.pseudonym,
            study.question,
            study.consent,
            consented=participant.consented_at is not None,
            open=study.open,
            answered=participant.answered + participant.catch_answered,
            stimuli=[trial.stimulus for trial in left],
        )

    def consent(self) -> SessionState:
        """Only now does the participant get trials. Consenting again changes nothing."""
        context, study = self._context, self._study
        self._check_open()
        with context.db.transaction():
            if self._read().consented_at is None:
                context.participants.record_consent(self.participant)
                context.trials.add(study, plan_trials(context, study, study.trials_each), self.participant)
        return self.state()

    def stimulus(self, stimulus: str) -> bytes:
        """As JPEG."""
        return render(self._context, self._study, self._trial(stimulus))

    def answer(self, stimulus: str, yes: bool, milliseconds: int) -> None:
        """The first answer to a trial stands, so a page may send one again."""
        milliseconds = min(milliseconds, MAX_MILLISECONDS)
        with self._context.db.transaction():
            self._context.trials.record([Answer(self.participant.id, self._trial(stimulus), yes, milliseconds)])

    def withdraw(self) -> None:
        """Possible after the study has closed, too."""
        withdraw(self._context, self._study, self.participant)

    def _read(self) -> Participant:
        participant = self._context.participants.with_link(self._link)
        if participant is None:
            raise NotFoundError("This link opens no study. It may be mistyped, or its participant has withdrawn.")
        return participant

    def _trial(self, stimulus: str) -> Trial:
        self._check_open()
        trial = self._context.trials.named(self._study, stimulus)
        if trial is None or trial.participant_id != self.participant.id:
            raise NotFoundError("This link has no such trial. Reload the page to go on.")
        return trial

    def _check_open(self) -> None:
        if not self._study.open:
            raise ClosedError("This study has closed.")
