"""What `KnowledgeBase.learn` is given, read and checked before a model is loaded or anything is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

from neil.learner.files import PhotoFile, find_files, no_photos
from neil.ontology import AmbiguousNameError, Concept, Kind, Provenance, Source, Term, name_key
from neil.seeds import SeedFolder, read_seed_folders, read_vocabulary, starter_vocabulary


@dataclass(frozen=True, slots=True)
class Seeds:
    term: Term
    folder: Path
    files: list[PhotoFile]


@dataclass(frozen=True, slots=True)
class Lesson:
    places: Sequence[Path]
    files: list[PhotoFile]
    terms: list[Term]
    provenance: Provenance
    """Of the terms."""
    seeds: list[Seeds]

    @classmethod
    def read(
        cls, places: Sequence[Path], vocabulary: Path | None, seeds: Path | None, known: Sequence[Concept], base: Path
    ) -> Self:
        """`known` are the concepts of the base, and `base` its folder."""
        if vocabulary:
            terms, provenance = read_vocabulary(vocabulary), Provenance(Source.VOCABULARY, vocabulary.name)
        else:
            terms, provenance = [] if known else starter_vocabulary(), Provenance(Source.STARTER)
        files = find_files(places, base)
        if places and not files:
            raise no_photos(places, [])
        seeded = [
            Seeds(_seeded_term(seed, [*known, *terms]), seed.folder, find_files([seed.folder], base))
            for seed in (read_seed_folders(seeds) if seeds else ())
        ]
        return cls(places, files, terms, provenance, seeded)

    @property
    def every_file(self) -> list[PhotoFile]:
        """The photos and the seeds, each once."""
        files: dict[Path, PhotoFile] = {}
        for file in chain(self.files, *(seeds.files for seeds in self.seeds)):
            files.setdefault(file.path, file)
        return list(files.values())


def _seeded_term(seed: SeedFolder, known: Sequence[Concept | Term]) -> Term:
    """A folder that states no kind means the concept of its name, or else a new object."""
    kinds = {seed.kind} if seed.kind else {entry.kind for entry in known if name_key(entry.name) == name_key(seed.name)}
    if len(kinds) > 1:
        choices = " or ".join(f'"{seed.name}.{kind}"' for kind in sorted(kinds))
        raise AmbiguousNameError(f'"{seed.name}" names several concepts. Rename {seed.folder} to {choices}.')
    return Term(seed.name, kinds.pop() if kinds else Kind.OBJECT)
