"""Which photo is meant by a file name that another tool wrote, perhaps on another machine."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from neil.ontology import InvalidInputError, LabelledPhoto, Photo

AnyPhoto = Photo | LabelledPhoto
P = TypeVar("P", bound=AnyPhoto)


@dataclass(frozen=True, slots=True)
class Matches(Generic[P]):
    photos: dict[str, P]
    """By file name, in the order of the files. No photo is here twice."""
    doubts: list[str]
    """A sentence on each match that was not made because it could go two ways."""


class _Rule(NamedTuple):
    """A file fits the photos that share one of its keys. Its first key that any photo has decides."""

    file_keys: Callable[[str], Iterable[Hashable]]
    photo_keys: Callable[[AnyPhoto], Iterable[Hashable]]


_RULES = (
    # The same name, to the letter.
    _Rule(lambda file: [file], lambda photo: [photo.name]),
    # The same name, whatever the letter case or the direction of the slashes. So too below.
    _Rule(lambda file: [_parts(file)], lambda photo: [_parts(photo.name)]),
    # The photo's name or path ends with the file's.
    _Rule(lambda file: [_parts(file)], lambda photo: {*_endings(photo.name), *_endings(_whereabouts(photo))}),
    # The file's name ends with the photo's.
    _Rule(lambda file: _endings(file), lambda photo: [_parts(photo.name)]),
)


def match_files(files: Iterable[str], photos: Sequence[P]) -> Matches[P]:
    """Each rule, the surest first, is tried on the files and photos that the ones before it have left."""
    files = list(dict.fromkeys(files))
    waiting, free = files, dict(enumerate(photos))
    matched: dict[str, P] = {}
    doubts = []
    for rule in _RULES:
        fits = _fits(rule, waiting, free)
        waiting = [file for file in waiting if file not in fits]
        claims = defaultdict(list)
        for file, numbers in fits.items():
            if len(numbers) == 1:
                claims[numbers[0]].append(file)
            else:
                first, second = (_whereabouts(photos[number]) for number in numbers[:2])
                doubts.append(f'"{file}" could be {first} or {second}. Put its folder in the file name.')
        for number, (file, *others) in claims.items():
            photo = free.pop(number)
            if others:
                doubts.append(f'Both "{file}" and "{others[0]}" could be {photo.name}.')
            else:
                matched[file] = photo
        if not waiting:
            break
    return Matches({file: matched[file] for file in files if file in matched}, doubts)


def check_size(file: str, width: float | None, height: float | None, photo: AnyPhoto) -> None:
    """Refuse boxes that were drawn on the photo at another size, as far as that size is known."""
    width, height = width or photo.width, height or photo.height
    if (width, height) != (photo.width, photo.height):
        raise InvalidInputError(
            f'"{file}" is given a size of {width:g} x {height:g} pixels, but the photo has '
            f"{photo.width} x {photo.height}. Boxes must be in pixels of the upright photo"
            + (", after its EXIF rotation." if (height, width) == (photo.width, photo.height) else ".")
        )


def _fits(rule: _Rule, files: Iterable[str], photos: Mapping[int, AnyPhoto]) -> dict[str, list[int]]:
    """The numbers of the photos that each file could be, for the files that could be any."""
    index = defaultdict(list)
    for number, photo in photos.items():
        for key in rule.photo_keys(photo):
            index[key].append(number)
    return {
        file: numbers for file in files if (numbers := next(filter(None, map(index.get, rule.file_keys(file))), []))
    }


def _whereabouts(photo: AnyPhoto) -> str:
    return str(photo.path) if isinstance(photo, Photo) and photo.path else photo.name


def _parts(path: str) -> tuple[str, ...]:
    parts = unicodedata.normalize("NFKC", path).strip().casefold().replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", "."))


def _endings(path: str) -> list[tuple[str, ...]]:
    """The longest first."""
    parts = _parts(path)[-64:]  # deeper than any real folder, and keeps the work small
    return [parts[start:] for start in range(len(parts))]
