"""Writes the graph as Turtle, N-Triples or JSON-LD, one part of the mapping at a time."""

import gzip
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path

from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, parse, serialize

from neil.graph import Graph
from neil.graph.files import replacing
from neil.graph.rdf.mapping import Mapping
from neil.ontology import InvalidInputError
from neil.ontology.iris import shorten


def dump(graph: Graph, format: str, path: Path, *, instances: bool = True) -> None:
    """Write one state of the base, gzipped if the path ends in .gz. A failure leaves an existing file as it was."""
    if format not in _WRITERS:
        raise InvalidInputError(f'"{format}" is not an RDF format. Choose from {", ".join(_WRITERS)}.')
    with replacing(path) as temporary, temporary.open("wb") as file, graph.db.snapshot():
        pieces = _WRITERS[format](Mapping(graph, instances=instances))
        if path.suffix.lower() == ".gz":
            # The header would otherwise hold the temporary file's name.
            with gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=file, mtime=0) as compressed:
                compressed.writelines(pieces)
        else:
            file.writelines(pieces)


def _turtle(mapping: Mapping) -> Iterator[bytes]:
    yield mapping.header.encode()
    yield from map(str.encode, mapping.parts())


def _ntriples(mapping: Mapping) -> Iterator[bytes]:
    for part in mapping.parts():
        yield serialize(parse(mapping.header + part, RdfFormat.TURTLE), format=RdfFormat.N_TRIPLES) or b""


def _jsonld(mapping: Mapping) -> Iterator[bytes]:
    """Compacted, a node to a line. Oxigraph writes only the expanded form, and rdflib cannot stream."""
    short = lru_cache(maxsize=1024)(partial(shorten, prefixes=mapping.prefixes))
    yield f'{{"@context": {json.dumps(mapping.prefixes, indent=2)},\n"@graph": ['.encode()
    separator = "\n"
    for part in mapping.parts():
        for subject, triples in groupby(parse(mapping.header + part, RdfFormat.TURTLE), lambda triple: triple.subject):
            assert isinstance(subject, NamedNode)
            node = _json_node(short(subject.value), triples, short)
            yield (separator + json.dumps(node, ensure_ascii=False)).encode()
            separator = ",\n"
    yield b"\n]}\n"


def _json_node(id: str, triples: Iterable[Quad], short: Callable[[str], str]) -> dict[str, object]:
    values: dict[str, list[object]] = defaultdict(list)
    for triple in triples:
        key = short(triple.predicate.value)
        match triple.object:
            case NamedNode(iri) if key == "rdf:type":
                values["@type"].append(short(iri))
            case NamedNode(iri):
                values[key].append({"@id": short(iri)})
            case Literal(text) as literal:
                datatype = short(literal.datatype.value)
                values[key].append(text if datatype == "xsd:string" else {"@type": datatype, "@value": text})
    # With @type first, a reader can stream too.
    head: dict[str, object] = {"@type": values.pop("@type")} if "@type" in values else {}
    return head | {"@id": id} | {key: found[0] if len(found) == 1 else found for key, found in values.items()}


_WRITERS = {"turtle": _turtle, "ntriples": _ntriples, "jsonld": _jsonld}
