"""The format of the stored arrays: NumPy's npz, never pickled."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import numpy.typing as npt


def write_npz(arrays: Mapping[str, npt.NDArray[Any]]) -> bytes:
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **arrays)
    return content.getvalue()


def read_npz(content: bytes) -> dict[str, npt.NDArray[Any]]:
    """Reads every array, which checks its CRC."""
    with np.load(io.BytesIO(content)) as arrays:
        return dict(arrays)
