"""`neil export`."""

from pathlib import Path
from typing import Annotated

import typer

from neil import KnowledgeBase
from neil.api.cli.options import DEFAULT_BASE, Base, note

commands = typer.Typer()


@commands.command()
def export(
    format: Annotated[str, typer.Argument(help="turtle, ntriples, jsonld, graphml, coco, yolo or relations.")],
    path: Annotated[
        Path,
        typer.Argument(
            readable=False,
            help="The file to write. yolo writes a folder, and so does coco if given one. RDF is gzipped for .gz.",
        ),
    ],
    instances: Annotated[bool, typer.Option(help="Whether an RDF dump holds the photos' labels.")] = True,
    kb: Base = DEFAULT_BASE,
) -> None:
    """Write the base as RDF, a graph, a dataset or a table of facts."""
    KnowledgeBase(kb).export(format, path, instances=instances)
    note(f"Wrote {path}.")
