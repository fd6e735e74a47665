"""The `neil` command."""

import sys

import typer

from neil.api.cli import asking, exporting, learning, neo4j, rdf, serving, teaching
from neil.api.cli.options import note
from neil.ontology import NeilError

app = typer.Typer(
    help="NEIL labels photos, finds facts in them, and uses the facts to label better.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (learning, asking, teaching, exporting, rdf, neo4j, serving):
    app.add_typer(group.commands)


def main() -> None:
    try:
        app()
    except (NeilError, OSError) as error:
        note(f"neil: {error}")
        sys.exit(1)
