"""Offering phrases to the vocabulary in a batch, where one bad phrase must not hold up the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from neil.knowledge_base import KnowledgeBase
from neil.ontology import Concept, InvalidInputError, Kind, Term, name_key

MAX_PHRASES = 5000
MAX_SYNONYMS = 50


@dataclass(frozen=True, slots=True)
class Phrase:
    """A name as it was offered, not yet checked."""

    name: str
    kind: Kind | None = None
    """Without one, a known name keeps its kind and a new name is an object."""
    synonyms: tuple[str, ...] = ()


class PhraseOutcome(StrEnum):
    ADDED = "added"
    KNOWN = "known"
    REFUSED = "refused"


@dataclass(frozen=True, slots=True)
class PushedPhrase:
    phrase: Phrase
    outcome: PhraseOutcome
    concept: Concept | None = None
    reason: str | None = None


def push_phrases(kb: KnowledgeBase, phrases: Sequence[Phrase], by: str = "") -> list[PushedPhrase]:
    """What became of each phrase, in order. The whole batch is one commit."""
    if len(phrases) > MAX_PHRASES:
        raise InvalidInputError(f"A batch holds at most {MAX_PHRASES:,} phrases, not {len(phrases):,}.")
    with kb.create().db.transaction():
        return [_push(kb, phrase, by) for phrase in phrases]


def _push(kb: KnowledgeBase, phrase: Phrase, by: str) -> PushedPhrase:
    try:
        term = _checked(phrase)
    except InvalidInputError as refusal:
        return PushedPhrase(phrase, PhraseOutcome.REFUSED, reason=str(refusal))

    named = kb.graph.concepts.named
    known = named(term.name, term.kind) if phrase.kind else named(term.name)
    if not known:
        return PushedPhrase(phrase, PhraseOutcome.ADDED, kb.add_concepts([term], by)[0])
    meant = next((concept for concept in known if concept.kind is term.kind), known[0])
    [concept] = kb.add_concepts([Term(meant.name, meant.kind, term.synonyms)], by)
    is_synonym = name_key(concept.name) != name_key(term.name)
    reason = f'"{term.name}" is a synonym of "{concept.name}".' if is_synonym else None
    return PushedPhrase(phrase, PhraseOutcome.KNOWN, concept, reason)


def _checked(phrase: Phrase) -> Term:
    if len(phrase.synonyms) > MAX_SYNONYMS:
        raise InvalidInputError(f"A phrase has at most {MAX_SYNONYMS} synonyms, not {len(phrase.synonyms)}.")
    term = Term(phrase.name, phrase.kind or Kind.OBJECT, phrase.synonyms)
    if not any(character.isalnum() for character in term.name):
        raise InvalidInputError(f'The name "{term.name}" has no letter or digit.')
    return term
