"""Where the networks come from, and where and how precisely they run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import snapshot_download
from PIL import Image
from torch import Tensor
from torchvision.transforms.functional import normalize, pil_to_tensor

from neil.ontology import InvalidInputError

_MODEL_FILES = ["*.json", "*.safetensors", "*.txt"]


def fetch(name: str) -> str:
    """The folder of a model, downloaded whole if need be. One that is cached whole costs no request."""
    if Path(name).is_dir():
        return name
    try:
        cached = snapshot_download(name, allow_patterns=_MODEL_FILES, local_files_only=True)
        # Another program may have cached the weights alone.
        if any(Path(cached).glob("tokenizer*")):
            return cached
    except (OSError, ValueError):
        pass
    try:
        return snapshot_download(name, allow_patterns=_MODEL_FILES)
    except Exception as error:  # the hub's client raises those of its HTTP library too
        raise InvalidInputError(f'The model "{name}" is no folder, and cannot be downloaded: {error}') from error


def load(loader: Any, folder: str) -> Any:
    """A model, tokenizer or processor."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return loader.from_pretrained(folder)
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"Cannot load the model in {folder}: {error}") from error


def load_tokenizer(folder: str) -> Any:
    tokenizer = load(transformers.AutoTokenizer, folder)
    # Without its files, transformers makes an empty tokenizer, to which all names are the same.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InvalidInputError(f"The model in {folder} lacks its tokenizer's files.")
    return tokenizer


def check_family(folder: str, model_type: str, role: str) -> None:
    found = load(transformers.AutoConfig, folder).model_type
    if found != model_type:
        raise InvalidInputError(f"The {role} model must be of the {model_type} family, not {found}.")


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fastest_precision(device: torch.device) -> torch.dtype:
    """Half precision only where the hardware has it: emulated, it is ten times slower than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    capabilities = torch.cpu.get_capabilities()
    return torch.bfloat16 if capabilities.get("avx512_bf16") or capabilities.get("amx_bf16") else torch.float32


class Preprocessor:
    """A model's own resizing and normalisation, in two steps, so that decoding threads can do the first."""

    def __init__(self, name: str, side: int) -> None:
        self.side = side
        self._settings = load(transformers.AutoImageProcessor, name)

    def resize(self, image: Image.Image) -> Tensor:
        resized: Tensor = pil_to_tensor(image.resize((self.side, self.side), Image.Resampling(self._settings.resample)))
        return resized

    def batch(self, resized: Sequence[Tensor], like: Tensor) -> Tensor:
        pixels: Tensor = torch.stack(list(resized)).to(like.device).float().div_(255)
        normalize(pixels, self._settings.image_mean, self._settings.image_std, inplace=True)
        return pixels.to(like.dtype)
