"""The English that questions are put in: which forms there are, and which concepts their words name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from neil.graph.store.tables.concepts import Concepts
from neil.ontology import Concept, InvalidInputError, Kind, NeilError, Relation, UnknownNameError, name_key
from neil.ontology.plurals import possible_singulars

MAX_QUESTION_LENGTH = 500

EXAMPLES = (
    "what is found in a raceway",
    "where is a car found",
    "what are the parts of a car",
    "what is a wheel part of",
    "what kinds of car are there",
    "what is a puppy",
    "what looks like a van",
    "what is yellow",
    "what is the ocean like",
    "what colour is a banana",
    "is a wheel part of a car",
    "how is a wheel connected to a raceway",
    "car",
)


class Topic(Enum):
    """What a question can be about, besides one relation."""

    COLOUR = auto()
    DEFINITION = auto()
    CONNECTION = auto()
    EVERYTHING = auto()


@dataclass(frozen=True, slots=True)
class Reading:
    """A question as it was understood. An end lists each concept of its name, and is empty if it is asked for."""

    topic: Relation | Topic
    subjects: Sequence[Concept] = ()
    objects: Sequence[Concept] = ()


# A form is a row of words. `a|b` is either word, `a?` may be left out, and SUBJECT and OBJECT are names.
# The first form whose names are all known wins, so the loosest come last.
_IS = "is|are"
_WHAT = "what|which things|objects?"
_IN = "in|at|on|inside"
_KINDS = "kind|kinds|type|types|sort|sorts"
_ATTRIBUTES = "attributes|properties"
_CONNECTED = "connected|related|linked"
_FORMS: tuple[tuple[Relation | Topic, str], ...] = (
    (Relation.FOUND_IN, f"{_WHAT} {_IS} usually|often? found|seen|there? {_IN} OBJECT"),
    (Relation.FOUND_IN, f"{_WHAT} can|do be|i|you|we found|seen|find|see {_IN} OBJECT"),
    (Relation.FOUND_IN, f"where {_IS} SUBJECT usually|often? found|seen?"),
    (Relation.FOUND_IN, "where can SUBJECT be found|seen"),
    (Relation.FOUND_IN, "where can|do i|you|we find|see SUBJECT"),
    (Relation.FOUND_IN, f"in? what|which scene|scenes|place|places? {_IS} SUBJECT found|seen {_IN}?"),
    (Relation.FOUND_IN, f"{_IS} SUBJECT found|seen? {_IN} OBJECT"),
    (Relation.FOUND_IN, f"{_IS} there SUBJECT {_IN} OBJECT"),
    (Relation.PART_OF, f"{_WHAT} {_IS} a|the? part|parts of OBJECT"),
    (Relation.PART_OF, "the? parts of OBJECT"),
    (Relation.PART_OF, "what|which parts does|do OBJECT have"),
    (Relation.PART_OF, f"{_WHAT} {_IS} SUBJECT a? part|parts of"),
    (Relation.PART_OF, f"{_IS} SUBJECT a? part|parts of OBJECT"),
    (Relation.KIND_OF, f"{_WHAT} {_IS} a|the? {_KINDS} of OBJECT"),
    (Relation.KIND_OF, f"what|which|the? {_KINDS} of OBJECT are|is? there|exist?"),
    (Relation.KIND_OF, f"{_WHAT} {_IS} SUBJECT a? {_KINDS} of"),
    (Relation.KIND_OF, f"what {_KINDS} of thing|things|object {_IS} SUBJECT"),
    (Relation.KIND_OF, f"{_IS} SUBJECT a? {_KINDS} of OBJECT"),
    (Relation.SIMILAR_TO, f"{_WHAT} looks|look|is|are similar to OBJECT"),
    (Relation.SIMILAR_TO, f"{_WHAT} looks|look|is|are like OBJECT"),
    (Relation.SIMILAR_TO, f"{_WHAT} resembles|resemble OBJECT"),
    (Relation.SIMILAR_TO, "what is|are|does|do SUBJECT look? similar to"),
    (Relation.SIMILAR_TO, "is|are|does|do SUBJECT look? similar to OBJECT"),
    (Relation.SIMILAR_TO, "is|are|does|do SUBJECT look? like OBJECT"),
    (Topic.COLOUR, f"what|which colour|color|colours|colors {_IS} SUBJECT"),
    (Topic.COLOUR, f"what {_IS} the colour|color|colours|colors of SUBJECT"),
    (Relation.HAS_ATTRIBUTE, f"what {_IS} SUBJECT like"),
    (Relation.HAS_ATTRIBUTE, f"what? are? the? {_ATTRIBUTES} of SUBJECT"),
    (Relation.HAS_ATTRIBUTE, f"what|which {_ATTRIBUTES} does|do SUBJECT have"),
    (Relation.HAS_ATTRIBUTE, f"{_WHAT} has|have the? attribute OBJECT"),
    (Topic.CONNECTION, f"how? {_IS} SUBJECT {_CONNECTED} to|with OBJECT"),
    (Topic.CONNECTION, f"how? {_IS} SUBJECT and OBJECT {_CONNECTED}"),
    (Topic.CONNECTION, "what connects|links SUBJECT and|to|with OBJECT"),
    (Topic.EVERYTHING, "what do|is you? know|known about SUBJECT"),
    (Topic.EVERYTHING, "tell me about SUBJECT"),
    (Topic.EVERYTHING, "describe SUBJECT"),
    (Topic.EVERYTHING, "what does|do SUBJECT look like"),
    (Relation.PART_OF, f"{_WHAT} has|have SUBJECT"),
    (Relation.PART_OF, "what does|do OBJECT have"),
    (Relation.PART_OF, "does|do OBJECT have SUBJECT"),
    (Relation.HAS_ATTRIBUTE, f"{_WHAT} is|are|is/has|has|have|looks|look OBJECT"),
    (Topic.DEFINITION, f"what {_IS} SUBJECT"),
    (Relation.HAS_ATTRIBUTE, "is|are|does|do SUBJECT have|look? OBJECT"),
    (Relation.KIND_OF, f"{_IS} SUBJECT OBJECT"),
    (Topic.EVERYTHING, "SUBJECT"),
)
_ARTICLES = {"a", "an", "the", "some", "any"}
_QUESTION_WORDS = {"what", "which", "where", "who", "when", "why", "how", "is", "are", "do", "does", "can"}
_CONTRACTIONS = {"what's": "what is", "what’s": "what is", "where's": "where is", "where’s": "where is"}


def read_question(question: str, concepts: Concepts) -> Reading:
    """What the question asks, or a refusal that offers the nearest names or the forms that are understood."""
    if len(question) > MAX_QUESTION_LENGTH:
        raise InvalidInputError(f"A question can have at most {MAX_QUESTION_LENGTH} characters.")
    first, _, rest = name_key(question).partition(" ")
    text = f"{_CONTRACTIONS.get(first, first)} {rest}"
    misses: list[tuple[int, str, Sequence[Kind]]] = []
    for ending in ("?!. ", "?! ", " "):  # the last mark may belong to a name
        words = text.rstrip(ending).split()
        for topic, form in _FORMS:
            for phrases in _matches(form.split(), words):
                found = {end: _named(phrase, _kinds(topic, end), concepts) for end, phrase in phrases.items()}
                unknown = [end for end in found if not found[end]]
                if not unknown:
                    return Reading(topic, found.get("SUBJECT", ()), found.get("OBJECT", ()))
                if form != "SUBJECT" or (len(words) <= 3 and words[0] not in _QUESTION_WORDS):
                    misses.append((len(found) - len(unknown), phrases[unknown[0]], _kinds(topic, unknown[0])))
    if not misses:
        raise InvalidInputError("\n  ".join(["That question is not understood. These forms are:", *EXAMPLES]))
    # The name at fault is in the first reading that knows most names. Other readings may allow it other kinds.
    most, phrase, _ = max(misses, key=lambda miss: miss[0])
    kinds = [kind for kind in Kind if any(miss[:2] == (most, phrase) and kind in miss[2] for miss in misses)]
    raise _refusal(phrase, kinds, concepts)


def _matches(form: Sequence[str], words: Sequence[str]) -> Iterator[dict[str, str]]:
    """Every way to read the words as this form, because a name may itself hold "of" or "in"."""
    if not form:
        if not words:
            yield {}
    elif form[0] in ("SUBJECT", "OBJECT"):
        for length in range(1, len(words) + 1):
            for others in _matches(form[1:], words[length:]):
                yield {form[0]: " ".join(words[:length]), **others}
    else:
        if words and words[0] in form[0].removesuffix("?").split("|"):
            yield from _matches(form[1:], words[1:])
        if form[0].endswith("?"):
            yield from _matches(form[1:], words)


def _kinds(topic: Relation | Topic, end: str) -> Sequence[Kind]:
    if isinstance(topic, Relation):
        return topic.subject_kinds if end == "SUBJECT" else (topic.object_kind,)
    return Relation.HAS_ATTRIBUTE.subject_kinds if topic in (Topic.COLOUR, Topic.DEFINITION) else tuple(Kind)


def _named(phrase: str, kinds: Sequence[Kind], concepts: Concepts) -> list[Concept]:
    """The concepts that the phrase names as it stands, or else without its article and in the singular."""
    if found := concepts.named(phrase, *kinds):
        return found
    if _has_article(phrase):  # "an orange" is not the colour
        kinds = [kind for kind in kinds if kind is not Kind.ATTRIBUTE]
    bare = _bare(phrase)
    for spelling in (bare, *possible_singulars(bare)) if kinds else ():
        if found := concepts.named(spelling, *kinds):
            return found
    return []


def _has_article(phrase: str) -> bool:
    first, _, rest = phrase.partition(" ")
    return first in _ARTICLES and bool(rest)


def _bare(phrase: str) -> str:
    return (phrase.partition(" ")[2] if _has_article(phrase) else phrase).strip("\"'“”‘’")


def _refusal(phrase: str, kinds: Sequence[Kind], concepts: Concepts) -> NeilError:
    name, wanted = _bare(phrase), " or ".join(kinds) if len(kinds) < len(Kind) else "concept"
    if others := _named(name, tuple(Kind), concepts):
        known = f'"{others[0].name}" is known as {"a" if others[0].kind is Kind.SCENE else "an"} {others[0].kind}'
        return InvalidInputError(f'No {wanted} is called "{name}": {known}. Ask "{others[0].name}" for its facts.')
    return UnknownNameError(name, wanted, concepts.nearest(name, *kinds))
