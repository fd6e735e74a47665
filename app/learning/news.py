"""Whether a base holds anything that its learner has not iterated on."""

from dataclasses import astuple, dataclass
from typing import Self

from neil.graph import Graph
from neil.graph.store.tables.learning_inputs import inputs_digest

_SETTING = "run"


@dataclass(frozen=True, slots=True)
class Run:
    """A number of iterations on one state of the inputs. It is stored when it starts, so later edits are news."""

    inputs: str
    iterations: int
    last: int
    """The number of the iteration that ends it."""

    @classmethod
    def stored(cls, graph: Graph) -> Self | None:
        setting = graph.db.setting(_SETTING)
        return cls(*setting) if setting else None

    def left(self, graph: Graph) -> int:
        return max(0, self.last + 1 - _next_number(graph, self.iterations))


def has_news(graph: Graph, iterations: int) -> bool:
    """A run that was cut short counts as news. So does one that only labelled, unless `iterations` is 0 too."""
    with graph.db.snapshot():
        if not graph.photos.any_with_vectors():
            return False
        run = Run.stored(graph)
        if run is None or run.left(graph) > 0 or (iterations > 0 == run.iterations):
            return True
        return run.inputs != inputs_digest(graph.db)


def is_learnt(graph: Graph, iterations: int) -> bool:
    """Whether the base has had so many iterations, and is not in the middle of a run of them."""
    run = Run.stored(graph)
    cut_short = run is not None and run.iterations > 1 and run.left(graph) > 0
    return graph.iterations.next_number() > iterations and not cut_short


def start_run(graph: Graph, iterations: int) -> int:
    """The passes to make: the rest, if the same run was cut short. With no iterations, one pass labels."""
    run, inputs = Run.stored(graph), inputs_digest(graph.db)
    if not (run and (run.inputs, run.iterations) == (inputs, iterations) and run.left(graph)):
        run = Run(inputs, iterations, _next_number(graph, iterations) + max(1, iterations) - 1)
        graph.db.set_setting(_SETTING, astuple(run))
    return run.left(graph)


def _next_number(graph: Graph, iterations: int) -> int:
    """Number 0 is kept for labelling."""
    return max(graph.iterations.next_number(), 1 if iterations else 0)
