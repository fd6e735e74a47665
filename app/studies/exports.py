"""Stimuli and answers as files, for studies that run elsewhere and for other tools."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from neil.graph.exports.relations import as_text
from neil.ontology import InvalidInputError
from neil.ontology.progress import Progress
from neil.ontology.studies import Role, Study, Trial
from neil.studies.context import StudyContext, check_count
from neil.studies.pictures import render
from neil.studies.plans import plan_trials

MAX_EXPORTED = 200_000
"""The paper took 150,000."""
MAX_A_TASK = 1000


def exported_trials(context: StudyContext, study: Study, count: int | None) -> list[Trial]:
    """The trials that anybody may answer. New ones are made until there are `count`, besides catch trials."""
    if count is not None:
        check_count(count, "stimuli", MAX_EXPORTED)
    with context.db.transaction():
        held = sum(trial.role is not Role.CATCH for trial in context.trials.exported(study))
        missing = (count or held or study.trials_each) - held
        if missing > 0:
            context.trials.add(study, plan_trials(context, study, missing), None)
        return context.trials.exported(study)


def write_stimuli(
    context: StudyContext, study: Study, folder: Path, count: int | None, per_task: int | None, progress: Progress
) -> list[Trial]:
    """Nothing in the folder tells a catch trial from the others, so all of it may be published."""
    if per_task is not None:
        check_count(per_task, "stimuli in a task", MAX_A_TASK)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InvalidInputError(f"{folder} is in use. Name a new or empty folder for the stimuli.")
    folder.mkdir(parents=True, exist_ok=True)
    trials = exported_trials(context, study, count)
    files = [f"{trial.stimulus}.jpg" for trial in trials]
    for done, (trial, file) in enumerate(zip(trials, files, strict=True), 1):
        (folder / file).write_bytes(render(context, study, trial))
        progress("Rendering stimuli", done, len(trials))

    rows = ([trial.stimulus, file, trial.seed, study.inverter] for trial, file in zip(trials, files, strict=True))
    texts = {"stimuli.csv": _table(["stimulus", "file", "seed", "inverter"], rows), "consent.txt": study.consent}
    if per_task:
        padded = files + [""] * (-len(files) % per_task)
        tasks = (padded[start : start + per_task] for start in range(0, len(padded), per_task))
        texts["tasks.csv"] = _table([f"file_{number}" for number in range(1, per_task + 1)], tasks)
    for name, text in texts.items():
        if text:
            (folder / name).write_bytes(text.encode())
    return trials


def answers_table(context: StudyContext, study: Study) -> str:
    """Every answer, those of catch trials and careless participants too, as CSV."""
    with context.db.snapshot():
        participants = context.participants.of(study)
        answers = context.trials.answers(participants)
    who = {
        one.id: [
            one.pseudonym,
            one.observer.label,
            as_text(one.model or ""),
            as_text(one.cohort or ""),
            one.careless,
        ]
        for one in participants
    }
    header = "participant label model cohort careless stimulus seed inverter role shows answer milliseconds"
    rows = (
        [
            *who[answer.participant_id],
            *(answer.trial.stimulus, answer.trial.seed, study.inverter, answer.trial.role, answer.trial.shows),
            *(answer.yes, answer.milliseconds),
        ]
        for answer in answers
    )
    return _table(header.split(), rows)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(header)
    table.writerows([("yes" if cell else "no") if isinstance(cell, bool) else cell for cell in row] for row in rows)
    return text.getvalue()
