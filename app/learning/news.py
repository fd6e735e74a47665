"""Whether a base holds anything that its learner has not iterated on."""

import hashlib
from dataclasses import astuple, dataclass
from typing import Self

from neil.graph import Graph

_SETTING = "run"
_INPUTS = (
    "SELECT count(*), total(id) FROM photos WHERE slot IS NOT NULL",  # ids are never reused
    "SELECT id, name, provenance FROM concepts WHERE retired IS NULL ORDER BY id",
    "SELECT concept_id, key FROM synonyms ORDER BY concept_id, key",
    "SELECT concept_id, photo_id FROM seeds ORDER BY concept_id, photo_id",
    "SELECT concept_id, photo_id FROM web_seeds ORDER BY concept_id, photo_id",
    "SELECT photo_id, concept_id, box, verdict FROM instances WHERE verdict IS NOT NULL ORDER BY photo_id, id",
    "SELECT subject_id, relation, object_id, verdict FROM facts WHERE verdict IS NOT NULL ORDER BY id",
    "SELECT id, concept_id, angle, vector FROM imaginary_priors ORDER BY id",
)
"""All that learning depends on and does not itself change. The revision would also count a study's every answer."""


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
        if not graph.db.value("SELECT true FROM photos WHERE slot IS NOT NULL"):
            return False
        run = Run.stored(graph)
        return run is None or run.left(graph) > 0 or (iterations > 0 == run.iterations) or run.inputs != _inputs(graph)


def is_learnt(graph: Graph, iterations: int) -> bool:
    """Whether the base has had so many iterations, and is not in the middle of a run of them."""
    run = Run.stored(graph)
    cut_short = run is not None and run.iterations > 1 and run.left(graph) > 0
    return graph.iterations.next_number() > iterations and not cut_short


def start_run(graph: Graph, iterations: int) -> int:
    """The passes to make: the rest, if the same run was cut short. With no iterations, one pass labels."""
    run, inputs = Run.stored(graph), _inputs(graph)
    if not (run and (run.inputs, run.iterations) == (inputs, iterations) and run.left(graph)):
        run = Run(inputs, iterations, _next_number(graph, iterations) + max(1, iterations) - 1)
        graph.db.set_setting(_SETTING, astuple(run))
    return run.left(graph)


def _next_number(graph: Graph, iterations: int) -> int:
    """Number 0 is kept for labelling."""
    return max(graph.iterations.next_number(), 1 if iterations else 0)


def _inputs(graph: Graph) -> str:
    digest = hashlib.sha256()
    with graph.db.snapshot():
        for query in _INPUTS:
            digest.update(ascii([tuple(row) for row in graph.db.execute(query)]).encode())
    return digest.hexdigest()
