"""`neil ask` and `neil facts`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from neil import KnowledgeBase
from neil.api.cli.options import DEFAULT_BASE, AsJson, Base, note, print_json
from neil.ontology import Box, Fact, InvalidInputError, NotFoundError, Relation, Status, Verdict

if TYPE_CHECKING:
    from neil.questions import Statement

commands = typer.Typer()


@commands.command()
def ask(
    question: Annotated[list[str], typer.Argument(help='For example, "what is found in Raceway", or just a name.')],
    inferred: Annotated[bool, typer.Option(help="Also give what follows from the stored facts.")] = True,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """Answer a simple question from the facts."""
    answer = KnowledgeBase(kb).ask(" ".join(question), inferred=inferred)
    if as_json:
        statements = [_statement_json(statement) for statement in answer.statements]
        print_json({"question": answer.question, "statements": statements, "reason": answer.reason})
    else:
        print(answer.reason or "\n".join(map(_statement_line, answer.statements)))


@commands.command()
def facts(
    id: Annotated[int | None, typer.Argument(help="Show this fact's evidence and history.", show_default=False)] = None,
    about: Annotated[str | None, typer.Option(metavar="NAME", help="Only facts with this concept.")] = None,
    relation: Annotated[Relation | None, typer.Option(case_sensitive=False, help="Only this relation.")] = None,
    min_confidence: Annotated[float, typer.Option(min=0, max=1, help="Only facts this sure.")] = 0,
    min_support: Annotated[int, typer.Option(min=0, help="Only facts seen in this many photos.")] = 0,
    retracted: Annotated[bool, typer.Option("--retracted", help="List retracted and vetoed facts instead.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="List at most this many.")] = None,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """List the stored facts, the surest first, or show one."""
    base = KnowledgeBase(kb)
    if id is not None:
        if any((about, relation, min_confidence, min_support, retracted, limit)):
            raise InvalidInputError("Give either a fact's id or filters for a list, not both.")
        _show_fact(base, id, as_json)
        return
    wanted = None if about is None else base.browse.concepts_named(about)
    chosen = [
        fact
        for fact in base.browse.all_facts()
        if (fact.status is not Status.BELIEVED) == retracted
        and (wanted is None or fact.subject in wanted or fact.object in wanted)
        and relation in (None, fact.relation)
        and fact.confidence >= min_confidence
        and fact.support >= min_support
    ][:limit]
    if as_json:
        print_json([_fact_json(fact) for fact in chosen])
    elif chosen:
        print("\n".join(f"{fact.id:>5}  {_fact_line(fact)}" for fact in chosen))
    else:
        note("There are no such facts.")


def _show_fact(base: KnowledgeBase, id: int, as_json: bool) -> None:
    browse = base.browse
    with browse.snapshot():
        fact = browse.facts_by_id([id]).get(id)
        if fact is None:
            raise NotFoundError(f"There is no fact {id}. `neil facts` lists them with their ids.")
        evidence, history = browse.evidence([id])[id], browse.history([id])[id]
        photos = browse.photos_by_id(e.photo_id for e in evidence)
    if as_json:
        rows = [
            {"photo": photos[e.photo_id].name, "subject_box": e.subject_box, "object_box": e.object_box}
            | {"score": e.score}
            for e in evidence
        ]
        print_json(_fact_json(fact) | {"geometry": fact.geometry, "evidence": rows, "history": history})
        return
    print(_fact_line(fact))
    print("Evidence:" if evidence else "Evidence: none")
    for e in evidence:
        places = f"{fact.subject.name}: {_place(e.subject_box)}; {fact.object.name}: {_place(e.object_box)}"
        print(f"  {e.score:.2f}  {photos[e.photo_id].name}  ({places})")
    print("History:")
    for event in history:
        when = "" if event.iteration is None else f" in iteration {event.iteration}"
        who = f"{event.provenance.source} {event.provenance.detail}".strip()
        print(f"  {event.provenance.at}  {event.event}{when} by {who}  ({_figures(event.confidence, event.support)})")


def _place(box: Box | None) -> str:
    return "whole photo" if box is None else str(box)


def _figures(confidence: float, support: int) -> str:
    return f"confidence {confidence:.2f}, {support} photo{'' if support == 1 else 's'}"


def _fact_line(fact: Fact, sentence: str | None = None) -> str:
    standing = ", confirmed" if fact.verdict is Verdict.CONFIRMED else ""
    if fact.status is not Status.BELIEVED:
        standing = f", {fact.status}"
    return f"{sentence or fact.sentence}  ({_figures(fact.confidence, fact.support)}{standing})"


def _statement_line(statement: Statement) -> str:
    if not statement.inferred:
        return _fact_line(statement.chain[0], statement.sentence)
    reasons = "; ".join(fact.sentence for fact in statement.chain)
    return f"{statement.sentence}  (confidence {statement.confidence:.2f}, inferred: {reasons})"


def _claim_json(claim: Fact | Statement) -> dict[str, object]:
    return {
        "sentence": claim.sentence,
        "subject": claim.subject.name,
        "subject_kind": claim.subject.kind,
        "relation": claim.relation,
        "object": claim.object.name,
        "object_kind": claim.object.kind,
        "confidence": claim.confidence,
        "support": claim.support,
    }


def _fact_json(fact: Fact) -> dict[str, object]:
    standing = {"status": fact.status, "verdict": fact.verdict, "iteration": fact.iteration}
    return {"id": fact.id, **_claim_json(fact), "family": fact.family, **standing, "provenance": fact.provenance}


def _statement_json(statement: Statement) -> dict[str, object]:
    return _claim_json(statement) | {"inferred": statement.inferred, "chain": list(map(_fact_json, statement.chain))}
