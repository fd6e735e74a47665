"""What a base IRI may be."""

from pyoxigraph import NamedNode

from neil.ontology import InvalidInputError
from neil.ontology.iris import Iris


def checked_base(iri: str) -> str:
    """The IRI, ending in a separator, or a refusal if names cannot be made under it."""
    base = iri if iri.endswith(("/", ":")) else iri + "/"
    if "#" in base or "?" in base:
        raise InvalidInputError(f"A base IRI cannot hold # or ?, because boxes are fragments of photos: {iri}")
    if base.lower().startswith("file:"):
        raise InvalidInputError("A base IRI cannot be a file: IRI, because dumps would publish the path.")
    if base.partition(":")[0] in Iris().prefixes:
        raise InvalidInputError(f"A base IRI cannot start like one of the prefixes that dumps use: {iri}")
    try:
        NamedNode(base + "object/car")
    except ValueError as error:
        raise InvalidInputError(f'"{iri}" is not an absolute IRI, such as https://example.org/neil/: {error}') from None
    return base
