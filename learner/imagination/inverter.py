"""White noise in a feature space, and the paired dictionary that turns it into pictures.

Studies store a trial as a seed and an inverter. What `noise` and `render` make of the two must therefore never change.
"""

import hashlib
import io
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
import numpy.typing as npt
from PIL import Image, ImageOps

Floats = npt.NDArray[np.float32]

SIDE = 224
"""A rendering has the area of a square with this side."""
_BLENDED = 16


def white_noise(seed: int, size: int) -> Floats:
    """Standard normal values. NumPy may change its generators' streams; SHAKE-256 and Box-Muller cannot change."""
    bits = np.frombuffer(hashlib.shake_256(str(seed).encode()).digest(8 * size), "<u4").reshape(size, 2)
    radius, turn = ((bits + 0.5) / 2**32).T
    noise: Floats = np.asarray(np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * turn), np.float32)
    return noise


@dataclass(frozen=True, eq=False)
class Inverter:
    """A whitened feature space, and a dictionary of atoms: directions in it, each paired with a picture."""

    space: str
    """Named as in `Prior.space`."""
    aspect: float
    """Width over height."""
    mean: Floats
    whitening: Floats
    """(features, size): a feature vector lies at `(vector - mean) @ whitening` in the space of the noise."""
    keys: Floats
    """(atoms, size): unit vectors."""
    atoms: npt.NDArray[np.uint8]
    """(atoms, side, side, 3): each is the mean of pieces of many photos."""
    sharpness: float
    """How much the atoms nearest to a vector outweigh the others."""

    @cached_property
    def version(self) -> str:
        """The same for the same content, wherever it is stored."""
        digest = hashlib.sha256()
        for values in self._arrays().values():
            digest.update(repr(values.shape).encode() + values.tobytes())
        return digest.hexdigest()[:16]

    @property
    def size(self) -> int:
        """The dimensions of the noise."""
        return int(self.keys.shape[1])

    @property
    def frame(self) -> tuple[int, int]:
        """The width and height of every picture."""
        return round(SIDE * self.aspect**0.5), round(SIDE / self.aspect**0.5)

    def noise(self, seed: int) -> Floats:
        return white_noise(seed, self.size)

    def render(self, seed: int, base: Image.Image | None = None) -> Image.Image:
        """The stimulus of a trial: its noise, alone or blended evenly with a base image."""
        noise = self.picture(self.noise(seed))
        return noise if base is None else Image.blend(base.convert("RGB").resize(self.frame), noise, 0.5)

    def picture(self, vector: Floats) -> Image.Image:
        """What noise or a template looks like. Only its direction counts."""
        similarity = self.keys @ vector / (np.linalg.norm(vector) or 1) * self.size**0.5
        nearest = similarity.argsort(kind="stable")[-_BLENDED:]
        weights = np.exp(self.sharpness * (similarity[nearest] - similarity.max()))
        pixels = np.tensordot(weights / weights.sum(), self.atoms[nearest], 1)
        blend = ImageOps.autocontrast(Image.fromarray(pixels.round().astype(np.uint8)), preserve_tone=True)
        return ImageOps.fit(blend, self.frame, Image.Resampling.BICUBIC)

    def detector(self, template: Floats) -> Floats:
        """A template as a linear detector of unwhitened features: a unit direction followed by an offset."""
        direction = self.whitening @ template
        direction /= np.linalg.norm(direction)
        return np.append(direction, -direction @ self.mean).astype("<f4")

    def pack(self) -> bytes:
        content = io.BytesIO()
        np.savez_compressed(content, allow_pickle=False, **self._arrays())
        return content.getvalue()

    @classmethod
    def unpack(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content)) as arrays:
            return cls(**{name: array if array.ndim else array.item() for name, array in arrays.items()})

    def _arrays(self) -> dict[str, npt.NDArray[np.generic]]:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}
