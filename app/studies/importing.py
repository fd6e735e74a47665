"""Takes a file's answers into a study: all of them, or none."""

from collections import Counter
from dataclasses import dataclass
from functools import cache

from neil.graph.exports.relations import as_text
from neil.ontology import InvalidInputError, name_key
from neil.ontology.studies import Answer, Participant, Role, Study, Trial
from neil.ontology.tables import Table
from neil.studies.answer_files import Reply, read_replies
from neil.studies.context import StudyContext, optional_name


@dataclass(frozen=True, slots=True)
class ImportedAnswers:
    """What became of each answer in a file."""

    new: int = 0
    known: int = 0
    changed: int = 0
    """The participant had answered that stimulus otherwise. The first answer stands."""
    blank: int = 0
    """Or given to a catch picture that has been taken back."""
    rejected: int = 0
    """In assignments that the requester rejected. They are taken out, if an earlier file brought them in."""
    withdrawn: int = 0
    """Rows of participants who have withdrawn."""


def import_answers(
    context: StudyContext, study: Study, table: Table, cohort: str | None, model: str | None
) -> ImportedAnswers:
    """`cohort` and `model` are for rows that name none."""
    outcomes: Counter[str] = Counter()
    with context.db.transaction():
        trials = {trial.stimulus: trial for trial in context.trials.of(study)}
        held = {(a.participant_id, a.trial.id): a.yes for a in context.trials.answers(context.participants.of(study))}
        gone = cache(lambda who: context.participants.has_withdrawn(study, who))
        known = cache(lambda who: context.participants.named(study, who))
        joined = cache(lambda who, cohort, model: _join(context, study, who, cohort, model))
        standing: set[tuple[int, int]] = set()
        rejected: list[Reply] = []
        for reply in read_replies(table, trials, gone):
            if reply is None or reply.yes is None or _is_taken_back(reply.trial):
                outcomes["withdrawn" if reply is None else "rejected" if reply.rejected else "blank"] += 1
                rejected += [reply] if reply and reply.rejected else []
                continue
            try:
                participant = joined(reply.who, reply.cohort or cohort, reply.model or model)
            except InvalidInputError as error:
                raise reply.row.refusal(error) from None
            # So the model observer's answers, written out and renamed, cannot come back as a person's.
            if reply.trial.participant_id not in (None, participant.id):
                raise reply.row.refusal(f"the stimulus {reply.trial.stimulus} was shown only to another participant.")
            key = participant.id, reply.trial.id
            standing.add(key)
            if key in held:
                outcomes["known" if held[key] == reply.yes else "changed"] += 1
            else:
                context.trials.record([Answer(participant.id, reply.trial, reply.yes, reply.milliseconds)])
                held[key] = reply.yes
                outcomes["new"] += 1
        for reply in rejected:
            if (worker := known(reply.who)) and (worker.id, reply.trial.id) not in standing:
                context.trials.remove_answer(worker, reply.trial)
    if not outcomes:
        raise InvalidInputError(f"{table.path} holds no answers.")
    return ImportedAnswers(**outcomes)


def _is_taken_back(trial: Trial) -> bool:
    return trial.role is Role.CATCH and trial.shows is None


def _join(context: StudyContext, study: Study, who: str, cohort: str | None, model: str | None) -> Participant:
    cohort, model = optional_name(cohort), optional_name(model)
    participant = context.participants.join(study, who, cohort=cohort, model=model)
    if _differs(cohort, participant.cohort):
        raise InvalidInputError(f'this participant is in the cohort "{participant.cohort}" already, not "{cohort}".')
    if _differs(model, participant.model):
        raise InvalidInputError(f'this participant is {participant.model or "a person"}, and not the model "{model}".')
    return participant


def _differs(given: str | None, stored: str | None) -> bool:
    """Our own table of answers has escaped any name that looks like a formula."""
    return given is not None and name_key(as_text(given)) != name_key(as_text(stored or ""))
