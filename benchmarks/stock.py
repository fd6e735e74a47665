"""The peer: both pretrained models, used through transformers as its documentation shows, in float32."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from PIL import Image, ImageOps
from transformers import AutoProcessor, OwlViTForObjectDetection, SiglipModel

from neil.learner.perception.models import REGION_MODEL, SCENE_MODEL
from neil.ontology import Box, Concept, Label, LabelledPhoto

BATCH = 4


class Stock:
    def __init__(self) -> None:
        self.owl = OwlViTForObjectDetection.from_pretrained(REGION_MODEL)
        self.siglip = SiglipModel.from_pretrained(SCENE_MODEL)
        self.owl_processor = AutoProcessor.from_pretrained(REGION_MODEL)
        self.siglip_processor = AutoProcessor.from_pretrained(SCENE_MODEL)

    @torch.inference_mode()
    def read(self, files: Sequence[Path]) -> None:
        """The careful pipeline: both towers and the detector's heads, in batches, with no text encoded."""
        for _, images in _batches(files):
            self._regions(images, None)
            self._scene_vectors(images)

    @torch.inference_mode()
    def read_texts(self, for_owl: list[str], for_siglip: list[str]) -> None:
        self.owl.owlvit.get_text_features(**self.owl_processor(text=for_owl, truncation=True, return_tensors="pt"))
        tokens = self.siglip_processor(text=for_siglip, padding="max_length", max_length=64, return_tensors="pt")
        self.siglip.get_text_features(**tokens)

    @torch.inference_mode()
    def boxes(self, files: Sequence[Path], objects: Sequence[Concept]) -> Iterator[LabelledPhoto]:
        """Each box with its top class, the best 300 a photo."""
        tokens = self.owl_processor(text=[f"a photo of a {c.name}" for c in objects], return_tensors="pt")
        queries = self.owl.owlvit.get_text_features(**tokens).pooler_output
        for paths, images in _batches(files):
            logits, centred = self._regions(images, queries.expand(len(images), -1, -1))
            for path, image, (scores, classes), boxes in zip(
                paths, images, (photo.sigmoid().max(-1) for photo in logits), centred, strict=True
            ):
                boxes = torch.cat([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]], 1) * torch.tensor(image.size * 2)
                best = scores.topk(300).indices.tolist()
                labels = (Label(objects[classes[n]].id, Box(*boxes[n].tolist()), float(scores[n])) for n in best)
                yield LabelledPhoto(path.name, *image.size, tuple(labels))

    @torch.inference_mode()
    def scenes(self, files: Sequence[Path], scenes: Sequence[Concept]) -> Iterator[LabelledPhoto]:
        texts = [f"this is a photo of {scene.name}." for scene in scenes]
        tokens = self.siglip_processor(text=texts, padding="max_length", max_length=64, return_tensors="pt")
        names = torch.nn.functional.normalize(self.siglip.get_text_features(**tokens).pooler_output)
        for paths, images in _batches(files):
            shares = (self._scene_vectors(images) @ names.T * self.siglip.logit_scale.exp()).softmax(1)
            for path, image, scores in zip(paths, images, shares.tolist(), strict=True):
                labels = (Label(scene.id, None, score) for scene, score in zip(scenes, scores, strict=True))
                yield LabelledPhoto(path.name, *image.size, tuple(labels))

    def _regions(self, images: list[Image.Image], queries: Any) -> tuple[torch.Tensor, torch.Tensor]:
        feature_map, _ = self.owl.image_embedder(self.owl_processor(images=images, return_tensors="pt").pixel_values)
        features = feature_map.flatten(1, 2)
        return self.owl.class_predictor(features, queries)[0], self.owl.box_predictor(features, feature_map)

    def _scene_vectors(self, images: list[Image.Image]) -> torch.Tensor:
        pixels = self.siglip_processor(images=images, return_tensors="pt")
        return torch.nn.functional.normalize(self.siglip.get_image_features(**pixels).pooler_output)


def _batches(files: Sequence[Path]) -> Iterator[tuple[Sequence[Path], list[Image.Image]]]:
    for start in range(0, len(files), BATCH):
        paths = files[start : start + BATCH]
        yield paths, [ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in paths]
