"""Digests of the rows that learning reads and does not write."""

import hashlib

from neil.graph.store.database import Database
from neil.graph.store.teaching.completeness import IN_FORCE

_INPUTS = {
    "photos": "SELECT count(*), total(id) FROM photos WHERE slot IS NOT NULL",  # ids are never reused
    "concepts": "SELECT id, name, provenance FROM concepts WHERE retired IS NULL ORDER BY id",
    "synonyms": "SELECT concept_id, key FROM synonyms ORDER BY concept_id, key",
    "seeds": "SELECT concept_id, photo_id FROM seeds ORDER BY concept_id, photo_id",
    "web seeds": "SELECT concept_id, photo_id FROM web_seeds ORDER BY concept_id, photo_id",
    "verdicts": """SELECT photo_id, concept_id, box, verdict FROM instances WHERE verdict IS NOT NULL
                   ORDER BY photo_id, id""",
    "completeness": f"SELECT photo_id, concept_id FROM completeness WHERE {IN_FORCE} ORDER BY photo_id, concept_id",
    "facts": "SELECT subject_id, relation, object_id, verdict FROM facts WHERE verdict IS NOT NULL ORDER BY id",
    "imaginary priors": "SELECT id, concept_id, angle, vector FROM imaginary_priors ORDER BY id",
    "undone edits": "SELECT seq FROM sqlite_sequence WHERE name = 'relabelling'",
}


def input_digests(db: Database) -> dict[str, str]:
    """Unlike the revision, they do not change with the learner's own writes or with a study's answers."""
    with db.snapshot():
        return {
            name: hashlib.sha256(ascii([tuple(row) for row in db.execute(query)]).encode()).hexdigest()
            for name, query in _INPUTS.items()
        }
