"""`neil graphql` and `neil serve`."""

import json
import logging
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from neil import KnowledgeBase
from neil.api.cli.options import DEFAULT_BASE, AsJson, Base, note, print_json, progress_bars
from neil.ontology import InvalidInputError

if TYPE_CHECKING:
    from neil.learning.jobs import Jobs

commands = typer.Typer()


@commands.command()
def graphql(
    query: Annotated[str, typer.Argument(help="A query or mutation, or - to read one from standard input.")] = "",
    variables: Annotated[str, typer.Option(metavar="JSON", help="Its variables, as an object.")] = "{}",
    operation: Annotated[str | None, typer.Option(metavar="NAME", help="Which operation to run.")] = None,
    schema: Annotated[bool, typer.Option("--schema", help="Print the schema instead.")] = False,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """Run one GraphQL request with no server. The reply is always JSON."""
    from neil.api.graphql import Service

    service = Service(KnowledgeBase(kb))
    if schema:
        print(service)
        return
    text = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if query == "-" else query
    try:
        reply = service.run(text, _as_object(variables), operation)
        print_json(reply)
        if service.jobs.all():
            _see_through(service.jobs)
    finally:
        service.jobs.stop()
    for error in reply.get("errors") or ():
        note(f"neil: {error['message']}")
    if reply.get("errors"):
        raise typer.Exit(1)


@commands.command()
def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    token: Annotated[
        str | None,
        typer.Option(envvar="NEIL_TOKEN", help="What every request must show. Set NEIL_TOKEN to keep it out of ps."),
    ] = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Log every request, not only those that go wrong.")
    ] = False,
    kb: Base = DEFAULT_BASE,
) -> None:
    """Serve the web app, GraphQL and SPARQL."""
    from neil.api import server

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("neil").setLevel(logging.INFO if verbose else logging.WARNING)
    base = KnowledgeBase(kb)

    def announce(url: str) -> None:
        if not base.concepts():
            note(f"The base in {kb} is empty. `neil learn PHOTOS` fills it.")
        note(f"Open {url}/ for the app. Programs use {url}/graphql and {url}/sparql. Press Ctrl-C to stop.")

    server.serve(base, host, port, token, announce)


def _as_object(variables: str) -> dict[str, Any]:
    try:
        parsed = json.loads(variables)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"--variables is not JSON: {error}") from None
    if not isinstance(parsed, dict):
        raise InvalidInputError('--variables must be a JSON object, such as {"scene": "raceway"}.')
    return parsed


def _see_through(jobs: "Jobs") -> None:
    """With no server to carry on, a job that the request started has to end before the command does."""
    with progress_bars() as show:
        while not jobs.wait(timeout=0.2):
            job = jobs.get()
            show(job.stage, job.done, job.total)
    if error := jobs.get().error:
        raise error
