"""A base that the tiny models have learnt from drawn photos, for tests of the learner's machinery."""

import shutil

import pytest

from neil import KnowledgeBase
from tests.support.tiny_models import build_tiny_models, draw_photos, write_words

PHOTOS = 30


@pytest.fixture(scope="session")
def tiny_options(tmp_path_factory):
    """What `learn` needs to make a new base with the tiny models."""
    folder = tmp_path_factory.mktemp("tiny-models")
    return {**build_tiny_models(folder), "vocabulary": write_words(folder / "words.csv")}


@pytest.fixture(scope="session")
def tiny_run(tiny_options, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny-run")
    kb = KnowledgeBase(folder / "kb")
    kb.learn(draw_photos(folder / "photos", range(PHOTOS)), iterations=1, **tiny_options)
    kb.graph.db.close()
    return folder.rename(folder.with_name(f"{folder.name}-moved"))


@pytest.fixture
def tiny_kb(tiny_run, tmp_path):
    """The base in `tmp_path / "kb"`, with its photos 000.png to 029.png in `tmp_path / "photos"`."""
    shutil.copytree(tiny_run, tmp_path, dirs_exist_ok=True)
    kb = KnowledgeBase(tmp_path / "kb")
    kb.graph.photos.follow_base()
    return kb
