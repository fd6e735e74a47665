"""The one object that every interface calls."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, BinaryIO, Unpack

from neil.graph import Graph
from neil.graph.store.tables.credits import Credits
from neil.graph.store.tables.growth import concepts_by_iteration
from neil.learning.options import LearnOptions
from neil.ontology import (
    Concept,
    Fact,
    Instance,
    InvalidInputError,
    Kind,
    LabelledPhoto,
    Photo,
    Provenance,
    Relation,
    Source,
    Term,
    Verdict,
)
from neil.ontology.credits import Credit
from neil.ontology.progress import Progress, silent
from neil.reports import Activity, Labelling, Learnt, NamedQuality, Overview
from neil.storage import Storage, StrPath

# Methods import what they need when they are called, so that asking a question loads no heavy library.
if TYPE_CHECKING:
    from neil.boxes import Boxes
    from neil.browsing import Browsing
    from neil.evaluation import Evaluation
    from neil.graph.datasets.coco_import import ImportedBoxes
    from neil.graph.neo4j import Neo4jMirror
    from neil.graph.reasoning import Reasoning
    from neil.questions import Answer
    from neil.rdf import Rdf
    from neil.review import Review
    from neil.studies import ImaginationStudies
    from neil.upkeep import Upkeep
    from neil.vocabulary import Vocabulary


class KnowledgeBase:
    """A folder of knowledge. Methods that write create it; those that read refuse if it is missing.

    One object may serve many threads, and several processes may open one folder. Only one learns at a time.
    """

    def __init__(self, folder: StrPath | None = None) -> None:
        self._storage = Storage(folder or os.environ.get("NEIL_KB") or "neil-kb")

    @property
    def folder(self) -> Path:
        return self._storage.folder

    @property
    def graph(self) -> Graph:
        """The stored concepts, photos, instances and facts."""
        return self._storage.graph

    @property
    def exists(self) -> bool:
        return self._storage.exists

    def create(self) -> Graph:
        """The graph, made empty if there is none yet."""
        return self._storage.create()

    # Learning and labelling

    def learn(self, *photos: StrPath, progress: Progress = silent, **options: Unpack[LearnOptions]) -> Learnt:
        """Add the photos in these files and folders, and learn from all that the base holds.

        Each batch of photos and each iteration commits by itself, so an interrupted call loses little.
        `neil.learning.options.LearnOptions` describes the options.
        """
        from neil.graph.store.tables.web import WebRecord
        from neil.learning.inputs import Inputs, Plan, Sources

        plan, sources = Plan.of(options), Sources.of(photos, options)
        inputs = Inputs.read(sources, self._storage)
        stored = self.exists and (self.graph.photos.any_encoded() or WebRecord(self.graph.db).unread())
        if not (inputs.every_file or stored or plan.web):
            raise InvalidInputError(
                "There are no photos to learn from. Name a folder of them: `neil learn PHOTOS`. "
                "Or fetch some: `neil learn --web`."
            )
        if sources.feed:
            self.vocabulary.feed(sources.feed, progress, if_changed=True)

        from neil.learning.run import learn

        return learn(self._storage, inputs, plan, progress)

    def learn_forever(
        self,
        *photos: StrPath,
        progress: Progress = silent,
        interval: float | None = None,
        report: Callable[[Learnt], None] = lambda learnt: None,
        stop: Event | None = None,
        **options: Unpack[LearnOptions],
    ) -> None:
        """Poll the sources every `interval` seconds, and `learn` whenever they or the base hold something new.

        `report` is given each outcome. It returns at its next step after `stop` is set. A failing source is logged.
        """
        from neil.learning.forever import Forever
        from neil.learning.inputs import Plan, Sources

        plan, sources = Plan.of(options), Sources.of(photos, options)
        Forever(self._storage, sources, plan, interval).run(report, progress, stop or Event())

    def label(
        self,
        *photos: StrPath,
        out: StrPath | None = None,
        all: bool = False,
        context: bool = True,
        progress: Progress = silent,
    ) -> Labelling:
        """Label photos without changing the base, and write COCO JSON to `out`. `all` gives unsure labels too."""
        graph = self.graph
        from neil.labelling import label_files

        return label_files(graph, [Path(path) for path in photos], Path(out) if out else None, all, context, progress)

    def label_bytes(self, content: bytes, name: str = "", *, all: bool = False, context: bool = True) -> LabelledPhoto:
        """Label the content of one photo file without changing the base."""
        from neil.labelling import label_content

        return label_content(self.graph, content, name, all, context)

    def search(self, text: str, limit: int = 20) -> list[tuple[Photo, float]]:
        """The stored photos that fit a description best, each with its cosine similarity."""
        from neil.learner.search import search_photos

        return search_photos(self.graph, text, limit)

    def evaluate(
        self, photos: StrPath, truth: StrPath, *, context: bool = True, progress: Progress = silent
    ) -> Evaluation:
        """Label a folder of photos and score the labels against COCO boxes or a CSV of scenes."""
        from neil.evaluation import evaluate

        return evaluate(Path(truth), lambda: self.label(photos, all=True, context=context, progress=progress))

    # Asking

    def ask(self, question: str, *, inferred: bool = True) -> Answer:
        """Answer a simple question, such as "what is found in Raceway"."""
        from neil.questions import answer

        return answer(self.graph, question, inferred=inferred)

    def concepts(self, kind: Kind | str | None = None) -> list[Concept]:
        return self.graph.concepts.all(Kind(kind) if kind else None)

    def facts(self) -> list[Fact]:
        """Every believed fact, the surest first."""
        return self.graph.facts.all()

    def instances(self, name: str, kind: Kind | str | None = None, limit: int = 20) -> list[Instance]:
        """A concept's instances, the best first."""
        concept = self.graph.concepts.find(name, *([Kind(kind)] if kind else []))
        return self.graph.instances.of_concept(concept.id, limit)

    def credits(self) -> dict[int, Credit]:
        """By photo id, the licence, author and source page of each photo that came from the web."""
        return Credits(self.graph.db).all()

    def status(self) -> Overview:
        with self.graph.db.snapshot():
            concepts = {concept.id: concept for concept in self.concepts()}
            return Overview(
                photos=self.graph.photos.count(),
                concepts=dict(Counter(concept.kind.value for concept in concepts.values())),
                instances=self.graph.instances.count(),
                facts=dict(Counter(fact.family for fact in self.facts())),
                iterations=self.graph.iterations.all(),
                skipped=self.graph.photos.skipped(),
                concepts_by_iteration=concepts_by_iteration(self.graph.db),
                web_photos=Credits(self.graph.db).count(),
                activity=self.activity(),
                quality=[
                    NamedQuality(**asdict(quality), name=concepts[id].name, kind=concepts[id].kind)
                    for id, quality in self.graph.quality.of(concepts).items()
                ],
            )

    def activity(self) -> Activity | None:
        """What the base's learner is doing now, in this process or another. None if there is none."""
        from neil.learning.activity import read_activity

        return read_activity(self.folder)

    # Teaching. Each edit takes effect at the learner's next iteration.

    def add_concepts(self, terms: Iterable[Term], by: str = "") -> list[Concept]:
        return self.create().concepts.add(terms, Provenance(Source.PERSON, by))

    def judge_fact(
        self,
        subject: str | Concept,
        relation: Relation | str,
        object: str | Concept,
        verdict: Verdict | str | None,
        by: str = "",
    ) -> Fact:
        """Confirm or reject a fact, whether or not the learner has found it. None withdraws the verdict."""
        relation = Relation(relation)
        find = self.graph.concepts.find
        return self.graph.facts.judge(
            find(subject, *relation.subject_kinds) if isinstance(subject, str) else subject,
            relation,
            find(object, relation.object_kind) if isinstance(object, str) else object,
            Verdict(verdict) if verdict else None,
            Provenance(Source.PERSON, by),
        )

    def judge_instance(self, id: int, verdict: Verdict | str | None, by: str = "") -> Instance:
        """Confirm or reject an instance. None withdraws the verdict."""
        return self.graph.instances.judge(id, Verdict(verdict) if verdict else None, Provenance(Source.PERSON, by))

    def import_boxes(self, path: StrPath, partial: bool = False) -> ImportedBoxes:
        """Take COCO boxes on photos of the base as confirmed instances.

        Each photo that the file lists becomes complete for its categories, unless `partial`.
        """
        from neil.graph.datasets.coco_import import import_boxes

        return import_boxes(self.graph, Path(path), partial)

    @cached_property
    def boxes(self) -> Boxes:
        """Edits to boxes, and complete photos."""
        from neil.boxes import Boxes

        return Boxes(self._storage)

    # Views

    def export(self, format: str, path: StrPath, *, instances: bool = True) -> None:
        """Write the base as turtle, ntriples, jsonld, graphml, coco, yolo or relations."""
        from neil.graph.exports import export

        export(self.graph, format, Path(path), instances=instances)

    def download(self, name: str, *, instances: bool = True) -> tuple[BinaryIO, str]:
        """An export without local paths or photo metadata, such as "coco.zip": a temporary file, and its media type."""
        from neil.downloads import prepare_download

        return prepare_download(self.graph, name, instances=instances)

    @cached_property
    def rdf(self) -> Rdf:
        """SPARQL, imports and the base IRI."""
        from neil.rdf import Rdf

        return Rdf(self._storage)

    @cached_property
    def neo4j(self) -> Neo4jMirror:
        from neil.graph.neo4j import Neo4jMirror

        return Neo4jMirror(self.graph)

    @cached_property
    def reasoning(self) -> Reasoning:
        """Inherited and transitive facts, and paths between concepts."""
        from neil.graph.reasoning import Reasoning

        return Reasoning(self.graph)

    @cached_property
    def browse(self) -> Browsing:
        """Paged lists, look-ups by name or id, and pictures."""
        from neil.browsing import Browsing

        return Browsing(self.graph)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """NELL's feed, candidates, and edits to concepts."""
        from neil.vocabulary import Vocabulary

        return Vocabulary(self._storage)

    @cached_property
    def imagine(self) -> ImaginationStudies:
        """Imagination studies, and the priors that come of them."""
        from neil.studies import ImaginationStudies

        return ImaginationStudies(self._storage)

    @cached_property
    def review(self) -> Review:
        """The doubts on which a verdict would teach most, and the photos most worth boxing."""
        from neil.review import Review

        return Review(self._storage)

    @cached_property
    def upkeep(self) -> Upkeep:
        """Checking, backing up and forgetting."""
        from neil.upkeep import Upkeep

        return Upkeep(self._storage, self.learn)
