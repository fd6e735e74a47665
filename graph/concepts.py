"""The stored vocabulary, with each concept's priors, seed photos and subcategories."""

import difflib
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable

from neil.graph.columns import IN_IDS, id_list, read_box, read_provenance, write_box, write_provenance
from neil.graph.database import Database
from neil.ontology import (
    AmbiguousNameError,
    Concept,
    Kind,
    Prior,
    Provenance,
    Source,
    Subcategory,
    Term,
    UnknownNameError,
    name_key,
)


class Concepts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self, kind: Kind | None = None) -> list[Concept]:
        """In the order in which they were added."""
        return self._select("kind = coalesce(?, kind)", kind)

    def by_ids(self, ids: Iterable[int]) -> dict[int, Concept]:
        return {concept.id: concept for concept in self._select(f"id {IN_IDS}", id_list(ids))}

    def named(self, name: str, *kinds: Kind) -> list[Concept]:
        """The concepts of these kinds (of any, if none is given) with this name, or else this synonym."""
        for where in ("key = ?", "id IN (SELECT concept_id FROM synonyms WHERE key = ?)"):
            if found := [c for c in self._select(where, name_key(name)) if c.kind in (kinds or Kind)]:
                return found
        return []

    def find(self, name: str, *kinds: Kind) -> Concept:
        """The one concept that answers to a name, or a refusal that helps to find it."""
        match self.named(name, *kinds):
            case [concept]:
                return concept
            case []:
                raise UnknownNameError(name, " or ".join(kinds) or "concept", self.nearest(name, *kinds))
            case several:
                meanings = " and ".join(f'the {concept.kind} "{concept.name}"' for concept in several)
                raise AmbiguousNameError(f'"{name}" could mean {meanings}.')

    def nearest(self, name: str, *kinds: Kind) -> list[str]:
        """Known names spelt most like this one."""
        names = {
            name_key(spelling): concept.name
            for concept in self.all()
            if concept.kind in (kinds or Kind)
            for spelling in (*concept.synonyms, concept.name)
        }
        close = difflib.get_close_matches(name_key(name)[:200], names, n=4, cutoff=0.5)
        return list(dict.fromkeys(names[key] for key in close))

    def add(self, terms: Iterable[Term], provenance: Provenance) -> list[Concept]:
        """The concept of each term. One that is known already only gains the term's synonyms."""
        with self._db.transaction():
            ids = [self._add(term, provenance) for term in terms]
            concepts = self.by_ids(ids)
        return [concepts[id] for id in ids]

    def priors(self, concept_ids: Iterable[int]) -> list[Prior]:
        rows = self._db.execute(
            f"SELECT * FROM priors WHERE concept_id {IN_IDS} ORDER BY concept_id, space, source",
            id_list(concept_ids),
        )
        return [Prior(r["concept_id"], r["space"], read_provenance(r["provenance"]), r["vector"]) for r in rows]

    def set_priors(self, priors: Iterable[Prior]) -> None:
        """A prior replaces the concept's earlier one from the same source in the same space."""
        with self._db.transaction():
            self._db.execute_many(
                "REPLACE INTO priors VALUES (?, ?, ?, ?, ?)",
                (
                    (p.concept_id, p.space, p.provenance.source, write_provenance(p.provenance), p.vector)
                    for p in priors
                ),
            )

    def remove_priors(self, source: Source) -> None:
        with self._db.transaction():
            self._db.execute("DELETE FROM priors WHERE source = ?", source)

    def seeds(self) -> dict[int, list[int]]:
        """The ids of each seeded concept's seed photos."""
        seeds = defaultdict(list)
        for concept_id, photo_id in self._db.execute("SELECT concept_id, photo_id FROM seeds"):
            seeds[concept_id].append(photo_id)
        return dict(seeds)

    def add_seeds(self, concept_id: int, photo_ids: Iterable[int]) -> None:
        with self._db.transaction():
            self._db.execute_many("INSERT OR IGNORE INTO seeds VALUES (?, ?)", ((concept_id, id) for id in photo_ids))

    def subcategories(self, concept_ids: Iterable[int]) -> list[Subcategory]:
        rows = self._db.execute(f"SELECT * FROM subcategories WHERE concept_id {IN_IDS}", id_list(concept_ids))
        return [Subcategory(id, number, size, photo, read_box(box)) for id, number, size, photo, box in rows]

    def replace_subcategories(self, subcategories: Iterable[Subcategory]) -> None:
        with self._db.transaction():
            self._db.execute("DELETE FROM subcategories")
            self._db.execute_many(
                "INSERT INTO subcategories VALUES (?, ?, ?, ?, ?)",
                ((s.concept_id, s.number, s.size, s.icon_photo_id, write_box(s.icon_box)) for s in subcategories),
            )

    def _add(self, term: Term, provenance: Provenance) -> int:
        key = name_key(term.name)
        id: int | None = self._db.value("SELECT id FROM concepts WHERE key = ? AND kind = ?", key, term.kind)
        if id is None:
            id = self._db.value(
                "INSERT INTO concepts (kind, name, key, slug, provenance) VALUES (?, ?, ?, ?, ?) RETURNING id",
                *(term.kind, term.name, key, _slug(key), write_provenance(provenance)),
            )
        for synonym in term.synonyms:
            if name_key(synonym) == key:
                continue
            added = self._db.execute("INSERT OR IGNORE INTO synonyms VALUES (?, ?, ?)", id, synonym, name_key(synonym))
            if added.rowcount:  # the prior was made from the names, so it has to be made again
                self._db.execute("DELETE FROM priors WHERE concept_id = ? AND source = ?", id, Source.NAME)
        return id

    def _select(self, where: str, *parameters: object) -> list[Concept]:
        rows = self._db.execute(
            f"""SELECT id, kind, name, slug, provenance,
                       (SELECT json_group_array(name) FROM synonyms WHERE concept_id = concepts.id)
                FROM concepts WHERE {where} ORDER BY id""",
            *parameters,
        )
        return [
            Concept(id, Kind(kind), name, slug, tuple(json.loads(synonyms)), read_provenance(provenance))
            for id, kind, name, slug, provenance, synonyms in rows
        ]


def _slug(key: str) -> str:
    """The same in every base. A name that is more than plain words gets a hash, to keep it apart."""
    words = re.findall(r"[a-z0-9]+", key)
    if " ".join(words) == key:
        return "_".join(words)
    return "_".join(words) + "_-" + hashlib.sha256(key.encode()).hexdigest()[:12]
