"""Which passes a run of learning makes: full iterations, the rest of a run that was cut short, or a quick update."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from neil.graph import Graph
from neil.graph.store.fingerprints import Product
from neil.graph.store.tables.learning_inputs import input_digests
from neil.learner.loop import Loop
from neil.learner.staleness import Fingerprint
from neil.ontology import Iteration

ITERATIONS = 3
_SETTING = "run"


class Run(NamedTuple):
    """It is stored when it starts, with the fingerprint of its inputs, so that later edits are news."""

    iterations: int
    last: int
    """The number of the iteration that ends it."""

    def left(self, graph: Graph) -> int:
        return max(0, self.last + 1 - _next_number(graph, self.iterations))


def has_news(graph: Graph, iterations: int) -> bool:
    """A run that was cut short counts as news. So does one that only labelled, unless `iterations` is 0 too."""
    with graph.db.snapshot():
        if not graph.photos.count_with_vectors():
            return False
        run = _stored_run(graph)
        if run is None or run.left(graph) > 0 or (iterations > 0 == run.iterations):
            return True
        return bool(_inputs(graph).changes(graph))


def start_run(graph: Graph, loop: Loop, iterations: int, *, as_needed: bool) -> list[Callable[[], Iteration]]:
    """The steps to take. With no iterations, one pass labels. `as_needed` lets an update do where it can."""
    run = _stored_run(graph)
    cut_short = run is not None and run.iterations > 1 and run.left(graph) > 0
    step = loop.iterate if iterations else partial(loop.update, mining=False)
    if as_needed and not cut_short and loop.full_iterations() >= iterations and loop.needs_only_an_update():
        iterations, step = 1, partial(loop.update, mining=True)

    inputs = _inputs(graph)
    if not (run and run.iterations == iterations and run.left(graph) and not inputs.changes(graph)):
        run = Run(iterations, _next_number(graph, iterations) + max(1, iterations) - 1)
        with graph.db.transaction():
            graph.db.set_setting(_SETTING, run)
            inputs.store(graph)
    return [step] * run.left(graph)


def _stored_run(graph: Graph) -> Run | None:
    setting = graph.db.setting(_SETTING)
    return Run(*setting) if setting else None


def _inputs(graph: Graph) -> Fingerprint:
    return Fingerprint(Product.RUN, input_digests(graph.db))


def _next_number(graph: Graph, iterations: int) -> int:
    """Number 0 is kept for labelling."""
    return max(graph.iterations.next_number(), 1 if iterations else 0)
