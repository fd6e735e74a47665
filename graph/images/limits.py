"""Applies NEIL's pixel limit and warning filters to Pillow for the length of a call.

Both are global to the process, so setting them for good would change them for a program that imports NEIL.
"""

import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar, cast

from PIL import Image

T = TypeVar("T")

MAX_PIXELS = 250_000_000
"""Above the largest phone and medium-format sensors."""

_FILTERS = [
    ("ignore", None, category, re.compile(r"PIL\b"), 0) for category in (Image.DecompressionBombWarning, UserWarning)
]
_changing_limit = threading.RLock()


@contextmanager
def pillow_silenced() -> Iterator[None]:
    """Ignore Pillow's warnings about sizes, which NEIL checks itself, and about odd metadata, which name no file."""
    # `catch_warnings` is not thread-safe: it would undo whatever other threads have changed meanwhile.
    filters = cast(list[object], warnings.filters)
    filters[:0] = _FILTERS
    try:
        yield
    finally:
        for entry in _FILTERS:
            with suppress(ValueError):  # another thread has reset the filters
                filters.remove(entry)


def allowing_large_photos(action: Callable[[], T]) -> T:
    """Call `action` with Pillow silenced. If Pillow's limit refuses it, call it again under `MAX_PIXELS`."""
    with pillow_silenced():
        with suppress(Image.DecompressionBombError):
            return action()
        with _changing_limit:
            before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS // 2  # Pillow refuses at twice this
            try:
                return action()
            finally:
                Image.MAX_IMAGE_PIXELS = before
