"""The region encoder: OWL-ViT or OWLv2 proposes the boxes and gives the first view of each."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import elu, gelu, linear, normalize, pad

from neil.learner.perception.loading import Weights
from neil.learner.perception.pixels import Patches
from neil.learner.perception.tower import Focus, Tower
from neil.learner.store.records import BOXES
from neil.learner.store.views import REGION

SHORTLIST, SHORTLIST_LAYERS = 160, 2
"""Two layers before its end, the default model has all but chosen its boxes. Only so many go on from there."""
_DEFAULT_SHAPE = ("owlvit", 768, 32, 12)
"""The family, side, patch and depth of the one model for which that is measured."""


class Regions(NamedTuple):
    boxes: Tensor
    vectors: Tensor
    shift: Tensor
    scale: Tensor


class RegionEncoder:
    def __init__(self, weights: Weights, config: Any, precision: torch.dtype, broad_words: Tensor) -> None:
        """OWL-ViT has no objectness of its own, so a box is kept if it answers to one of the `broad_words`."""
        family, config = config.model_type, config.vision_config
        vision, epsilon = weights / family / "vision_model", config.layer_norm_eps
        self.patches = Patches(vision / "embeddings", config, precision, padded=family == "owlv2")
        self.tower = Tower(vision, config, precision, delicate=False)
        self._shortlists = (family, config.image_size, config.patch_size, config.num_hidden_layers) == _DEFAULT_SHAPE
        self._broad_words = broad_words.to(weights.device)
        self._positions = vision["embeddings.position_embedding.weight"].clone()
        self._positions[0] += vision["embeddings.class_embedding"]
        self._first_norm, self._last_norm = (vision.norm(f"{end}_layernorm", epsilon) for end in ("pre", "post"))
        self._merged_norm = weights.norm("layer_norm", epsilon)
        # The heads stay in float32, which the corners of boxes need.
        self._class_head = [weights.affine(f"class_head.{name}") for name in ("dense0", "logit_shift", "logit_scale")]
        self._box_head = [weights.affine(f"box_head.dense{number}") for number in range(3)]
        self._box_bias = _box_bias(self.patches.grid).to(weights.device)

    def __call__(self, resized: Tensor, extents: Tensor) -> Regions:
        """The most object-like boxes. Overlapping ones stay, because each answers best to other words.

        `extents` are (pictures, 2): the share of the model's square that each fills, across and down.
        """
        features, patches = self._features(resized)
        vectors, shift, scale = self._classify(features)
        # A patch of the padding shows nothing.
        corner = torch.stack([patches % self.patches.grid, patches // self.patches.grid], -1) / self.patches.grid
        padding = (corner >= extents[:, None]).any(-1)
        best = (self._objectness(vectors, shift, scale) - 1e3 * padding).topk(BOXES).indices

        def keep(values: Tensor) -> Tensor:
            return values.take_along_dim(best[..., None], dim=1)

        first, second, third = self._box_head
        offsets = linear(gelu(linear(gelu(linear(keep(features), *first)), *second)), *third)
        centre, sides = (offsets + self._box_bias[patches.gather(1, best)]).sigmoid().chunk(2, -1)
        boxes = torch.cat([centre - sides / 2, centre + sides / 2], -1) / extents.repeat(1, 2)[:, None]
        return Regions(boxes.clamp(0, 1), keep(vectors), keep(shift)[..., 0], keep(scale)[..., 0])

    def _features(self, resized: Tensor) -> tuple[Tensor, Tensor]:
        """(pictures, patches, width), and the number of each patch."""
        tokens = self._first_norm(pad(self.patches(resized), (0, 0, 1, 0)) + self._positions)
        if self._shortlists:
            tokens, positions = self.tower.focused(tokens, Focus(SHORTLIST_LAYERS, self._shortlist))
            return self._merged(tokens), positions[:, 1:] - 1
        features = self._merged(self.tower(tokens))
        return features, torch.arange(features.shape[1], device=features.device).expand(len(features), -1)

    def _shortlist(self, tokens: Tensor) -> Tensor:
        """The class token, and the patches that the heads like best so far."""
        return pad(self._objectness(*self._classify(self._merged(tokens))).topk(SHORTLIST).indices + 1, (1, 0))

    def _merged(self, tokens: Tensor) -> Tensor:
        tokens = self._last_norm(tokens)
        return self._merged_norm(tokens[:, 1:] * tokens[:, :1])

    def _classify(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        vectors, shift, scale = (linear(features, *affine) for affine in self._class_head)
        return normalize(vectors, dim=-1), shift, elu(scale) + 1

    def _objectness(self, vectors: Tensor, shift: Tensor, scale: Tensor) -> Tensor:
        return REGION.log_odds(vectors @ self._broad_words.T, shift, scale).logsumexp(-1)


def _box_bias(grid: int) -> Tensor:
    """The logits of the box that each patch starts from: of its own size, round its bottom right corner."""
    down, across = torch.cartesian_prod(*[torch.arange(1, grid + 1) / grid] * 2).T
    boxes = torch.stack([across, down, *torch.full((2, grid * grid), 1 / grid)], 1)
    return (boxes + 1e-4).log() - (1e-4 - boxes).log1p()
