"""Which objects compete for a box."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import networkx
import torch
from torch import Tensor

from neil.learner.scoring.constraints import Constraint
from neil.learner.scoring.detectors import Bank
from neil.ontology import Relation


@dataclass(frozen=True, slots=True)
class Competition:
    """Most objects have the same competitors, so each distinct group of competitors is summed over once."""

    members: Tensor
    """(objects, groups): 1 for each object in a group."""
    group: Tensor
    """The group that each object competes with, itself included."""
    group_without_facts: Tensor

    @classmethod
    def of(cls, constraints: Iterable[Constraint], objects: Bank) -> Self:
        """A broader and a narrower word do not compete. An object from a feed takes only from others like it."""
        kinds: networkx.DiGraph[int] = networkx.DiGraph()
        kinds.add_edges_from(
            (objects.columns[c.subject_id], objects.columns[c.object_id])
            for c in constraints
            if c.relation is Relation.KIND_OF and {c.subject_id, c.object_id} <= objects.columns.keys()
        )
        without_facts = (objects.from_feed[:, None] | ~objects.from_feed).numpy()
        with_facts = without_facts.copy()
        for narrower in kinds:
            broader = list(networkx.descendants(kinds, narrower))
            with_facts[narrower, broader] = with_facts[broader, narrower] = False
        numbers: dict[bytes, int] = {}
        group = [numbers.setdefault(row.tobytes(), len(numbers)) for row in (*with_facts, *without_facts)]
        members = torch.tensor([list(row) for row in numbers], dtype=torch.float32).view(len(numbers), len(objects))
        return cls(members.T, *torch.tensor(group, dtype=torch.int64).view(2, len(objects)))

    def to(self, device: torch.device) -> Self:
        return type(self)(self.members.to(device), self.group.to(device), self.group_without_facts.to(device))

    def totals(self, scores: Tensor) -> Tensor:
        """(..., groups): the log-sum-exp of the scores in each group."""
        top = scores.amax(-1, keepdim=True)
        return ((scores - top).clamp_(min=-60).exp_() @ self.members).log_().add_(top)

    def competitors(self, column: int) -> Tensor:
        """For each object, whether it competes with this one."""
        return (self.members[:, self.group[column]] > 0).index_fill(0, torch.tensor(column), False)
