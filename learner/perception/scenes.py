"""The scene encoder: SigLIP sees the whole photo, and gives the second view of each box."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear, normalize
from transformers import SiglipModel

from neil.learner.perception.loading import Preprocessor, check_family, load, load_tokenizer

BOX_ATTENTION = 0.5
"""Flattens the pooling head's attention in a box, so that one striking patch does not speak for all of it."""


class SceneEncoder:
    def __init__(self, folder: str, device: torch.device, precision: torch.dtype) -> None:
        check_family(folder, "siglip", "scene")
        self._folder = folder
        self._model = load(SiglipModel, folder).float()
        self.preprocessor = Preprocessor(folder, self._model.config.vision_config.image_size)
        self.size: int = self._model.config.vision_config.hidden_size
        self._tower = self._model.vision_model.to(device, precision)
        self._tower.use_head = False  # `pool` runs it for every box at once

    @cached_property
    def _tokenizer(self) -> Any:
        """Slow to load, and photos do without it."""
        return load_tokenizer(self._folder)

    @torch.no_grad()
    def read(self, texts: Sequence[str]) -> Tensor:
        """A unit vector for each text."""
        # SigLIP was trained on lower-case text padded to full length, and fails silently on any other.
        tokens = self._tokenizer(
            [text.lower() for text in texts],
            padding="max_length",
            truncation=True,
            max_length=self._model.config.text_config.max_position_embeddings,
            return_tensors="pt",
        )
        return normalize(self._model.text_model(input_ids=tokens.input_ids).pooler_output, dim=-1)

    def features(self, resized: Sequence[Tensor]) -> Tensor:
        """(photos, patches, width): the costly step."""
        pixels = self.preprocessor.batch(resized, like=next(self._tower.parameters()))
        features: Tensor = self._tower(pixel_values=pixels).last_hidden_state
        return features

    def pool(self, features: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        """A vector for each photo and one for each box, from the pooling head masked to the box's patches."""
        head = self._tower.head
        attention = head.attention
        query, key, value = (
            linear(source, weight, bias).unflatten(-1, (attention.num_heads, -1)).transpose(1, 2)
            for source, weight, bias in zip(
                (head.probe, features, features),
                attention.in_proj_weight.chunk(3),
                attention.in_proj_bias.chunk(3),
                strict=True,
            )
        )
        whole = (query @ key.mT).float() / math.sqrt(attention.head_dim)
        in_boxes = BOX_ATTENTION * whole + _coverage(boxes, math.isqrt(features.shape[1])).log()[:, None]
        weights = torch.cat([whole, in_boxes], dim=2).softmax(-1).to(value.dtype)
        pooled = attention.out_proj((weights @ value).transpose(1, 2).flatten(2))
        vectors = normalize((pooled + head.mlp(head.layernorm(pooled))).float(), dim=-1)
        return vectors[:, 0], vectors[:, 1:]


def _coverage(boxes: Tensor, grid: int) -> Tensor:
    """(photos, boxes, patches): the share of each patch that lies in each box, never quite zero."""
    edges = torch.arange(grid + 1, device=boxes.device)
    corners = (boxes * grid)[..., None]
    across, down = (corners[:, :, 2:].minimum(edges[1:]) - corners[:, :, :2].maximum(edges[:-1])).clamp(min=0).unbind(2)
    return (down[..., :, None] * across[..., None, :]).flatten(2) + 1e-9
