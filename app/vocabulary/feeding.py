"""Stores candidates: from a whole feed, or from the phrases of one request."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from neil.graph import Graph
from neil.graph.store.tables.candidates import Candidates
from neil.ontology import Provenance, Source, name_key
from neil.ontology.candidates import FeedReport, Offer
from neil.ontology.progress import Progress
from neil.seeds.nell.dumps import Reader
from neil.seeds.nell.phrases import normal_form
from neil.seeds.nell.sources import identity, open_feed
from neil.storage import Storage


def feed(storage: Storage, source: str, progress: Progress, if_changed: bool) -> FeedReport:
    setting = f"feed {identity(source)}"
    last = storage.graph.db.setting(setting, {}) if storage.exists else {}
    with open_feed(source, last if if_changed else {}) as opened:
        if opened is None:
            return FeedReport(unchanged=True)
        reader = Reader(opened.lines(progress), opened.name)
        graph = storage.create()
        candidates = Candidates(graph.db)
        newest = candidates.newest_id()
        with receiving(graph, reader.offers(), opened.name):
            if opened.version != last:
                graph.db.set_setting(setting, opened.version)
            return reader.report(candidates.count(after_id=newest))


@contextmanager
def receiving(graph: Graph, offers: Iterable[Offer], origin: str) -> Iterator[None]:
    """Store offers and match them with known names, in one transaction with the block."""
    with Candidates(graph.db).receiving(offers, Provenance(Source.NELL, origin)):
        match_known_names(graph)
        yield


def match_known_names(graph: Graph) -> None:
    """A phrase is no candidate if some concept has, or had, its name in the singular or the plural."""
    concepts = graph.concepts
    in_use = concepts.all()
    names = [(concept.id, concept.name) for concept in in_use]
    names += [(concept.id, synonym) for concept in in_use for synonym in concept.synonyms]
    names += [(id, term.name) for term in concepts.past_names() if (id := concepts.successor(term.name, term.kind))]
    names += [(concept.id, name) for concept in concepts.retired() for name in (concept.name, *concept.synonyms)]
    with graph.db.transaction():
        for spelling in (name_key, normal_form):
            for id, name in names:
                concepts.claim_phrase(id, spelling(name))
