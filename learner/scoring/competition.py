"""Which objects compete for a box."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import networkx
import torch
from torch import Tensor

from neil.learner.scoring.constraints import Constraint
from neil.learner.scoring.detectors import Bank, Detectors
from neil.learner.tuning import CATEGORY
from neil.ontology import Relation


@dataclass(frozen=True, slots=True)
class Competition:
    """Most objects have the same competitors, so each distinct group of competitors is summed over once."""

    members: Tensor
    """(objects, groups): 1 for each object in a group."""
    group: Tensor
    """The group that each object competes with, itself included."""
    group_without_facts: Tensor
    kin: Tensor
    """(objects, objects): whether two are the same, or joined by a chain of kind-of facts."""

    @classmethod
    def of(cls, constraints: Iterable[Constraint], detectors: Detectors) -> Self:
        """A category does not compete with its kinds. An object from a feed takes only from others like it.

        Siblings that the detectors confuse are mined as kinds too. So a mined fact counts only for a very general word.
        """
        objects, generality = detectors.objects, detectors.generality()
        kinds = [
            c
            for c in constraints
            if c.relation is Relation.KIND_OF and {c.subject_id, c.object_id} <= generality.keys()
        ]
        trusted = [c for c in kinds if c.confirmed or generality[c.object_id] >= CATEGORY]
        without_facts = (objects.from_feed[:, None] | ~objects.from_feed).numpy()
        with_facts = without_facts & ~_joined(trusted, objects).numpy()
        numbers: dict[bytes, int] = {}
        group = [numbers.setdefault(row.tobytes(), len(numbers)) for row in (*with_facts, *without_facts)]
        members = torch.tensor([list(row) for row in numbers], dtype=torch.float32).view(len(numbers), len(objects))
        with_them, without_them = torch.tensor(group, dtype=torch.int64).view(2, len(objects))
        return cls(members.T, with_them, without_them, _joined(kinds, objects).fill_diagonal_(True))

    def to(self, device: torch.device) -> Self:
        members, group, without_facts = (
            part.to(device) for part in (self.members, self.group, self.group_without_facts)
        )
        return type(self)(members, group, without_facts, self.kin)

    def totals(self, scores: Tensor) -> Tensor:
        """(..., groups): the log-sum-exp of the scores in each group."""
        top = scores.amax(-1, keepdim=True)
        return ((scores - top).clamp_(min=-60).exp_() @ self.members).log_().add_(top)


def _joined(kinds: Iterable[Constraint], objects: Bank) -> Tensor:
    """(objects, objects): whether a chain of these facts leads from either to the other."""
    graph: networkx.DiGraph[int] = networkx.DiGraph()
    graph.add_edges_from((objects.columns[fact.subject_id], objects.columns[fact.object_id]) for fact in kinds)
    joined = torch.zeros(len(objects), len(objects), dtype=torch.bool)
    for narrower in graph:
        joined[narrower, list(networkx.descendants(graph, narrower))] = True
    return joined | joined.T
