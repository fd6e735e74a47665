"""The `neil` command."""

import errno
import io
import sys

import typer

from neil.api.cli import asking, exporting, learning, neo4j, rdf, review, serving, studies, teaching, upkeep
from neil.api.cli.options import note
from neil.ontology import NeilError
from neil.storage import DatabaseError

app = typer.Typer(
    help="NEIL labels photos, finds facts in them, and uses the facts to label better.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (learning, asking, teaching, review, studies, exporting, rdf, neo4j, serving, upkeep):
    app.add_typer(group.commands)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file name need not be valid text
    try:
        app()
    except (NeilError, OSError, DatabaseError) as error:
        note(f"neil: {_explained(error)}")
        sys.exit(1)


def _explained(error: Exception) -> str:
    if isinstance(error, DatabaseError):
        return f"The base cannot be read: {error}. `neil check` says more."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. The base is intact: make room, and run the same command again."
    return str(error)
