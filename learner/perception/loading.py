"""Where the networks come from, and where and how precisely they run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image
from torch import Tensor
from torchvision.transforms.functional import normalize, pil_to_tensor

from neil.ontology import InvalidInputError


def load(loader: Any, name: str) -> Any:
    """A model, tokenizer or processor from a folder or the hub. A cached one costs no request."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        try:
            return loader.from_pretrained(name, local_files_only=True)
        except (OSError, ValueError, TypeError):
            if Path(name).is_dir():
                raise
            return loader.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise InvalidInputError(f'Cannot load the model "{name}": {error}') from error


def check_family(name: str, model_type: str, role: str) -> None:
    found = load(transformers.AutoConfig, name).model_type
    if found != model_type:
        raise InvalidInputError(f'The {role} model must be of the {model_type} family, and "{name}" is a {found}.')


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
