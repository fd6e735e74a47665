"""`neil vocab`, `neil instances` and `neil judge`: what people tell the learner."""

from enum import StrEnum
from typing import Annotated

import typer

from neil import KnowledgeBase
from neil.api.cli.options import DEFAULT_BASE, AsJson, Base, print_json
from neil.api.cli.vocab import By, vocab
from neil.ontology import Instance, Kind, Relation, Verdict

commands = typer.Typer()
judge = typer.Typer(help="Confirm or reject a fact or an instance. Verdicts outrank the learner.", no_args_is_help=True)
commands.add_typer(vocab, name="vocab")
commands.add_typer(judge, name="judge")


class Word(StrEnum):
    CONFIRM = "confirm"
    REJECT = "reject"
    WITHDRAW = "withdraw"

    @property
    def verdict(self) -> Verdict | None:
        return {Word.CONFIRM: Verdict.CONFIRMED, Word.REJECT: Verdict.REJECTED}.get(self)


@commands.command()
def instances(
    name: str,
    kind: Annotated[Kind | None, typer.Option(case_sensitive=False)] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9)] = 20,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """List a concept's best instances, each with the terms of its score."""
    base = KnowledgeBase(kb)
    found = base.instances(name, kind, limit)
    if as_json:
        print_json(found)
        return
    photos = base.browse.photos_by_id(instance.photo_id for instance in found)
    names = {concept.id: concept.name for concept in base.concepts()}
    for instance in found:
        place = f"{photos[instance.photo_id].name} {instance.box or ''}".strip()
        print(f"{instance.id:>7}  {instance.verdict or f'{instance.score:.2f}'}  {place}  {_terms(instance, names)}")


@judge.command("fact")
def judge_fact(
    word: Annotated[Word, typer.Argument(case_sensitive=False)],
    subject: str,
    relation: Annotated[Relation, typer.Argument(case_sensitive=False)],
    object: str,
    by: By = "",
    kb: Base = DEFAULT_BASE,
) -> None:
    """Judge a fact. Confirming one that the learner has not found asserts it."""
    fact = KnowledgeBase(kb).judge_fact(subject, relation, object, word.verdict, by)
    print(f"{fact.sentence}: {fact.status}")


@judge.command("instance")
def judge_instance(
    word: Annotated[Word, typer.Argument(case_sensitive=False)],
    id: Annotated[int, typer.Argument(min=1, max=2**63 - 1, help="As `neil instances` lists it.")],
    by: By = "",
    kb: Base = DEFAULT_BASE,
) -> None:
    """Judge an instance. The verdict trains its concept's detector."""
    instance = KnowledgeBase(kb).judge_instance(id, word.verdict, by)
    print(f"Instance {instance.id}: {instance.verdict or 'no verdict'}")


def _terms(instance: Instance, names: dict[int, str]) -> str:
    return ", ".join(f"{names[other] if other else name} {value:+.2f}" for name, value, other in instance.terms)
