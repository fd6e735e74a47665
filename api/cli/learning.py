"""`neil learn`, `label`, `evaluate` and `status`."""

import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from neil import KnowledgeBase
from neil.api.cli.options import DEFAULT_BASE, AsJson, Base, note, print_json, progress_bars
from neil.ontology import Fact, SkippedFile

commands = typer.Typer()

FACTS_A_RELATION = 4
NoContext = Annotated[bool, typer.Option("--no-context", help="Score without the facts.")]


@commands.command()
def learn(
    photos: Annotated[list[Path] | None, typer.Argument(help="Photo files, or folders of them.")] = None,
    vocabulary: Annotated[Path | None, typer.Option(metavar="FILE", help="A CSV of name,kind, or a list.")] = None,
    seeds: Annotated[Path | None, typer.Option(metavar="DIR", help="One subfolder of photos a concept.")] = None,
    iterations: Annotated[int | None, typer.Option(min=0, help="3 by default. 0 only encodes and labels.")] = None,
    region_model: Annotated[str | None, typer.Option(help="For a new base: an OWL-ViT, by hub name or folder.")] = None,
    scene_model: Annotated[str | None, typer.Option(help="For a new base: a SigLIP, by hub name or folder.")] = None,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """Add photos to the base, and learn labels and facts from all that it holds."""
    base = KnowledgeBase(kb)
    with progress_bars() as progress:
        learnt = base.learn(
            *photos or (),
            vocabulary=vocabulary,
            seeds=seeds,
            iterations=iterations,
            region_model=region_model,
            scene_model=scene_model,
            progress=progress,
        )
    if as_json:
        print_json(learnt)
        return
    last = learnt.iterations[-1]
    print(f"Photos: {learnt.new_photos} new, {learnt.known_photos} known, {len(learnt.skipped)} skipped.")
    print(f"After iteration {last.number}: {last.instances} labels and {last.facts} facts in {last.photos} photos.")
    facts = base.facts()
    for fact in _some_of_each_relation(facts):
        print(f"  {fact.sentence} ({fact.confidence:.2f}, {fact.support} photos)")
    if not facts and iterations != 0:
        print("A fact needs five different photos that show it, more often than chance. Add more photos.")
    _suggest(facts, kb, skipped=bool(learnt.skipped))


@commands.command()
def label(
    photos: Annotated[list[Path], typer.Argument(help="Photo files, or folders of them.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write COCO JSON.")],
    everything: Annotated[bool, typer.Option("--all", help="The best 300 boxes a photo, and every scene.")] = False,
    no_context: NoContext = False,
    kb: Base = DEFAULT_BASE,
) -> None:
    """Label photos without changing the base."""
    with progress_bars() as progress:
        labelling = KnowledgeBase(kb).label(*photos, out=out, all=everything, context=not no_context, progress=progress)
    for line in _skipped(labelling.skipped):
        note(line)
    note(f"Labelled {len(labelling.photos)} photos in {out}.")


@commands.command()
def evaluate(
    photos: Annotated[Path, typer.Argument(help="A folder of photos.")],
    truth: Annotated[Path, typer.Argument(help="COCO boxes, or a CSV of file,scene.")],
    no_context: NoContext = False,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """Label photos, and score the labels against the truth. The learner never sees it."""
    with progress_bars() as progress:
        result = KnowledgeBase(kb).evaluate(photos, truth, context=not no_context, progress=progress)
    if as_json:
        print_json(result)
        return
    print(f"{'Photos':<10} {result.photos}")
    for name, score in result.headlines.items():
        print(f"{name:<10} {100 * score:.1f}")
    for problem, names in (
        ("Names that the vocabulary lacks, scored 0", result.missing_names),
        ("Photos of the truth that were not found", result.missing_photos),
        ("Photos that the truth does not list", result.unlisted_photos),
    ):
        if names:
            print(f"{problem}: {len(names)} ({', '.join(names[:5])}{', ...' if names[5:] else ''})")


@commands.command()
def status(kb: Base = DEFAULT_BASE, as_json: AsJson = False) -> None:
    """Show what the base holds, how it grew, and which files were skipped and why."""
    overview = KnowledgeBase(kb).status()
    if as_json:
        print_json(overview)
        return
    print(f"Photos     {overview.photos}")
    print(f"Concepts   {_counted(overview.concepts)}")
    print(f"Instances  {overview.instances}")
    print(f"Facts      {_counted(overview.facts)}")
    if overview.iterations:
        print("\nIteration   Photos  Instances   Facts  Rolled back  Seconds")
    for i in overview.iterations:
        print(f"{i.number:>9} {i.photos:>8} {i.instances:>10} {i.facts:>7} {i.rolled_back:>12} {i.seconds:>8.1f}")
    if overview.skipped:
        print("", *_skipped(overview.skipped), sep="\n")


def _some_of_each_relation(facts: Sequence[Fact]) -> list[Fact]:
    groups: dict[tuple[str, str], list[Fact]] = {}
    for fact in facts:
        groups.setdefault((fact.family, fact.relation), []).append(fact)
    return [fact for _, group in sorted(groups.items()) for fact in group[:FACTS_A_RELATION]]


def _suggest(facts: Sequence[Fact], kb: Path, *, skipped: bool) -> None:
    steps = [(["ask", facts[0].subject.name], "what is known of it"), (["facts"], "every fact")] if facts else []
    steps.append((["export", "coco", "labels.json"], "the labels"))
    steps.append((["status"], "the skipped files, with reasons" if skipped else "what the base holds"))
    steps.append((["serve"], "GraphQL and SPARQL"))
    # Outside an activated environment, the shell finds the command only by its path.
    program = "neil" if shutil.which("neil") else sys.argv[0]
    where = [] if kb == DEFAULT_BASE else ["--kb", str(kb)]
    print("\nNext:")
    for words, purpose in steps:
        print(f"  {shlex.join([program, *words, *where])}  # {purpose}")


def _skipped(files: Sequence[SkippedFile]) -> list[str]:
    return [f"Skipped {file.path}: {file.reason}" for file in files]


def _counted(counts: dict[str, int]) -> str:
    parts = ", ".join(f"{count} {name}" for name, count in counts.items())
    return f"{sum(counts.values())} ({parts})" if counts else "0"
