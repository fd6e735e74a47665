"""An RDF file, parsed once and held by subject in a temporary database, so that memory stays flat."""

import gzip
import json
import sqlite3
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from itertools import groupby, islice
from pathlib import Path
from typing import IO, Any, cast

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, parse

from neil.graph.rdf.nesting import check_json, check_turtle
from neil.graph.rdf.nodes import FaultError, Node, Value
from neil.graph.rdf.terms import check_term, is_foreign
from neil.ontology import InvalidInputError
from neil.ontology.iris import ONTOLOGY, VOCABULARIES, shorten

# Only JSON-LD in streaming order, as our dumps are, can be parsed without holding all of it.
_JSON_LD = (RdfFormat.STREAMING_JSON_LD, RdfFormat.JSON_LD)
FORMATS = {".ttl": (RdfFormat.TURTLE,), ".nt": (RdfFormat.N_TRIPLES,), ".jsonld": _JSON_LD, ".json": _JSON_LD}
"""By suffix. A file with any other is read as Turtle, of which N-Triples is a subset."""

BULK_CLASSES = (
    *("neil:Photo", "neil:Instance", "neil:RejectedInstance"),
    *("neil:Evidence", "neil:Verdict", "neil:Subcategory", "neil:Completeness"),
)
"""A dump can hold millions of these. `Node` checks them as they are read, because pySHACL would take hours."""
OTHERS = ""
"""The group of every other node that uses the ontology."""
MAX_TRIPLES_A_SUBJECT = 100_000

_STANDARD = tuple(VOCABULARIES.values())
_short = lru_cache(maxsize=4096)(shorten)


class Document:
    def __init__(self, path: Path, base_iri: str, db: sqlite3.Connection) -> None:
        self.path = path
        self.ignored = 0
        """How many triples have a property of some other vocabulary."""
        self._base_iri = base_iri
        self._db = db
        self._format = RdfFormat.TURTLE

    def nodes(self, group: str) -> Iterator[Node]:
        """The nodes of one of the `BULK_CLASSES`, or the `OTHERS`, in the file's order."""
        for (id,) in self._db.execute("SELECT subject FROM groups WHERE name = ? ORDER BY rowid", (group,)):
            yield cast(Node, self.node(id))

    def count(self, group: str) -> int:
        return int(self._db.execute("SELECT count(*) FROM groups WHERE name = ?", (group,)).fetchone()[0])

    def node(self, id: str) -> Node | None:
        rows = self._db.execute("SELECT triples FROM runs WHERE subject = ? ORDER BY rowid", (id,))
        triples = _bounded(triple for (run,) in rows for triple in json.loads(run))
        properties: dict[str, list[Value]] = {}
        for predicate, *value in triples:
            properties.setdefault(predicate, []).append(Value(*value))
        return Node(id, triples[0][-1], properties) if triples else None

    def linked(self, node: Node, predicate: str) -> Iterator[Node]:
        for id in dict.fromkeys(value.text for value in node.all(predicate)):
            if (target := self.node(id)) is None:
                raise node.fault(f"has {predicate} <{id}>, which the file does not describe.", predicate)
            yield target

    def load(self) -> None:
        *preferred, last = FORMATS.get(Path(self.path.name.lower().removesuffix(".gz")).suffix, FORMATS[".ttl"])
        with self._open() as file:
            (check_json if last in _JSON_LD else check_turtle)(file)
        for format in preferred:
            with suppress(SyntaxError):
                return self._load(format)
        return self._load(last)

    def line_of(self, position: int) -> int | None:
        """Oxigraph gives triples no line, so this parses again and sees how far it has read by that triple."""
        if self._format in _JSON_LD:  # whose parser reads ahead
            return None
        with self._open() as file:
            lines = _LineByLine(file)
            deque(islice(self._parse(cast(IO[str], lines)), position + 1), maxlen=0)
            return lines.number

    def _open(self) -> IO[str]:
        if self.path.suffix.lower() == ".gz":
            return gzip.open(self.path, "rt", encoding="utf-8-sig")
        return self.path.open(encoding="utf-8-sig")

    def _parse(self, file: IO[str]) -> Iterator[Quad]:
        # Oxigraph has no loader for remote JSON-LD contexts here, so it refuses them.
        return parse(file, self._format, base_iri=self._base_iri)

    def _load(self, format: RdfFormat) -> None:
        self._format, self.ignored = format, 0
        self._db.executescript("DROP TABLE IF EXISTS runs; CREATE TABLE runs (subject, group_name, triples)")
        with self._open() as file:
            self._db.executemany("INSERT INTO runs VALUES (?, ?, ?)", self._runs(self._parse(file)))
        self._db.executescript(
            """CREATE INDEX runs_by_subject ON runs (subject);
               CREATE TABLE groups AS SELECT subject, max(group_name) AS name FROM runs
                   GROUP BY subject HAVING name IS NOT NULL ORDER BY min(rowid)"""
        )

    def _runs(self, triples: Iterable[Quad]) -> Iterator[tuple[str, str | None, str]]:
        """Each stretch of triples with one subject, and the group that it puts the subject in, if any."""
        for subject, run in groupby(enumerate(triples), lambda numbered: numbered[1].subject):
            rows = _bounded(_row(position, triple) for position, triple in run)
            id = _text(subject, rows[0][-1])
            if id.startswith("neil:"):  # an ontology editor saves the terms' own declarations too
                continue
            self.ignored += sum(is_foreign(row[0]) for row in rows)
            yield id, _group(rows), json.dumps(rows)


@contextmanager
def open_document(path: Path, base_iri: str) -> Iterator[Document]:
    """A `FaultError` inside the block becomes a refusal that names the file and the line."""
    with closing(sqlite3.connect("")) as db:
        document = Document(path, base_iri, db)
        try:
            _load(document)
            yield document
        except FaultError as fault:
            line = document.line_of(fault.position)
            raise InvalidInputError(f"{path.name}{f', line {line}' if line else ''}: {fault}") from None


def _load(document: Document) -> None:
    name = document.path.name
    try:
        document.load()
    except SyntaxError as error:
        remote = " NEIL fetches no remote @context: write it into the file." if "remote context" in error.msg else ""
        raise InvalidInputError(f"{name}: {error.msg[:500]}{remote}") from None
    except UnicodeDecodeError:
        raise InvalidInputError(f"{name} is not UTF-8 text, as RDF must be. Save it as UTF-8.") from None
    except (OSError, EOFError, MemoryError, zlib.error) as error:
        raise InvalidInputError(f"Cannot read {document.path}: {getattr(error, 'strerror', None) or error}") from None


def _row(position: int, triple: Quad) -> list[Any]:
    """A predicate, followed by the fields of a `Value`."""
    predicate, object = _short(triple.predicate.value), triple.object
    check_term(predicate, position)
    if isinstance(object, Literal):
        return [predicate, object.value, _short(object.datatype.value), object.language, position]
    text = _text(object, position)
    if predicate == "rdf:type":
        check_term(text, position)
    return [predicate, text, None, None, position]


def _text(term: object, position: int) -> str:
    if isinstance(term, NamedNode):
        iri = term.value
        return _short(iri) if iri.startswith(_STANDARD) else iri
    if isinstance(term, BlankNode):
        return str(term)
    raise FaultError(
        position, f"Quoted triples are not read. Describe a fact with a node of the class <{ONTOLOGY}Fact>."
    )


def _group(rows: list[list[Any]]) -> str | None:
    group = None
    for predicate, text, *_ in rows:
        term = text if predicate in ("rdf:type", "rdf:predicate") else predicate
        if term in BULK_CLASSES:
            return str(term)
        if term.startswith("neil:") or term == "skos:Concept":
            group = OTHERS
    return group


def _bounded(rows: Iterable[list[Any]]) -> list[list[Any]]:
    found = list(islice(rows, MAX_TRIPLES_A_SUBJECT + 1))
    if len(found) > MAX_TRIPLES_A_SUBJECT:
        raise FaultError(found[0][-1], f"One subject has more than {MAX_TRIPLES_A_SUBJECT:,} triples.")
    return found


class _LineByLine:
    """A file that gives at most a line a read, and knows the line that it is on."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._at_start = True
        self.number = 0

    def read(self, size: int) -> str:
        text = self._file.readline(size)
        self.number += bool(text) and self._at_start
        self._at_start = text.endswith("\n") or not size
        return text
