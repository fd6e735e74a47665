"""Turns a noun phrase into a name and a kind, or gives the reason for refusing it."""

import re
from functools import cache

from simplemma.strategies import DefaultDictionaryFactory

from neil.ontology import Kind, name_key
from neil.ontology.plurals import singular
from neil.seeds.nell import categories
from neil.seeds.vocabulary import starter_vocabulary

MAX_WORDS = 3
MAX_LENGTH = 60

NO_WORD = "It holds no word."
NOT_WORDS = "It holds a number or a symbol."
NOT_A_NAME = f"It is a description, not a name of up to {MAX_WORDS} words."
PROPER_NAME = "It is the name of one person, company or place."

_MODIFIERS = frozenset(
    """a an the one two three four five six seven eight nine ten first second third fourth fifth sixth last next
    other another more most many much few several some various different additional extra own same such
    big bigger large larger largest huge small smaller tiny little spacious entire whole main
    new old older modern good better best great nice fine beautiful lovely wonderful comfortable cozy luxurious
    favorite important common typical standard regular simple basic special""".split()  # noqa: SIM905
)
"""Words of number, size or praise. Dropping them does not change what a phrase names."""
_JOINING_WORDS = frozenset("and or for with without in on at to from by how is are this that".split())  # noqa: SIM905
_COMPANY_ENDINGS = frozenset(("co", "company", "corp", "corporation", "gmbh", "inc", "llc", "ltd", "plc"))
_WORDS = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")
_ABSTRACT_ENDINGS = ("ism", "ness", "cracy", "logy", "omics", "ity", "ence", "hood", "sophy")
_LEMMAS = DefaultDictionaryFactory().get_dictionary("en")
"""Looked up directly, because the library's guesses at unknown words take ten times as long."""


def choose(phrase: str, category: str = "") -> tuple[str, Kind] | str:
    """The name and kind of a phrase in one of NELL's categories, or the reason for refusing it."""
    visible = categories.VISIBLE.get(category)
    if visible is None:
        return categories.REASONS.get(category, categories.OTHER)
    phrase = phrase.strip()
    if phrase[-3:-1] == "00" and phrase[-4:-3].isalpha():  # the number by which NELL tells namesakes apart
        phrase = phrase[:-3]
    words = _words(phrase)
    if not words:
        return NO_WORD
    if not ("".join(words).isalpha() or all(map(_WORDS.fullmatch, words))):
        return NOT_WORDS
    if words[-1] in _COMPANY_ENDINGS:
        return categories.ORGANISATION
    while len(words) > 1 and words[0] in _MODIFIERS:
        del words[0]
    if len(words) > MAX_WORDS or len(phrase) > MAX_LENGTH or not _JOINING_WORDS.isdisjoint(words):
        return NOT_A_NAME
    head, proper = _noun(words[-1])
    kinds, scene_heads = _starter_kinds()
    name = " ".join(words)
    if head != words[-1] and name not in kinds:  # "shorts" and "glasses" stay as they are
        name = " ".join([*words[:-1], head])
    if name in kinds:
        return name, visible.kind if visible.kind in kinds[name] else kinds[name][0]
    if len(head) < 2 or head in _MODIFIERS:
        return NOT_A_NAME
    if proper:
        return PROPER_NAME
    if head.endswith(_ABSTRACT_ENDINGS) and len(head) > 7:  # "prism" and "vanity" are too short to be derived
        return categories.ABSTRACTION
    if visible.kind:
        return name, visible.kind
    if len(words) > 1 and phrase.istitle() and _noun(words[0])[1]:
        return PROPER_NAME
    return name, Kind.SCENE if head in scene_heads else Kind.OBJECT


def phrase_of(entity: str) -> str:
    """The words of "concept:CATEGORY:words"."""
    return entity.rpartition(":")[2]


def normal_form(name: str) -> str:
    """The key that matches a known name with phrases: lower case, with the last word singular."""
    words = _words(name)
    return " ".join([*words[:-1], *(_noun(word)[0] for word in words[-1:])])


def _words(phrase: str) -> list[str]:
    spaced = phrase.replace("_", " ")
    return (spaced.lower() if spaced.isascii() else name_key(spaced)).rstrip(". ").split()


def _noun(word: str) -> tuple[str, bool]:
    """Its singular, and whether the dictionary knows it only with a capital."""
    stem, hyphen, word = word.rpartition("-")
    lemma = _LEMMAS.get(word) or _LEMMAS.get(word.capitalize())
    return stem + hyphen + singular(word, _LEMMAS), lemma is not None and lemma[0].isupper() and not stem


@cache
def _starter_kinds() -> tuple[dict[str, list[Kind]], set[str]]:
    """The starter as a dictionary: the kinds of its names, and the last words that only its scenes have."""
    kinds: dict[str, list[Kind]] = {}
    heads: dict[Kind, set[str]] = {kind: set() for kind in Kind}
    for term in starter_vocabulary():
        for name in map(name_key, (term.name, *term.synonyms)):
            kinds.setdefault(name, []).append(term.kind)
            heads[term.kind].add(name.split()[-1])
    return kinds, heads[Kind.SCENE] - heads[Kind.OBJECT]
