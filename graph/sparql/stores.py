"""Oxigraph stores of the dump, with or without instances, kept in the base's cache folder and rebuilt when need be.

Oxigraph allows many readers only while nobody writes. So a store is made under another name and never
changes once it is published: each revision of the base gets its own. After a small edit, the new one is a
hard-linked copy of the last, with only the changed parts of the mapping replaced.
"""

import gzip
import hashlib
import inspect
import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import pyoxigraph
from filelock import FileLock
from pyoxigraph import Quad, RdfFormat, Store

from neil.graph import Graph
from neil.graph.rdf import credits, mapping, priors, turtle
from neil.graph.store.database import cannot_write
from neil.ontology import iris

PATCH_BYTES = 8_000_000
"""With more changed Turtle than this, a new store is loaded in bulk."""
LOAD_BYTES = 32_000_000
"""How much Turtle is loaded at once, which bounds the memory of a build."""

_MAPPING_MODULES = (mapping, credits, priors, turtle, iris)
_CACHES = {True: "whole", False: "without-instances"}

Sizes = dict[str, int]
"""The length of each part's text, by the part's digest."""


class Stores:
    def __init__(self, graph: Graph, *, instances: bool) -> None:
        self._graph, self._instances = graph, instances
        home = graph.folder / "cache" / "sparql"
        if graph.db.read_only:
            self._temporary = tempfile.TemporaryDirectory(prefix="neil-sparql-")  # it goes when this object does
            home = Path(self._temporary.name)
        self._lock, self._cache = home / "lock", home / _CACHES[instances]
        # A store is of no use to another version of Oxigraph or of the mapping, or to another base.
        inputs = (pyoxigraph.__version__, *map(inspect.getsource, _MAPPING_MODULES), graph.id)
        self._folder = self._cache / _digest("".join(inputs).encode())[:16]
        self._parts = self._folder / "parts"

    @property
    def is_current(self) -> bool:
        return self._at(self._graph.db.revision).exists()

    def current(self) -> Path:
        """The folder of a store that holds every change committed so far. The next build removes it."""
        wanted = self._graph.db.revision
        if not self._at(wanted).exists():
            try:
                wanted = self._build(wanted)
            except OSError as error:
                raise cannot_write(self._graph.folder, error.strerror or "the SPARQL store") from error
        return self._at(wanted) / "store"

    def _build(self, wanted: int) -> int:
        """The revision of a store that is at least as new as this one."""
        self._cache.mkdir(parents=True, exist_ok=True)
        with FileLock(self._lock), self._graph.db.snapshot():
            latest = self._graph.db.revision
            # Whoever held the lock may have built one that is new enough.
            built = next((revision for revision in self._published() if wanted <= revision <= latest), latest)
            if not self._at(built).exists():
                self._publish(built)
        return built

    def _at(self, revision: int) -> Path:
        return self._folder / f"revision-{revision}"

    def _published(self) -> list[int]:
        return [int(path.name.removeprefix("revision-")) for path in self._folder.glob("revision-*")]

    def _publish(self, revision: int) -> None:
        self._parts.mkdir(parents=True, exist_ok=True)
        dump = mapping.Mapping(self._graph, instances=self._instances)
        sizes = dict(map(self._keep, dump.parts()))
        draft = Path(tempfile.mkdtemp(dir=self._folder))
        if not any(self._patch(self._at(last), draft, dump.header, sizes) for last in self._published()):
            self._load(draft, dump.header, sizes)
        (draft / "contents.json").write_text(json.dumps([dump.header, sizes]), "utf-8")
        draft.chmod(self._folder.stat().st_mode)
        draft.rename(self._at(revision))
        _clear(self._cache.parent, but=[self._lock, *map(self._lock.with_name, _CACHES.values())])
        _clear(self._cache, but=[self._folder])
        _clear(self._folder, but=[self._at(revision), self._parts])
        _clear(self._parts, but=[self._parts / digest for digest in sizes])

    def _keep(self, part: str) -> tuple[str, int]:
        """A later patch needs a part's old text, to know which triples to remove."""
        text = part.encode()
        path = self._parts / _digest(text)
        if not path.exists():
            draft = path.with_name("draft")
            draft.write_bytes(gzip.compress(text, compresslevel=1))
            draft.replace(path)
        return path.name, len(text)

    def _patch(self, last: Path, draft: Path, header: str, sizes: Sizes) -> bool:
        """Make the draft from the last store, unless too much has changed."""
        old_header, old_sizes = json.loads((last / "contents.json").read_text("utf-8"))
        removed, added = old_sizes.keys() - sizes.keys(), sizes.keys() - old_sizes.keys()
        changed = sum(old_sizes[digest] for digest in removed) + sum(sizes[digest] for digest in added)
        if header != old_header or changed > PATCH_BYTES:
            return False
        try:
            old, new = self._triples(header, removed), self._triples(header, added)
            Store.read_only(str(last / "store")).backup(draft / "store")
        except OSError:  # some of the cache was deleted
            return False
        store = Store(draft / "store")
        for triple in old - new:
            store.remove(triple)
        store.extend(new - old)
        store.flush()
        return True

    def _load(self, draft: Path, header: str, sizes: Sizes) -> None:
        store = Store(draft / "store")
        for digests in _batches(sizes):
            store.bulk_load(self._text(header, digests), RdfFormat.TURTLE, lenient=True)
        store.optimize()  # merges the batches, which makes joins faster

    def _triples(self, header: str, digests: Iterable[str]) -> set[Quad]:
        return set(pyoxigraph.parse(self._text(header, digests), RdfFormat.TURTLE))

    def _text(self, header: str, digests: Iterable[str]) -> bytes:
        return b"".join([header.encode(), *(gzip.decompress((self._parts / d).read_bytes()) for d in digests)])


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _batches(sizes: Sizes) -> Iterator[list[str]]:
    batch: list[str] = []
    total = 0
    for digest, size in sizes.items():
        if total > LOAD_BYTES:
            yield batch
            batch, total = [], 0
        batch.append(digest)
        total += size
    yield batch


def _clear(folder: Path, but: Iterable[Path]) -> None:
    """Each thing is moved away first, so that no half-deleted store can be opened."""
    with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as bin:
        for path in set(folder.iterdir()) - {*but, Path(bin)}:
            with suppress(PermissionError):  # Windows keeps what a query has open; a later build tries again
                path.rename(Path(bin, path.name))
