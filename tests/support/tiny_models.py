"""Randomly initialised models of the real classes, small enough to encode a photo in a millisecond.

They know nothing, but alike pixels get alike vectors, so a run on drawn photos has labels, detectors and facts.
"""

import random
import string

from PIL import Image, ImageDraw

WORDS = {
    "object": ["ball", "brick", "kite", "lamp", "ring", "wheel"],
    "scene": ["field", "harbor", "street"],
    "attribute": ["round", "striped"],
}
_TOWER = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
# OWL-ViT pools a text at its highest token, so the end mark comes last.
_TOKENS = ["<pad>", "<unk>", *string.ascii_lowercase, *string.digits, "<end>"]


def build_tiny_models(folder, seed=0):
    """The `region_model` and `scene_model` options of `learn`. Another seed gives other weights under equal names."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    text = {**_TOWER, "vocab_size": len(_TOKENS), "max_position_embeddings": 48}
    text |= {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": len(_TOKENS) - 1}
    vision = {**_TOWER, "image_size": 48, "patch_size": 4}  # 144 patches, of which 128 become boxes
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(seed)
        region = transformers.OwlViTForObjectDetection(
            transformers.OwlViTConfig(text_config=text, vision_config=vision, projection_dim=32)
        )
        scene = transformers.SiglipModel(transformers.SiglipConfig(text_config=text, vision_config=vision))
        for weights in (*region.parameters(), *scene.parameters()):
            if weights.dim() > 1:
                weights.normal_(0, weights[0].numel() ** -0.5)
        # Without these, the ending and the positions that all names share would drown their letters.
        for embeddings in (region.owlvit.text_model.embeddings, scene.text_model.embeddings):
            embeddings.position_embedding.weight.zero_()
            embeddings.token_embedding.weight[[0, -1]] = 0
        # Boxes about half a photo wide, and scores that are neither all low nor all high.
        region.box_head.dense2.bias.copy_(torch.tensor([0, 0, 2.5, 2.5]))
        for head, bias in ((region.class_head.logit_shift, -0.3), (region.class_head.logit_scale, 12)):
            head.weight.zero_()
            head.bias.fill_(bias)

    options = {}
    for role, model, processor in (
        ("region", region, transformers.OwlViTImageProcessor),
        ("scene", scene, transformers.SiglipImageProcessor),
    ):
        options[f"{role}_model"] = str(folder / f"tiny-{role}")
        for part in (model, processor(size={"height": 48, "width": 48}), _tokenizer()):
            part.save_pretrained(folder / f"tiny-{role}")
    return options


def _tokenizer():
    """One token a letter."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    letters = Tokenizer(models.BPE({token: id for id, token in enumerate(_TOKENS)}, [], unk_token="<unk>"))
    letters.normalizer, letters.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    letters.post_processor = processors.TemplateProcessing("$A <end>", special_tokens=[("<end>", len(_TOKENS) - 1)])
    return PreTrainedTokenizerFast(tokenizer_object=letters, pad_token="<pad>", unk_token="<unk>", eos_token="<end>")


def draw_photo(number, size=(96, 64)):
    """Coloured shapes on a coloured ground. The number decides them."""
    chance, (width, height) = random.Random(number), size
    image = Image.new("RGB", size, tuple(chance.randbytes(3)))
    pen = ImageDraw.Draw(image)
    for _ in range(4):
        left, top = chance.uniform(0, 0.7) * width, chance.uniform(0, 0.7) * height
        shape = chance.choice([pen.ellipse, pen.rectangle])
        shape((left, top, left + 0.3 * width, top + 0.3 * height), tuple(chance.randbytes(3)))
    return image


def draw_photos(folder, numbers):
    """A folder with `NNN.png` for each number."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        draw_photo(number).save(folder / f"{number:03}.png")
    return folder


def write_words(path):
    path.write_text("\n".join(["name,kind", *(f"{name},{kind}" for kind, names in WORDS.items() for name in names)]))
    return path
