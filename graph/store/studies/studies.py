"""The stored studies, with their inverters and pictures."""

import hashlib
import secrets
import uuid
from dataclasses import replace

from neil.graph.store.database import Database
from neil.ontology import InvalidInputError, NotFoundError, name_key
from neil.ontology.provenance import now
from neil.ontology.studies import Role, Space, Study, StudyPicture


class Studies:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[Study]:
        """The oldest first."""
        return self._select("true")

    def get(self, id: int) -> Study:
        for study in self._select("id = ?", id):
            return study
        raise NotFoundError(f"There is no study {id}.")

    def named(self, name: str) -> Study | None:
        return next(iter(self._select("name_key = ?", name_key(name))), None)

    def find(self, name: str) -> Study:
        if study := self.named(name):
            return study
        names = ", ".join(study.name for study in self.all())
        hint = f"The studies are: {names}." if names else "`neil imagine create CONCEPT` makes one."
        raise NotFoundError(f'No study is called "{name}". {hint}')

    def check_free(self, name: str) -> None:
        if self.named(name):
            raise InvalidInputError(f'There is a study called "{name}" already. Give the new one another name.')

    def add(
        self,
        name: str,
        concept_id: int,
        *,
        space: Space,
        inverter: tuple[str, bytes],
        question: str,
        consent: str,
        trials_each: int,
        first_seed: int,
    ) -> Study:
        """`inverter` is its version and its content."""
        with self._db.transaction():
            self.check_free(name)
            self._db.execute("INSERT OR IGNORE INTO inverters VALUES (?, ?)", *inverter)
            id = self._db.value(
                """INSERT INTO studies (key, name, name_key, concept_id, space, inverter, question, consent,
                                        trials_each, next_seed, secret, created_at)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id""",
                *(str(uuid.uuid4()), name, name_key(name), concept_id, space, inverter[0], question, consent),
                *(trials_each, first_seed, secrets.token_bytes(32), now()),
            )
            return self.get(id)

    def update(self, study: Study) -> None:
        """Store what may change: the consent text, and whether the study is open."""
        with self._db.transaction():
            self._db.execute(
                "UPDATE studies SET consent = ?, open = ? WHERE id = ?", study.consent, study.open, study.id
            )

    def remove(self, study: Study) -> None:
        """Its participants and answers go too, and its inverter unless another study has it."""
        with self._db.transaction():
            self._db.execute("DELETE FROM studies WHERE id = ?", study.id)
            self._db.execute("DELETE FROM inverters WHERE version NOT IN (SELECT inverter FROM studies)")

    def inverter(self, version: str) -> bytes:
        return bytes(self._db.value("SELECT content FROM inverters WHERE version = ?", version))

    def pictures(self, study: Study, role: Role) -> list[StudyPicture]:
        rows = self._db.execute(
            "SELECT id, shows FROM study_pictures WHERE study_id = ? AND role = ? ORDER BY id", study.id, role
        )
        return [StudyPicture(id, role, bool(shows)) for id, shows in rows]

    def picture(self, id: int) -> bytes:
        """As PNG."""
        content: bytes | None = self._db.value("SELECT content FROM study_pictures WHERE id = ?", id)
        if content is None:
            raise NotFoundError(f"No study has a picture {id}.")
        return content

    def add_picture(
        self, study: Study, role: Role, shows: bool, content: bytes, photo_id: int | None, digest: str | None
    ) -> None:
        """A picture that the study has already stays as it is. One from a file is known by that file's `digest`."""
        with self._db.transaction():
            stored = self._db.value(
                """INSERT INTO study_pictures (study_id, role, shows, photo_id, digest, content)
                   VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET shows = shows RETURNING shows""",
                *(study.id, role, shows, photo_id, digest or hashlib.sha256(content).hexdigest(), content),
            )
            if stored != shows:
                raise InvalidInputError("One picture cannot have both the answer yes and the answer no.")

    def remove_catch_picture(self, study: Study, id: int) -> None:
        """Its answers go too, so that nobody is judged by a picture that proved to be unfair.

        Its trials stay, with no right answer, because files of answers may still name them.
        """
        if id not in (picture.id for picture in self.pictures(study, Role.CATCH)):
            raise NotFoundError(f'The study "{study.name}" has no catch picture {id}.')
        with self._db.transaction():
            self._db.execute("DELETE FROM answers WHERE trial_id IN (SELECT id FROM trials WHERE picture_id = ?)", id)
            self._db.execute("UPDATE trials SET shows = NULL WHERE picture_id = ?", id)
            self._db.execute("DELETE FROM study_pictures WHERE id = ?", id)

    def _select(self, where: str, *parameters: object) -> list[Study]:
        rows = self._db.execute(
            f"""SELECT id, key, name, concept_id, space, inverter, question, consent, trials_each, open, created_at
                FROM studies WHERE {where} ORDER BY id""",
            *parameters,
        )
        return [replace(Study(**row), space=Space(row["space"]), open=bool(row["open"])) for row in rows]
