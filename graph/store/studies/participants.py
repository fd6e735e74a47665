"""The stored participants. A person is known by a pseudonym and nothing else."""

import hmac
import secrets

from neil.graph.store.database import Database
from neil.ontology import NotFoundError, name_key
from neil.ontology.provenance import now
from neil.ontology.studies import Participant, Study


class Participants:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, study: Study) -> list[Participant]:
        """In the order in which they joined."""
        return self._select("p.study_id = ?", study.id)

    def with_link(self, link: str) -> Participant | None:
        return next(iter(self._select("link = ?", link)), None)

    def named(self, study: Study, name: str) -> Participant | None:
        """By a pseudonym, or by the worker id that it was made from."""
        return next(iter(self._select("p.study_id = ? AND pseudonym = ?", study.id, self.pseudonym(study, name))), None)

    def find(self, study: Study, name: str) -> Participant:
        if participant := self.named(study, name):
            return participant
        if self.has_withdrawn(study, name):
            raise NotFoundError(f'That participant has withdrawn from the study "{study.name}".')
        raise NotFoundError(f'The study "{study.name}" has no participant with that pseudonym or worker id.')

    def pseudonym(self, study: Study, name: str) -> str:
        """The name itself, if the study gave it as a pseudonym. Otherwise a keyed hash, which no other study shares."""
        key = name_key(name)
        if self._has("participants", study, key) or self._has("withdrawals", study, key):
            return key
        secret = self._db.value("SELECT secret FROM studies WHERE id = ?", study.id)
        return "p-" + hmac.digest(secret, key.encode(), "sha256").hex()[:12]

    def has_withdrawn(self, study: Study, name: str) -> bool:
        return self._has("withdrawals", study, self.pseudonym(study, name))

    def join(self, study: Study, name: str, *, cohort: str | None = None, model: str | None = None) -> Participant:
        """The participant with this name, who is added if new. One who has no cohort yet takes this one."""
        with self._db.transaction():
            pseudonym = self.pseudonym(study, name)
            known = self.named(study, pseudonym)
            if known is None:
                self._db.execute(
                    "INSERT INTO participants (study_id, pseudonym, model, cohort) VALUES (?, ?, ?, ?)",
                    *(study.id, pseudonym, model, self._spelling(study, cohort)),
                )
            elif cohort and not known.cohort:
                self._db.execute(
                    "UPDATE participants SET cohort = ? WHERE id = ?", self._spelling(study, cohort), known.id
                )
            return self.find(study, pseudonym)

    def invite(self, study: Study, cohort: str | None) -> Participant:
        with self._db.transaction():
            id = self.join(study, secrets.token_hex(16), cohort=cohort).id
            self._db.execute("UPDATE participants SET link = ? WHERE id = ?", secrets.token_hex(16), id)
            return self._select("p.id = ?", id)[0]

    def record_consent(self, participant: Participant) -> None:
        with self._db.transaction():
            self._db.execute("UPDATE participants SET consented_at = ? WHERE id = ?", now(), participant.id)

    def withdraw(self, participant: Participant) -> None:
        """Delete the participant with every answer, and note only that the pseudonym has withdrawn."""
        with self._db.transaction():
            self._db.execute("DELETE FROM participants WHERE id = ?", participant.id)
            if participant.model is None:  # a model may be asked again
                self._db.execute(
                    "INSERT INTO withdrawals VALUES (?, ?, ?)", participant.study_id, participant.pseudonym, now()
                )

    def cohorts(self, study: Study) -> list[str]:
        rows = self._db.execute(
            "SELECT DISTINCT cohort FROM participants WHERE study_id = ? AND cohort IS NOT NULL ORDER BY 1", study.id
        )
        return [cohort for (cohort,) in rows]

    def _spelling(self, study: Study, cohort: str | None) -> str | None:
        """A cohort keeps the letter case in which it was first given."""
        return cohort and next((known for known in self.cohorts(study) if name_key(known) == name_key(cohort)), cohort)

    def _has(self, table: str, study: Study, pseudonym: str) -> bool:
        return bool(self._db.value(f"SELECT 1 FROM {table} WHERE study_id = ? AND pseudonym = ?", study.id, pseudonym))

    def _select(self, where: str, *parameters: object) -> list[Participant]:
        rows = self._db.execute(
            f"""SELECT p.id, p.study_id, pseudonym, model, cohort, link, consented_at,
                       count(*) FILTER (WHERE role != 'catch') AS answered,
                       count(*) FILTER (WHERE role = 'catch') AS catch_answered,
                       count(*) FILTER (WHERE role = 'catch' AND yes = shows) AS catch_right,
                       avg(milliseconds) AS mean_milliseconds
                FROM participants p
                LEFT JOIN answers ON answers.participant_id = p.id LEFT JOIN trials ON trials.id = trial_id
                WHERE {where} GROUP BY p.id ORDER BY p.id""",
            *parameters,
        )
        return [Participant(**row) for row in rows]
