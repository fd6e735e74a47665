"""`neil neo4j`."""

from typing import Annotated

import typer

from neil import KnowledgeBase
from neil.api.cli.options import DEFAULT_BASE, AsJson, Base, note, print_json, progress_bars

commands = typer.Typer()
neo4j = typer.Typer(help="Keep a copy of the base in Neo4j, and take back the edits made there.", no_args_is_help=True)
commands.add_typer(neo4j, name="neo4j")


@neo4j.command()
def connect(
    uri: Annotated[str, typer.Argument(help="Such as bolt://localhost:7687.")],
    user: Annotated[str, typer.Option(help="The user, whose password is read from NEIL_NEO4J_PASSWORD.")] = "neo4j",
    database: Annotated[str, typer.Option(help="The database on that server.")] = "neo4j",
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """Sync with a server now, and at each iteration from now on."""
    base = KnowledgeBase(kb)
    base.create()
    base.neo4j.connect(uri, user, database)
    sync(kb, as_json)


@neo4j.command()
def sync(kb: Base = DEFAULT_BASE, as_json: AsJson = False) -> None:
    """Take the edits made in Cypher, and bring Neo4j up to date."""
    with progress_bars() as progress:
        synced = KnowledgeBase(kb).neo4j.sync(progress)
    if as_json:
        print_json(synced)
        return
    for reason in synced.pulled.refused:
        note(f"Not taken: {reason}")
    for fact in synced.pulled.facts:
        print(f"{(fact.verdict or 'verdict withdrawn').capitalize()} in Neo4j: {fact.sentence}")
    print(f"Updated in Neo4j: {synced.concepts:,} concepts, {synced.facts:,} facts, {synced.photos:,} photos.")


@neo4j.command()
def status(kb: Base = DEFAULT_BASE, as_json: AsJson = False) -> None:
    """Check that the server answers, and say whether a sync is due."""
    state = KnowledgeBase(kb).neo4j.status()
    if as_json:
        print_json(state)
        return
    print(f"Server:        {state.server.uri}, user {state.server.user}, database {state.server.database}")
    print(f"Last sync:     {state.synced_at or 'never'}")
    print(f"Up to date:    {'yes' if state.current else 'no'}")
    print(f"Edits waiting: {state.waiting_edits}")


@neo4j.command()
def disconnect(
    remove: Annotated[bool, typer.Option("--remove", help="Also take this base's nodes out of Neo4j.")] = False,
    kb: Base = DEFAULT_BASE,
) -> None:
    """Stop syncing."""
    KnowledgeBase(kb).neo4j.disconnect(remove=remove)
    note("This base no longer syncs with Neo4j.")
