"""Bases for the benchmarks of learning. Every photo is encoded once, and each experiment starts from a copy."""

import csv
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import torch

from neil import KnowledgeBase
from neil.api.cli.options import progress_bars
from neil.graph import Graph
from neil.graph.store.database import FILE_NAME
from neil.learner.ingest.files import find_files
from neil.learner.ingest.ingestion import ingest
from neil.learner.labeller import Encoded, Labeller
from neil.learner.perception.models import Models
from neil.ontology import Photo
from neil.reports import Labelling

POOL = ("everyday/pool", "scenes/pool", "web")


class Workbench:
    def __init__(self, data: Path, work: Path, pool: Sequence[str] = POOL, vocabulary: str = "vocabulary.csv") -> None:
        self.data, self.work = data.absolute(), work
        self._start = KnowledgeBase(work / "start")
        if not (self._start.exists and self._start.graph.iterations.all()):
            with progress_bars() as progress:
                folders = (self.data / folder for folder in pool)
                self._start.learn(*folders, vocabulary=data / vocabulary, iterations=0, progress=progress)
        self.models = Models.required(self._start.graph)

    def fresh(self, name: str) -> KnowledgeBase:
        """The base at iteration 0."""
        folder = self.work / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        self._start.graph.db.execute("VACUUM INTO ?", str(folder / FILE_NAME))
        (folder / "vectors").symlink_to(self._start.folder / "vectors")
        return KnowledgeBase(folder)

    def label(self, kb: KnowledgeBase, photos: str, *, context: bool = True) -> Labelling:
        """What `neil label --all` gives."""
        labeller = Labeller.of(kb.graph, with_facts=context)
        return Labelling(list(labeller.label(self.encoded(photos), everything=True)), labeller.known.concepts, [])

    def encoded(self, photos: str) -> Iterator[Encoded]:
        """The vectors of test photos are kept in a base that learns nothing."""
        cache = KnowledgeBase(self.work / "vectors of test photos").create()
        files = find_files([self.data / photos], self.work)
        with progress_bars() as progress:
            ids = ingest(cache, self.models, files, progress).photo_ids
        stored = cache.photos.by_ids(ids.values())
        return self._read(cache, [(file.name, stored[ids[file.path]]) for file in files])

    def pool(self) -> Iterator[Encoded]:
        return self._read(self._start.graph, [(photo.name, photo) for photo in self._start.graph.photos.all()])

    def _read(self, graph: Graph, photos: Iterable[tuple[str, Photo]]) -> Iterator[Encoded]:
        slots, store = graph.photos.slots(), self.models.vectors(graph)
        for name, photo in photos:
            yield Encoded(name, photo.digest, photo.width, photo.height, store.records(torch.tensor([slots[photo.id]])))

    def seeded(self, part: str, suffix: str) -> tuple[KnowledgeBase, dict[str, str]]:
        """A base that has learnt a part's noisy seeds in place of their real names, and what each stands for."""
        with (self.data / part / "noisy-seeds.csv").open() as file:
            rows = list(csv.DictReader(file))
        kb, seeds = self.fresh(f"seeded {part}"), self.work / f"seeds of {part}"
        for row in rows:
            folder = seeds / f"{row['concept']}.{suffix}"
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.data / part / "pool" / row["file"], folder)
        meanings = {row["concept"]: row["stands_for"] for row in rows}
        for concept in kb.concepts(suffix):
            if suffix == "scene" or concept.name in meanings.values():
                kb.graph.db.execute("DELETE FROM concepts WHERE id = ?", concept.id)
        kb.learn(seeds=seeds)
        return kb, meanings
