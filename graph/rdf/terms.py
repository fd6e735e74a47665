"""The terms that the ontology and the shapes mention. An import reads those and no others."""

import difflib
from functools import cache
from importlib.resources import files

from pyoxigraph import NamedNode, RdfFormat, parse

from neil.graph.rdf.nodes import FaultError
from neil.ontology.iris import shorten


def check_term(term: str, position: int) -> None:
    """Refuse a misspelt term of our own, whose triple would otherwise be dropped."""
    if term not in _known() and term.startswith("neil:"):
        nearest = difflib.get_close_matches(term[:100], sorted(_known()), n=1, cutoff=0.75)
        hint = f" The nearest is {nearest[0]}." if nearest else ""
        raise FaultError(position, f"The ontology has no term {term[:100]}.{hint}")


def is_foreign(predicate: str) -> bool:
    return predicate not in _known()


@cache
def _known() -> frozenset[str]:
    ontology, shapes = (
        list(parse(files("neil.ontology").joinpath(name).read_bytes(), RdfFormat.TURTLE))
        for name in ("ontology.ttl", "shapes.ttl")
    )
    terms = [*(triple.subject for triple in ontology), *(triple.object for triple in shapes)]
    return frozenset(shorten(term.value) for term in terms if isinstance(term, NamedNode)) | {"rdfs:comment"}
