"""English plurals, for matching the words of questions and feeds with the names of concepts."""

from collections.abc import Iterator, Mapping

_ENDINGS = (
    *(("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("i", "us"), ("ae", "a"), ("men", "man")),
    *(("people", "person"), ("children", "child"), ("brethren", "brother"), ("feet", "foot"), ("teeth", "tooth")),
    *(("geese", "goose"), ("mice", "mouse"), ("lice", "louse"), ("dice", "die"), ("oxen", "ox")),
)
_PLURAL = tuple(plural for plural, _ in _ENDINGS)
_SURELY_PLURAL = tuple(f"{consonant}s" for consonant in "bdgklmnprt")


def possible_singulars(phrase: str) -> Iterator[str]:
    """Guesses, for a caller that knows the right one. The plural is the last word, or stands before "of"."""
    head, of, tail = phrase.partition(" of ")
    for start, end in dict.fromkeys([(phrase, ""), (head, of + tail)]):
        for plural, ending in _ENDINGS:
            if start.endswith(plural):
                yield start.removesuffix(plural) + ending + end


def singular(word: str, lemmas: Mapping[str, str]) -> str:
    """The singular of a noun in lower case, by a dictionary from words to their lemmas."""
    if not word.endswith(_PLURAL):
        return word
    lemma = lemmas.get(word) or lemmas.get(word.capitalize())
    if lemma is None:  # mostly a compound, such as "countertops"
        return word[:-1] if word.endswith(_SURELY_PLURAL) else word
    # The dictionary does not tell nouns from verbs: it would make "leave" of "leaves".
    if word.endswith(("lves", "eaves")) and word[:-3] + "f" in lemmas:
        return word[:-3] + "f"
    return lemma.lower()
