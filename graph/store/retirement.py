"""Keeps retired concepts out of the labels and facts, and sets people's verdicts on them aside."""

from collections.abc import Iterable

from neil.graph.store.columns import IN_IDS, id_list
from neil.graph.store.database import Database

INSTANCE_COLUMNS = "photo_id, box, score, iteration, last_iteration, verdict, verdict_provenance"
"""What `shelved_instances` keeps of an instance, besides its id and its concept."""


def clear_retired(db: Database) -> None:
    with db.transaction():
        retired = [id for (id,) in db.execute("SELECT id FROM concepts WHERE retired IS NOT NULL")]
        if not retired:
            return
        ids, touching = id_list(retired), f"(subject_id {IN_IDS} OR object_id {IN_IDS})"
        db.execute(
            f"""REPLACE INTO shelved_instances (id, concept_id, {INSTANCE_COLUMNS})
                SELECT id, concept_id, {INSTANCE_COLUMNS} FROM instances
                WHERE concept_id {IN_IDS} AND verdict IS NOT NULL""",
            ids,
        )
        db.execute(
            f"""REPLACE INTO shelved_facts SELECT subject_id, relation, object_id, verdict, verdict_provenance
                FROM facts WHERE {touching} AND verdict IS NOT NULL""",
            *(ids, ids),
        )
        db.execute(f"DELETE FROM instances WHERE concept_id {IN_IDS}", ids)
        db.execute(f"DELETE FROM subcategories WHERE concept_id {IN_IDS}", ids)
        db.execute(f"DELETE FROM quality WHERE concept_id {IN_IDS}", ids)
        db.execute(f"DELETE FROM facts WHERE {touching}", ids, ids)
        repoint_terms(db, retired, None)


def repoint_terms(db: Database, concept_ids: Iterable[int], successor: int | None) -> None:
    """Score terms that name these concepts name another, or none. Their values stay, so scores still add up."""
    names_one, ids = f"json_extract(term.value, '$[2]') {IN_IDS}", id_list(concept_ids)
    db.execute(
        f"""UPDATE instances SET terms = (
                SELECT json_group_array(json(iif({names_one}, json_replace(term.value, '$[2]', ?), term.value)))
                FROM json_each(terms) AS term
            ) WHERE terms GLOB '*[0-9]]*' AND EXISTS (SELECT * FROM json_each(terms) AS term WHERE {names_one})""",
        *(ids, successor, ids),
    )
