"""NELL's feed, candidates, and edits to concepts."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from neil.graph.editing.concept_edits import ConceptEdits
from neil.graph.store.paging import Listing
from neil.graph.store.tables.candidates import Candidates
from neil.learner.staleness import candidates_due_before
from neil.ontology import Concept, Kind, Provenance, Source, name_key
from neil.ontology.candidates import Candidate, FeedReport, Hint
from neil.ontology.progress import Progress, silent
from neil.storage import Storage, StrPath
from neil.vocabulary.hints import hints_of
from neil.vocabulary.pushing import Phrase, PushedPhrase, push_phrases


class Vocabulary:
    """`kind` is needed only where concepts of several kinds share a name. `by` names the author of an edit."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    # Feeds and candidates

    def feed(self, source: StrPath, progress: Progress = silent, *, if_changed: bool = False) -> FeedReport:
        """Take the phrases of a NELL dump or a plain list: a file, an http(s) URL, or "-" for standard input.

        All or nothing. With `if_changed`, a source that is as it was when last fed is not read.
        """
        from neil.vocabulary.feeding import feed

        return feed(self._storage, os.fspath(source), progress, if_changed)

    def push(self, phrases: Sequence[Phrase], by: str = "") -> list[PushedPhrase]:
        """Offer a batch of phrases in one commit. Gives the outcome of each, in order."""
        return push_phrases(self._storage, phrases, by)

    def candidates(self, kind: Kind | str | None = None) -> list[Candidate]:
        """The best supported first."""
        return Candidates(self._storage.graph.db).all(Kind(kind) if kind else None)

    def listing(self, kind: Kind | None = None, containing: str = "") -> Listing[Candidate]:
        """The candidates, a page at a time."""
        return Candidates(self._storage.graph.db).listing(kind, containing)

    def hints(self, name: str | None = None) -> list[Hint]:
        """The kind-of relations that NELL's categories suggest for an object, or for every object."""
        graph = self._storage.graph
        with graph.db.snapshot():
            if name is None:
                return hints_of(graph, graph.concepts.all())
            return hints_of(graph, graph.concepts.named(name) or [graph.concepts.find(name)])

    def awaits_look(self) -> bool:
        """Whether `promote` has work: there are new candidates, or enough new photos for the old ones."""
        graph = self._storage.graph
        return Candidates(graph.db).any_due(candidates_due_before(graph))

    def promote(self, progress: Progress = silent) -> list[Concept]:
        """Make concepts of the candidates that stored photos support. The caller holds the learner's lock."""
        if not self.awaits_look():
            return []
        from neil.learner.candidates import promote
        from neil.vocabulary.feeding import match_known_names

        match_known_names(self._storage.graph)
        return promote(self._storage.graph, progress)

    # Edits. Each gives the concept as it is afterwards.

    def rename(self, name: str, to: str, kind: Kind | str | None = None) -> Concept:
        """Its id, IRI, labels and verdicts stay."""
        with self._editing() as edits:
            edits.rename(concept := self._find(name, kind), to)
            return self._fresh(concept)

    def add_synonyms(self, name: str, synonyms: Sequence[str], kind: Kind | str | None = None) -> Concept:
        with self._editing() as edits:
            edits.add_synonyms(concept := self._find(name, kind), _several(synonyms))
            return self._fresh(concept)

    def remove_synonyms(self, name: str, synonyms: Sequence[str], kind: Kind | str | None = None) -> Concept:
        with self._editing() as edits:
            edits.remove_synonyms(concept := self._find(name, kind), _several(synonyms))
            return self._fresh(concept)

    def merge(self, name: str, into: str, kind: Kind | str | None = None, by: str = "") -> Concept:
        """`into` gains the other's names, labels, verdicts, seeds and studies."""
        with self._editing() as edits:
            concept = self._find(name, kind)
            kept = self._find(into, concept.kind if self._storage.graph.concepts.named(into, concept.kind) else None)
            edits.merge(concept, kept, Provenance(Source.PERSON, by))
            return self._fresh(kept)

    def retire(self, name: str, kind: Kind | str | None = None, by: str = "") -> Concept:
        """Stop looking for a concept. Its labels and facts go, and people's verdicts are kept for `restore`."""
        with self._editing() as edits:
            edits.retire(concept := self._find(name, kind), Provenance(Source.PERSON, by))
            return concept

    def restore(self, name: str, kind: Kind | str | None = None) -> Concept:
        with self._editing() as edits:
            edits.restore(concept := self._find(name, kind, retired=True))
            return concept

    def retired(self, kind: Kind | str | None = None, *, merged: bool = True) -> list[Concept]:
        """With `merged`, those that were merged into others too."""
        concepts = self._storage.graph.concepts
        of_kind = [concept for concept in concepts.retired() if not kind or concept.kind is Kind(kind)]
        return [
            concept for concept in of_kind if merged or not concepts.successor(name_key(concept.name), concept.kind)
        ]

    @contextmanager
    def _editing(self) -> Iterator[ConceptEdits]:
        """Names are looked up inside the transaction, where no other edit can change their meaning."""
        with self._storage.graph.db.transaction():
            yield ConceptEdits(self._storage.graph)

    def _find(self, name: str, kind: Kind | str | None, *, retired: bool = False) -> Concept:
        return self._storage.graph.concepts.find(name, *([Kind(kind)] if kind else []), retired=retired)

    def _fresh(self, concept: Concept) -> Concept:
        return self._storage.graph.concepts.by_ids([concept.id])[concept.id]


def _several(names: Sequence[str]) -> Sequence[str]:
    """One string is one name, and not a name for each letter."""
    return [names] if isinstance(names, str) else names
