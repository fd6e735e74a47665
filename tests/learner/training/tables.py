"""Hand-made verdicts and examples of one concept."""

import torch

from neil.learner.compute.geometry import FRAME
from neil.learner.scoring.verdicts import Judged
from neil.learner.training.examples import Examples
from neil.learner.training.supervision import Teaching


def judged(confirmed=(), rejected=(), concept=1):
    """Each verdict is (slot, corners), with None for the whole photo."""
    rows = sorted([(*row, True) for row in confirmed] + [(*row, False) for row in rejected], key=lambda row: row[0])
    slot = torch.tensor([slot for slot, _, _ in rows], dtype=torch.int64)
    corners = torch.tensor([corners or FRAME.tolist() for _, corners, _ in rows], dtype=torch.float32).view(-1, 4)
    whole = torch.tensor([corners is None for _, corners, _ in rows], dtype=torch.bool)
    sure = torch.tensor([sure for _, _, sure in rows], dtype=torch.bool)
    return Judged(
        slot=slot, concept=torch.full_like(slot, concept), corners=corners, whole=whole, confirmed=sure, drawn=sure
    )


def teaching(confirmed=(), rejected=(), complete=()):
    return Teaching(judged(confirmed, rejected), torch.tensor(list(complete), dtype=torch.int64))


def examples(scores, concept=1):
    """One a photo."""
    slot = torch.arange(len(scores))
    return Examples(
        *(torch.full_like(slot, concept), slot, torch.zeros_like(slot), FRAME.expand(len(slot), 4)),
        *(scores, scores, scores, torch.ones(len(slot), dtype=torch.float64)),
    )
