"""The stored vocabulary, with each concept's priors, seed photos and subcategories."""

import difflib
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

from neil.graph.store.columns import IN_IDS, id_list, read_box, read_provenance, write_box, write_provenance
from neil.graph.store.database import Database
from neil.graph.store.retirement import clear_retired
from neil.ontology import (
    AmbiguousNameError,
    Concept,
    InvalidInputError,
    Kind,
    Prior,
    Provenance,
    Source,
    Subcategory,
    Term,
    UnknownNameError,
    name_key,
)

IN_USE = "retired IS NULL"
_BY_NAME = (
    "key = ?",
    "id IN (SELECT concept_id FROM synonyms WHERE key = ?)",
    "id IN (SELECT concept_id FROM former_names WHERE key = ?)",
)


class Concepts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self, kind: Kind | None = None, *, retired: bool = False) -> list[Concept]:
        """In the order in which they were added. Those that are retired or merged come only with `retired`."""
        return self._select(f"kind = coalesce(?, kind) AND (? OR {IN_USE})", kind, retired)

    def is_empty(self) -> bool:
        """Retired concepts count too."""
        return not self._db.value("SELECT EXISTS (SELECT * FROM concepts)")

    def kind_in_use(self, id: int) -> Kind | None:
        """None if the concept is unknown or retired."""
        kind = self._db.value(f"SELECT kind FROM concepts WHERE id = ? AND {IN_USE}", id)
        return Kind(kind) if kind else None

    def retired(self) -> list[Concept]:
        """Merged ones too."""
        return self._select(f"NOT {IN_USE}")

    def by_ids(self, ids: Iterable[int]) -> dict[int, Concept]:
        """Retired ones too."""
        return {concept.id: concept for concept in self._select(f"id {IN_IDS}", id_list(ids))}

    def named(self, name: str, *kinds: Kind, retired: bool = False) -> list[Concept]:
        """The concepts of these kinds (of any, if none is given) with this name, or else synonym or former name.

        With `retired`, it looks among the retired and merged ones instead.
        """
        key = name_key(name)
        for where in _BY_NAME:
            matches = self._select(f"{where} AND ({IN_USE}) != ?", key, retired)
            if found := [concept for concept in matches if concept.kind in (kinds or Kind)]:
                return found
        return []

    def past_names(self) -> list[Term]:
        """The names that renaming, merging and retiring have left behind."""
        rows = self._db.execute(
            f"SELECT key, kind FROM former_names UNION SELECT key, kind FROM concepts WHERE NOT {IN_USE}"
        )
        return [Term(key, Kind(kind)) for key, kind in rows]

    def successor(self, key: str, kind: Kind) -> int | None:
        """The concept that once had this name, or into which the concept of this name was merged."""
        id: int | None = self._db.value("SELECT concept_id FROM former_names WHERE key = ? AND kind = ?", key, kind)
        return id

    def find(self, name: str, *kinds: Kind, retired: bool = False) -> Concept:
        """The one concept that answers to a name, or a refusal that helps to find it."""
        match self.named(name, *kinds, retired=retired):
            case [concept]:
                return concept
            case [] if retired:
                raise UnknownNameError(name, f"retired {' or '.join(kinds) or 'concept'}", [])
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
        """The concept of each term. One that is known already only gains the term's synonyms.

        Files are read again and again, so they undo no edit: an old name means its successor, and a retired concept
        stays retired. A person or an import that names a retired concept is refused.
        """
        with self._db.transaction():
            ids = [self._add(term, provenance) for term in terms]
            concepts = self.by_ids(ids)
        return [concepts[id] for id in ids]

    def add_synonyms(self, id: int, synonyms: Iterable[str]) -> None:
        for synonym in synonyms:
            key = name_key(synonym)
            if self._db.execute(
                "INSERT OR IGNORE INTO synonyms SELECT id, ?2, ?3 FROM concepts WHERE id = ?1 AND key != ?3",
                *(id, synonym, key),
            ).rowcount:
                self.forget_name_prior(id)
                self.claim_phrase(id, key)

    def forget_name_prior(self, id: int) -> None:
        """It was made from the names, so it has to be made again when they change."""
        self._db.execute("DELETE FROM priors WHERE concept_id = ? AND source = ?", id, Source.NAME)

    def claim_phrase(self, id: int, key: str) -> None:
        """Link the candidates of this name to the concept. Feeds confuse objects with scenes, so either takes both."""
        self._db.execute(
            """UPDATE phrases SET concept_id = ?1 WHERE name = ?2 AND concept_id IS NULL
               AND (kind = ?3) = (SELECT kind = ?3 FROM concepts WHERE id = ?1)""",
            *(id, key, Kind.ATTRIBUTE),
        )

    def take_name(self, id: int, key: str, kind: Kind) -> None:
        """The concept is now called so. The name, and NELL's beliefs about it, mean no other of its kind."""
        self._db.execute("DELETE FROM former_names WHERE key = ? AND kind = ?", key, kind)
        self._db.execute("UPDATE phrases SET concept_id = ? WHERE name = ? AND kind = ?", id, key, kind)
        self.claim_phrase(id, key)

    def establish(self, id: int, provenance: Provenance) -> None:
        """Replace NELL's provenance when another source names it. Until then the concept yields in scoring."""
        if provenance.source is not Source.NELL:
            self._db.execute(
                "UPDATE concepts SET provenance = ? WHERE id = ? AND json_extract(provenance, '$[0]') = ?",
                *(write_provenance(provenance), id, Source.NELL),
            )

    def clear_retired(self) -> None:
        """Ends each transaction that writes labels or facts, whose concepts may have been retired meanwhile."""
        clear_retired(self._db)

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
                    if not self._renamed_since(p)
                ),
            )

    def remove_priors(self, source: Source) -> None:
        with self._db.transaction():
            self._db.execute("DELETE FROM priors WHERE source = ?", source)

    def seeds(self) -> dict[int, list[int]]:
        """The ids of each seeded concept's seed photos."""
        seeds = defaultdict(list)
        for concept_id, photo_id in self._db.execute(
            f"SELECT concept_id, photo_id FROM seeds WHERE concept_id IN (SELECT id FROM concepts WHERE {IN_USE})"
        ):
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
        namesake: int | None = self._db.value("SELECT id FROM concepts WHERE key = ? AND kind = ?", key, term.kind)
        # A person may give a name that renaming has freed to something else.
        successor = self.successor(key, term.kind) if namesake or provenance.source is not Source.PERSON else None
        id = successor or namesake or self._insert(term, provenance)
        if provenance.source in (Source.PERSON, Source.IMPORT):
            for retired in self._select(f"id = ? AND NOT {IN_USE}", id):
                raise InvalidInputError(
                    f'The {retired.kind} "{retired.name}" is retired. `neil vocab restore` brings it back.'
                )
        self.establish(id, provenance)
        self.add_synonyms(id, term.synonyms)
        return id

    def _insert(self, term: Term, provenance: Provenance) -> int:
        key = name_key(term.name)
        wanted = term.slug if term.slug and re.fullmatch(r"[a-z0-9_-]{1,400}", term.slug) else _slug(key)
        slug = next(
            slug
            for slug in (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
            if not self._db.value("SELECT id FROM concepts WHERE slug = ? AND kind = ?", slug, term.kind)
        )
        id: int = self._db.value(
            "INSERT INTO concepts (kind, name, key, slug, provenance) VALUES (?, ?, ?, ?, ?) RETURNING id",
            *(term.kind, term.name, key, slug, write_provenance(provenance)),
        )
        self.take_name(id, key, term.kind)
        return id

    def _renamed_since(self, prior: Prior) -> bool:
        """Whether a learner made this prior from a name that the concept lost while it was being read."""
        return prior.provenance.source is Source.NAME and bool(
            self._db.value(
                "SELECT count(*) FROM former_names WHERE key = ? AND concept_id = ?",
                *(name_key(prior.provenance.detail), prior.concept_id),
            )
        )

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
