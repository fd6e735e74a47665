"""What learning starts from: vocabularies and seed photos."""

from neil.seeds.folders import SeedFolder, read_seed_folders
from neil.seeds.vocabulary import read_vocabulary, starter_vocabulary

__all__ = ["SeedFolder", "read_seed_folders", "read_vocabulary", "starter_vocabulary"]
