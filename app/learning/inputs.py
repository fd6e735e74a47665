"""What `KnowledgeBase.learn` is given, read and checked before a model is loaded or anything is written."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Self

from neil.learner.ingest.files import PhotoFile, find_files, no_photos
from neil.learner.schedule import ITERATIONS
from neil.learning.options import LearnOptions, check_names
from neil.ontology import AmbiguousNameError, Concept, InvalidInputError, Kind, Provenance, Source, Term, name_key
from neil.seeds import SeedFolder, read_seed_folders, read_vocabulary, starter_vocabulary
from neil.storage import Storage, StrPath

if TYPE_CHECKING:
    from neil.seeds.web.settings import WebSettings


@dataclass(frozen=True, slots=True)
class Sources:
    """Where a learner finds photos and names."""

    photos: list[Path]
    vocabulary: Path | None
    seeds: Path | None
    feed: str | None

    @classmethod
    def of(cls, photos: Sequence[StrPath], options: LearnOptions) -> Self:
        vocabulary, seeds, feed = options.get("vocabulary"), options.get("seeds"), options.get("feed")
        return cls(
            list(map(Path, photos)),
            Path(vocabulary) if vocabulary else None,
            Path(seeds) if seeds else None,
            os.fspath(feed) if feed else None,
        )


@dataclass(frozen=True, slots=True)
class Plan:
    """How it learns from them."""

    iterations: int
    region_model: str | None
    scene_model: str | None
    web: WebSettings | None
    ray: str | None = None
    """The address of a cluster."""
    as_needed: bool = False
    """Whether one quick iteration will do after corrections alone, or for a base that has hardly changed."""

    @classmethod
    def of(cls, options: LearnOptions) -> Self:
        check_names(options)
        iterations, contact, web_photos = options.get("iterations"), options.get("contact"), options.get("web_photos")
        if iterations is not None and iterations < 0:
            raise InvalidInputError("The number of iterations cannot be negative.")
        settings = None
        if options.get("web"):
            from neil.seeds.web.settings import WebSettings

            settings = WebSettings.choose(contact, web_photos)
        elif contact or web_photos is not None:
            raise InvalidInputError("A contact and a number of web photos have no use without --web.")
        count = ITERATIONS if iterations is None else iterations
        models = options.get("region_model"), options.get("scene_model")
        return cls(count, *models, settings, options.get("ray"), as_needed=iterations is None)


@dataclass(frozen=True, slots=True)
class Seeds:
    term: Term
    folder: Path
    files: list[PhotoFile]


@dataclass(frozen=True, slots=True)
class Inputs:
    places: Sequence[Path]
    files: list[PhotoFile]
    terms: list[Term]
    provenance: Provenance
    """Of the terms."""
    seeds: list[Seeds]
    whole: bool = True
    """False if these are only the new files of watched folders. Then it is no error if none is a photo."""

    @classmethod
    def read(cls, sources: Sources, storage: Storage) -> Self:
        known = known_names(storage)
        terms, provenance = read_terms(sources.vocabulary, known)
        files = find_files(sources.photos, storage.folder)
        if sources.photos and not files:
            raise no_photos(sources.photos, [])
        seeded = [
            Seeds(seeded_term(seed, [*known, *terms]), seed.folder, find_files([seed.folder], storage.folder))
            for seed in (read_seed_folders(sources.seeds) if sources.seeds else ())
        ]
        return cls(sources.photos, files, terms, provenance, seeded)

    @property
    def every_file(self) -> list[PhotoFile]:
        """The photos and the seeds, each once."""
        files: dict[Path, PhotoFile] = {}
        for file in chain(self.files, *(seeds.files for seeds in self.seeds)):
            files.setdefault(file.path, file)
        return list(files.values())


def known_names(storage: Storage) -> list[Concept | Term]:
    """Also those that concepts had before they were renamed, merged or retired."""
    return [*storage.graph.concepts.all(), *storage.graph.concepts.past_names()] if storage.exists else []


def read_terms(vocabulary: Path | None, known: Sequence[Concept | Term]) -> tuple[list[Term], Provenance]:
    """Those of the file, or else the starter's for a base that has none."""
    if vocabulary:
        return read_vocabulary(vocabulary), Provenance(Source.VOCABULARY, vocabulary.name)
    return [] if known else starter_vocabulary(), Provenance(Source.STARTER)


def seeded_term(seed: SeedFolder, known: Sequence[Concept | Term]) -> Term:
    """A folder that states no kind means the concept of its name, or else a new object."""
    kinds = {seed.kind} if seed.kind else {entry.kind for entry in known if name_key(entry.name) == name_key(seed.name)}
    if len(kinds) > 1:
        choices = " or ".join(f'"{seed.name}.{kind}"' for kind in sorted(kinds))
        raise AmbiguousNameError(f'"{seed.name}" names several concepts. Rename {seed.folder} to {choices}.')
    return Term(seed.name, kinds.pop() if kinds else Kind.OBJECT)
