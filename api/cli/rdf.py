"""`neil sparql`, `neil import` and `neil rdf`."""

import dataclasses
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from neil import KnowledgeBase
from neil.api.cli.options import DEFAULT_BASE, AsJson, Base, print_json
from neil.ontology import InvalidInputError
from neil.ontology.iris import Iris, shorten
from neil.ontology.queries import DEFAULT_LIMITS, GRAPH_FORMATS, TABLE_FORMATS, Limits
from neil.rdf import ONTOLOGY_FILE, SHAPES_FILE, is_plain_json

commands = typer.Typer()
rdf = typer.Typer(help="The base IRI, the OWL ontology and the SHACL shapes.", no_args_is_help=True)
commands.add_typer(rdf, name="rdf")


@commands.command()
def sparql(
    query: Annotated[str, typer.Argument(help="A SPARQL query, or - to read it from standard input.")],
    format: Annotated[str | None, typer.Option(help=f"One of {', '.join(TABLE_FORMATS | GRAPH_FORMATS)}.")] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The time limit.")] = DEFAULT_LIMITS.seconds,
    memory: Annotated[int, typer.Option(metavar="MB", help="The memory limit.")] = DEFAULT_LIMITS.megabytes,
    kb: Base = DEFAULT_BASE,
    json: AsJson = False,
) -> None:
    """Answer one read-only SPARQL query, as a table or as Turtle."""
    if query == "-":
        query = sys.stdin.read().removeprefix("\ufeff")
    base = KnowledgeBase(kb)
    formats = [format.lower()] if format else ["json", "jsonld" if json else "turtle"]
    result = base.rdf.sparql(query, formats, limits=Limits(timeout, memory))
    if result.media_type == TABLE_FORMATS["json"] and not (format or json):
        _print_table(result.json(), Iris(base.rdf.base_iri).prefixes)
    else:
        sys.stdout.buffer.writelines([result.content, b"" if result.content.endswith(b"\n") else b"\n"])


@commands.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(help="Turtle, N-Triples or JSON-LD, gzipped or not, or COCO JSON.")],
    partial: Annotated[
        bool, typer.Option("--partial", help="COCO boxes may be missing, so the photos do not become complete.")
    ] = False,
    kb: Base = DEFAULT_BASE,
    json: AsJson = False,
) -> None:
    """Add a dump, a file of concepts and facts, or COCO boxes: all of it, or nothing."""
    base = KnowledgeBase(kb)
    is_coco = is_plain_json(file)
    if partial and not is_coco:
        raise InvalidInputError(
            f"--partial is for COCO boxes, and {file.name} is read as RDF, which says itself which photos are "
            "complete. Nothing was imported."
        )
    counts = base.import_boxes(file, partial) if is_coco else base.rdf.import_file(file)
    if json:
        print_json(counts)
        return
    for name, count in dataclasses.asdict(counts).items():
        print(f"{name.replace('_', ' ').capitalize()}: {count}")


@rdf.command("base")
def base_iri(
    iri: Annotated[str | None, typer.Argument(help="The new base IRI, such as https://example.org/neil/.")] = None,
    kb: Base = DEFAULT_BASE,
    json: AsJson = False,
) -> None:
    """Show or set the IRI under which concepts, facts, photos and instances are named."""
    base = KnowledgeBase(kb)
    if iri is not None:
        base.rdf.base_iri = iri
    if json:
        print_json({"base_iri": base.rdf.base_iri})
    else:
        print(base.rdf.base_iri)


@rdf.command()
def ontology(kb: Base = DEFAULT_BASE) -> None:
    """Print the OWL ontology as Turtle. It is the same for every base."""
    sys.stdout.buffer.write(ONTOLOGY_FILE.read_bytes())


@rdf.command()
def shapes(kb: Base = DEFAULT_BASE) -> None:
    """Print the SHACL shapes as Turtle. They are the same for every base."""
    sys.stdout.buffer.write(SHAPES_FILE.read_bytes())


def _print_table(reply: dict[str, Any], prefixes: dict[str, str]) -> None:
    if "boolean" in reply:
        print("true" if reply["boolean"] else "false")
        return
    names = reply["head"]["vars"]
    rows = [
        [_cell(row[name], prefixes) if name in row else "" for name in names] for row in reply["results"]["bindings"]
    ]
    widths = [max(map(len, column)) for column in zip(names, *rows, strict=True)]
    for row in (names, ["-" * width for width in widths], *rows):
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _cell(term: dict[str, Any], prefixes: dict[str, str]) -> str:
    text = shorten(term["value"], prefixes) if term["type"] == "uri" else str(term["value"])
    return text if text.isprintable() else repr(text)[1:-1]  # a file name may hold what a terminal would obey
