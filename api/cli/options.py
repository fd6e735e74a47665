"""What every command shares: `--kb`, `--json`, and where output goes."""

import dataclasses
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from neil.ontology.progress import Progress

Base = Annotated[Path, typer.Option("--kb", envvar="NEIL_KB", metavar="DIR", help="The knowledge base's folder.")]
DEFAULT_BASE = Path("neil-kb")
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2, default=_plain))


def note(message: str) -> None:
    """Say something that is not a result."""
    print(message, file=sys.stderr)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar a stage, with the time left, on standard error."""
    from tqdm import tqdm

    bars: dict[str, tqdm[Any]] = {}

    def close() -> None:
        while bars:
            bars.popitem()[1].close()

    def show(stage: str, done: int, total: int) -> None:
        if stage not in bars:
            close()
            # A log file gets a line now and then, not one a frame.
            bars[stage] = tqdm(desc=stage, total=total, unit="", mininterval=0.2 if sys.stderr.isatty() else 30)
        bars[stage].update(done - bars[stage].n)

    try:
        yield show
    finally:
        close()


def _plain(value: Any) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
