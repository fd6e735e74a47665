"""The region encoder: OWL-ViT proposes the boxes and gives the first view of each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import elu, normalize
from torchvision.ops import box_convert
from transformers import OwlViTForObjectDetection

from neil.learner.perception.loading import Preprocessor, check_family, load, load_tokenizer
from neil.learner.prompts import BROAD_WORDS
from neil.learner.records import BOXES

_QUICK_GELU = 1.702


class Regions(NamedTuple):
    boxes: Tensor
    vectors: Tensor
    shift: Tensor
    scale: Tensor


class RegionEncoder:
    def __init__(self, folder: str, device: torch.device, precision: torch.dtype) -> None:
        check_family(folder, "owlvit", "region")
        self._model = load(OwlViTForObjectDetection, folder).float().to(device)
        self._tokenizer = load_tokenizer(folder)
        self.preprocessor = Preprocessor(folder, self._model.config.vision_config.image_size)
        self.size: int = self._model.config.text_config.hidden_size
        # Only the tower is worth running at half precision. Box corners need the heads' float32.
        self._tower = _with_fused_activation(self._model.owlvit.vision_model).to(precision)
        # OWL-ViT has no objectness of its own, so a box is kept if it answers to a broad word.
        self._broad_words = self.read([f"a photo of a {word}" for word in BROAD_WORDS])

    @torch.no_grad()
    def read(self, texts: Sequence[str]) -> Tensor:
        """A unit vector for each text."""
        longest = self._model.config.text_config.max_position_embeddings
        tokens = self._tokenizer(list(texts), padding=True, truncation=True, max_length=longest, return_tensors="pt")
        pooled = self._model.owlvit.text_model(**tokens.to(self._model.device)).pooler_output
        return normalize(self._model.owlvit.text_projection(pooled), dim=-1)

    def features(self, resized: Sequence[Tensor]) -> Tensor:
        """(photos, patches, width): the costly step."""
        pixels = self.preprocessor.batch(resized, like=next(self._tower.parameters()))
        tokens = self._tower.post_layernorm(self._tower(pixel_values=pixels).last_hidden_state).float()
        features: Tensor = self._model.layer_norm(tokens[:, 1:] * tokens[:, :1])
        return features

    def regions(self, features: Tensor) -> Regions:
        """The most object-like boxes. Overlapping ones stay, because each answers best to other words."""
        head = self._model.class_head
        vectors = normalize(head.dense0(features), dim=-1)
        shift, scale = head.logit_shift(features), elu(head.logit_scale(features)) + 1
        objectness = ((vectors @ self._broad_words.T + shift) * scale).logsumexp(-1)
        best = objectness.topk(BOXES).indices

        def keep(values: Tensor) -> Tensor:
            return values.take_along_dim(best[..., None], dim=1)

        centred = torch.sigmoid(self._model.box_head(keep(features)) + self._model.box_bias[best])
        boxes = box_convert(centred, "cxcywh", "xyxy").clamp(0, 1)
        return Regions(boxes, keep(vectors), keep(shift)[..., 0], keep(scale)[..., 0])


@torch.no_grad()
def _with_fused_activation(tower: Any) -> Any:
    """QuickGELU(x) is SiLU(kx) / k. With k moved into the weights, three passes over the widest tensor become one."""
    if tower.config.hidden_act == "quick_gelu":
        for layer in tower.encoder.layers:
            layer.mlp.fc1.weight.mul_(_QUICK_GELU)
            layer.mlp.fc1.bias.mul_(_QUICK_GELU)
            layer.mlp.fc2.weight.div_(_QUICK_GELU)
            layer.mlp.activation_fn = torch.nn.SiLU(inplace=True)
    return tower
