"""The keyword arguments that `learn` and `learn_forever` share."""

from typing import TypedDict

from neil.storage import StrPath


class LearnOptions(TypedDict, total=False):
    vocabulary: StrPath | None
    """A file of names. Without one, a new base takes the starter vocabulary."""
    seeds: StrPath | None
    """A folder with one subfolder of photos for each concept."""
    iterations: int | None
    """3 by default, or one quick one after corrections alone, or for a large base that has hardly changed.

    0 encodes, trains on what people have taught since, and labels, but finds no facts.
    """
    feed: StrPath | None
    """A NELL dump or a list of phrases, as a file or URL."""
    web: bool
    """Whether to fetch photos for the concepts that have fewest."""
    contact: str | None
    """The email address or URL that `web` gives the services. NEIL_CONTACT by default."""
    web_photos: int | None
    """The most photos that `web` fetches."""
    region_model: str | None
    """For a new base: OWL-ViT or OWLv2, by name or folder."""
    scene_model: str | None
    """For a new base: SigLIP, by name or folder."""
    ray: str | None
    """The address of a Ray cluster."""


def check_names(options: LearnOptions) -> None:
    """Python accepts any name for `**options`, so a misspelt one would be ignored."""
    known = LearnOptions.__annotations__
    for name in options:
        if name not in known:
            raise TypeError(f"There is no learning option {name!r}. Choose from {', '.join(known)}.")
