import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from neil import KnowledgeBase
from tests.support.real_base import learn_real_photos
from tests.support.small_base import build_small_base

pytest_plugins = ["tests.support.browser", "tests.support.neo4j_server", "tests.support.tiny_base"]

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def require():
    """Skip a test whose real part is missing on a user's machine. In CI nothing may be missing."""

    def require(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return require


@pytest.fixture(scope="session")
def data(require):
    folder = Path(__file__).parents[2] / "shared" / "data"
    require(folder.is_dir(), "the evaluation photos in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def neil():
    """Run the installed command, and check that it succeeds or, with `refused=True`, refuses cleanly."""

    def run(*arguments, refused=False, **options):
        command = [Path(sys.executable).with_name("neil"), *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert (result.returncode != 0) == refused, result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run


@pytest.fixture
def kb(tmp_path):
    """A small base written straight into the graph, for tests that need no model."""
    return build_small_base(tmp_path)


@pytest.fixture(scope="session")
def real_run(data, neil, tmp_path_factory):
    """The base that the command learnt from real photos. Tests that write take `learnt_kb`."""
    return learn_real_photos(data, tmp_path_factory.mktemp("real"), neil)


@pytest.fixture
def learnt_kb(real_run, tmp_path):
    return KnowledgeBase(shutil.copytree(real_run.kb, tmp_path / "learnt"))
