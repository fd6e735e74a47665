"""The stored trials and their answers."""

import secrets
from collections.abc import Iterable, Sequence

from neil.graph.store.columns import IN_IDS, id_list
from neil.graph.store.database import Database, Row
from neil.ontology.studies import Answer, Participant, Role, Study, StudyPicture, Trial

STIMULUS_LENGTH = 20

_DIGITS_TO_LETTERS = str.maketrans("0123456789", "ghijklmnop")
_COLUMNS = "trials.id, stimulus, seed, role, shows, picture_id, trials.participant_id"
# A catch picture goes when it is taken back, or its photo is forgotten.
_CAN_BE_SHOWN = "(role = 'noise' OR picture_id IS NOT NULL)"


class Trials:
    def __init__(self, db: Database) -> None:
        self._db = db

    def take_seeds(self, study: Study, count: int) -> range:
        """Seeds that no other trial of the study has."""
        with self._db.transaction():
            sql = "UPDATE studies SET next_seed = next_seed + ? WHERE id = ? RETURNING next_seed"
            end = self._db.value(sql, count, study.id)
        return range(end - count, end)

    def add(
        self, study: Study, plan: Iterable[tuple[int, StudyPicture | None]], participant: Participant | None
    ) -> list[Trial]:
        """A trial for each seed and picture, in this order. No picture means pure noise."""
        with self._db.transaction():
            return [
                _trial(
                    self._db.execute(
                        f"""INSERT INTO trials (study_id, participant_id, stimulus, seed, role, shows, picture_id)
                            VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING {_COLUMNS}""",
                        *(study.id, participant and participant.id, _stimulus(), seed),
                        *((picture.role, picture.shows, picture.id) if picture else (Role.NOISE, None, None)),
                    ).fetchone()
                )
                for seed, picture in plan
            ]

    def of(self, study: Study) -> list[Trial]:
        """In the order in which they were made, as in every list here."""
        return self._select("study_id = ?", study.id)

    def exported(self, study: Study) -> list[Trial]:
        return self._select(f"study_id = ? AND participant_id IS NULL AND {_CAN_BE_SHOWN}", study.id)

    def unanswered(self, participant: Participant) -> list[Trial]:
        answered = "SELECT 1 FROM answers WHERE trial_id = trials.id"
        return self._select(f"participant_id = ? AND {_CAN_BE_SHOWN} AND NOT EXISTS ({answered})", participant.id)

    def named(self, study: Study, stimulus: str) -> Trial | None:
        """Only one that can still be shown."""
        return next(iter(self._select(f"stimulus = ? AND study_id = ? AND {_CAN_BE_SHOWN}", stimulus, study.id)), None)

    def answers(self, participants: Sequence[Participant]) -> list[Answer]:
        """In the order in which they came, catch trials included."""
        rows = self._db.execute(
            f"""SELECT {_COLUMNS}, answers.participant_id, yes, milliseconds
                FROM answers JOIN trials ON trials.id = trial_id
                WHERE answers.participant_id {IN_IDS} ORDER BY answers.id""",
            id_list(participant.id for participant in participants),
        )
        return [Answer(row[-3], _trial(row), bool(row["yes"]), row["milliseconds"]) for row in rows]

    def record(self, answers: Iterable[Answer]) -> None:
        """A participant's first answer to a trial stands."""
        with self._db.transaction():
            self._db.execute_many(
                """INSERT INTO answers (participant_id, trial_id, yes, milliseconds) VALUES (?, ?, ?, ?)
                   ON CONFLICT DO NOTHING""",
                ((answer.participant_id, answer.trial.id, answer.yes, answer.milliseconds) for answer in answers),
            )

    def remove_answer(self, participant: Participant, trial: Trial) -> None:
        with self._db.transaction():
            self._db.execute("DELETE FROM answers WHERE participant_id = ? AND trial_id = ?", participant.id, trial.id)

    def _select(self, where: str, *parameters: object) -> list[Trial]:
        return list(
            map(_trial, self._db.execute(f"SELECT {_COLUMNS} FROM trials WHERE {where} ORDER BY id", *parameters))
        )


def _trial(row: Row) -> Trial:
    id, stimulus, seed, role, shows, picture_id, participant_id, *_ = row
    return Trial(id, stimulus, seed, Role(role), None if shows is None else bool(shows), picture_id, participant_id)


def _stimulus() -> str:
    """Letters only, so that no spreadsheet takes it for a number."""
    return secrets.token_hex(STIMULUS_LENGTH // 2).translate(_DIGITS_TO_LETTERS)
