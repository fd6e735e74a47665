"""Killed jobs leave a sound base, and resume. `make soak` sets NEIL_KILLS to 100."""

import os
import subprocess
import sys
from pathlib import Path

KILLS = int(os.environ.get("NEIL_KILLS", "6"))


def test_learning_import_forgetting_and_sync_resume_after_a_kill(neo4j, tmp_path):
    command = [sys.executable, "-m", "tests.support.kills", str(KILLS), tmp_path, neo4j.uri]
    result = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("killed after") == KILLS
