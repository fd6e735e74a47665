"""Offering phrases to the vocabulary in a batch, where one bad phrase must not hold up the rest."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from enum import StrEnum

from neil.graph import Graph
from neil.graph.store.tables.candidates import Candidates
from neil.ontology import Concept, InvalidInputError, Kind, Provenance, Source, Term, name_key
from neil.ontology.candidates import Belief, Candidate, Offer
from neil.ontology.concepts import MAX_SYNONYMS, tidy_name
from neil.storage import Storage

MAX_PHRASES = 5000


@dataclass(frozen=True, slots=True)
class Phrase:
    """A name as it was offered, not yet checked."""

    name: str
    kind: Kind | None = None
    """Without one, a known name keeps its kind and a new name is an object."""
    synonyms: tuple[str, ...] = ()
    belief: Belief | None = None
    """With one, even an empty one, the phrase is treated as a feed's: it is normalised, typed and made a candidate."""


class PhraseOutcome(StrEnum):
    ADDED = "added"
    KNOWN = "known"
    REFUSED = "refused"
    CANDIDATE = "candidate"


@dataclass(frozen=True, slots=True)
class PushedPhrase:
    phrase: Phrase
    outcome: PhraseOutcome
    concept: Concept | None = None
    reason: str | None = None
    candidate: Candidate | None = None


def push_phrases(storage: Storage, phrases: Sequence[Phrase], by: str) -> list[PushedPhrase]:
    if len(phrases) > MAX_PHRASES:
        raise InvalidInputError(f"A batch holds at most {MAX_PHRASES:,} phrases, not {len(phrases):,}.")
    graph = storage.create()
    with graph.db.transaction():
        named = {place: _push(graph, phrase, by) for place, phrase in enumerate(phrases) if phrase.belief is None}
        fed = iter(_push_candidates(graph, [phrase for phrase in phrases if phrase.belief], by))
        return [named.get(place) or next(fed) for place in range(len(phrases))]


def _push(graph: Graph, phrase: Phrase, by: str) -> PushedPhrase:
    try:
        return _add(graph, phrase, _checked(phrase), by)
    except InvalidInputError as refusal:
        return PushedPhrase(phrase, PhraseOutcome.REFUSED, reason=str(refusal))


def _add(graph: Graph, phrase: Phrase, term: Term, by: str) -> PushedPhrase:
    """Adding a retired concept is refused, by whichever of its names."""
    named, kinds = graph.concepts.named, [phrase.kind] if phrase.kind else []
    known = named(term.name, *kinds) or named(term.name, *kinds, retired=True)
    provenance = Provenance(Source.PERSON, by)
    if not known:
        return PushedPhrase(phrase, PhraseOutcome.ADDED, graph.concepts.add([term], provenance)[0])
    meant = next((concept for concept in known if concept.kind is term.kind), known[0])
    [concept] = graph.concepts.add([Term(meant.name, meant.kind, term.synonyms)], provenance)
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


def _push_candidates(graph: Graph, phrases: Sequence[Phrase], by: str) -> list[PushedPhrase]:
    if not phrases:
        return []
    from neil.vocabulary.feeding import receiving  # loads a dictionary

    offers = list(map(_offer, phrases))
    with receiving(graph, (offer for offer in offers if not isinstance(offer, str)), by):
        retired = {concept.id for concept in graph.concepts.retired()}
        return [_outcome(graph, phrase, offer, retired) for phrase, offer in zip(phrases, offers, strict=True)]


def _offer(phrase: Phrase) -> Offer | str:
    """The phrase as a feed would offer it, or the reason for refusing it."""
    from neil.seeds.nell.categories import category_key
    from neil.seeds.nell.phrases import choose, phrase_of

    assert phrase.belief
    category, entity, iteration, probability = astuple(phrase.belief)
    if phrase.synonyms:
        return "A candidate takes no synonyms, because they would change what a known concept looks for."
    if not 0 <= (probability or 0) <= 1 or (iteration or 0) < 0:
        return "Its iteration is negative, or its probability is not from 0 to 1."
    try:
        name, entity = tidy_name(phrase.name), tidy_name(entity) if entity else None
    except InvalidInputError as refusal:
        return str(refusal)
    if name.startswith("concept:"):
        name, entity = phrase_of(name), entity or name
    if not category and entity and entity.count(":") == 2:
        category = entity.split(":")[1]
    choice = choose(name, category := category_key(category or ""))
    if isinstance(choice, str):
        return choice
    return choice[0], phrase.kind or choice[1], category, entity, iteration, probability


def _outcome(graph: Graph, phrase: Phrase, offer: Offer | str, retired: set[int]) -> PushedPhrase:
    if isinstance(offer, str):
        return PushedPhrase(phrase, PhraseOutcome.REFUSED, reason=offer)
    candidates, (name, kind, *_) = Candidates(graph.db), offer
    id = candidates.concept_id(name, kind)
    if id is None:
        candidate = candidates.get(name, kind)
        return PushedPhrase(phrase, PhraseOutcome.CANDIDATE, reason=candidate.reason, candidate=candidate)
    concept = graph.concepts.by_ids([id])[id]
    if id in retired:
        return PushedPhrase(phrase, PhraseOutcome.REFUSED, reason=f'The {concept.kind} "{concept.name}" is retired.')
    return PushedPhrase(phrase, PhraseOutcome.KNOWN, concept)
