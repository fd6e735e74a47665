"""The picture of a dictionary atom: a trimmed mean of crops of many photos, in which no one photo is recognisable."""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, normalize, pad
from torchvision.transforms.functional import gaussian_blur

CROWD = 12
"""An atom is made of pieces of this many different photos."""
TRIMMED = 2
"""At each pixel, so many of the brightest and of the darkest pieces are ignored."""
MAX_CORRELATION = 0.5
"""An atom whose fine detail correlates with that of some piece by this much would reveal that piece."""
_GREY, _CONTRAST = 128, 45
_ROUNDS = 4
_SMOOTHING = 0.7
"""The blur's sigma in pixels. Trimming leaves a grain that hides shapes from an observer."""


def compose(pieces: Tensor) -> Tensor | None:
    """The blend of the `CROWD` pieces most alike in shape, or None if one would be recognisable in it.

    `pieces` are (at least `CROWD`, side, side, 3), each from a different photo. The blend is (side, side, 3).
    """
    pictures = pieces.permute(0, 3, 1, 2).float()
    pictures = torch.cat([pictures, pictures.flip(-1)])
    chosen = pictures[_most_alike(_shapes(pictures))]
    chosen = (chosen - chosen.mean((1, 2, 3), keepdim=True)) / (chosen.std((1, 2, 3), keepdim=True) + 1)
    blend = chosen.sort(dim=0).values[TRIMMED:-TRIMMED].mean(0, keepdim=True)
    if (_details(pictures) @ _details(blend).T).max() >= MAX_CORRELATION:
        return None
    smooth: Tensor = gaussian_blur(blend[0], 5, _SMOOTHING)
    return (_GREY + _CONTRAST * smooth).clamp(0, 255).round().byte().permute(1, 2, 0)


def _most_alike(shapes: Tensor) -> Tensor:
    """The `CROWD` most alike rows. The second half of `shapes` mirrors the first; one of each pair may be chosen."""
    common = shapes[(shapes @ shapes.T).topk(CROWD).values.sum(1).argmax()]
    for _ in range(_ROUNDS):
        agreement, mirrored = (shapes @ common).view(2, -1).max(0)
        best = agreement.topk(CROWD).indices
        rows = best + mirrored[best] * len(agreement)
        common = shapes[rows].mean(0)
    return rows


def _shapes(pictures: Tensor) -> Tensor:
    """Unit vectors of coarse contrast, weighted towards the centre."""
    contrast = avg_pool2d(_contrast(avg_pool2d(pictures, 2), reach=4), 2)
    weights = (-0.7 * torch.linspace(-1, 1, contrast.shape[-1]).square()).exp()
    return normalize((contrast * weights * weights[:, None]).flatten(1), dim=1)


def _details(pictures: Tensor) -> Tensor:
    return normalize(_contrast(pictures, reach=1).flatten(1), dim=1)


def _contrast(pictures: Tensor, reach: int) -> Tensor:
    """How much brighter each pixel is than those round it."""
    grey = pictures.mean(1, keepdim=True)
    return grey - avg_pool2d(pad(grey, (reach,) * 4, "replicate"), 2 * reach + 1, 1)
