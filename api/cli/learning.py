"""`neil learn`, `label`, `evaluate` and `status`."""

import json
import shlex
import shutil
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from neil import KnowledgeBase
from neil.api.cli.options import DEFAULT_BASE, AsJson, Base, note, print_json, progress_bars
from neil.api.cli.summaries import learnt_lines, skipped_lines, status_lines
from neil.learning.options import LearnOptions
from neil.ontology import Fact, InvalidInputError
from neil.reports import Learnt

commands = typer.Typer()

FACTS_A_RELATION = 4
NoContext = Annotated[bool, typer.Option("--no-context", help="Score without the facts.")]


@commands.command()
def learn(
    photos: Annotated[list[Path] | None, typer.Argument(help="Photo files, or folders of them.")] = None,
    vocabulary: Annotated[Path | None, typer.Option(metavar="FILE", help="A CSV of name,kind, or a list.")] = None,
    seeds: Annotated[Path | None, typer.Option(metavar="DIR", help="One subfolder of photos a concept.")] = None,
    iterations: Annotated[
        int | None, typer.Option(min=0, help="3 by default, or one quick one after corrections. 0 finds no facts.")
    ] = None,
    feed: Annotated[str | None, typer.Option(metavar="FILE|URL", help="A NELL dump, or a list of phrases.")] = None,
    web: Annotated[bool, typer.Option("--web", help="Fetch photos from Wikimedia Commons and Openverse.")] = False,
    contact: Annotated[
        str | None, typer.Option(metavar="EMAIL|URL", help="Yours, for --web. NEIL_CONTACT by default.")
    ] = None,
    web_photos: Annotated[int | None, typer.Option(min=1, help="The most that --web fetches. 400 by default.")] = None,
    forever: Annotated[bool, typer.Option("--forever", help="Keep watching, and learn whatever is new.")] = False,
    interval: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Between the looks of --forever. 5 by default.")
    ] = None,
    region_model: Annotated[str | None, typer.Option(help="For new bases: OWL-ViT or OWLv2, a name or folder.")] = None,
    scene_model: Annotated[str | None, typer.Option(help="For new bases: SigLIP, a name or folder.")] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Encode and score on this Ray cluster.")] = None,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """Add photos to the base, and learn labels and facts from all that it holds."""
    if interval is not None and not forever:
        raise InvalidInputError("--interval has no use without --forever.")
    base = KnowledgeBase(kb)
    options: LearnOptions = {
        "vocabulary": vocabulary,
        "seeds": seeds,
        "iterations": iterations,
        "feed": feed,
        "web": web,
        "contact": contact,
        "web_photos": web_photos,
        "region_model": region_model,
        "scene_model": scene_model,
        "ray": ray,
    }
    if forever:
        _keep_learning(partial(base.learn_forever, *photos or (), interval=interval, **options), as_json)
        return
    with progress_bars() as progress, redirect_stdout(sys.stderr):  # Ray prints its notices
        learnt = base.learn(*photos or (), progress=progress, **options)
    if as_json:
        print_json(learnt)
        return
    print(*learnt_lines(learnt), sep="\n")
    facts = base.facts()
    for fact in _some_of_each_relation(facts):
        print(f"  {fact.sentence} ({fact.confidence:.2f}, {fact.support} photos)")
    if not facts and iterations != 0:
        print("A fact needs five different photos that show it, more often than chance. Add more photos.")
    _suggest(facts, kb, skipped=bool(learnt.skipped))


def _keep_learning(learn_forever: Callable[..., None], as_json: bool) -> None:
    bars = ExitStack()
    show = bars.enter_context(progress_bars())

    def report(learnt: Learnt) -> None:
        nonlocal show
        bars.close()  # each cycle has its own, since stages recur
        show = bars.enter_context(progress_bars())
        lines = (
            [json.dumps(asdict(learnt), default=str)]
            if as_json
            else [*learnt_lines(learnt), *skipped_lines(learnt.skipped)]
        )
        print(*lines, sep="\n", flush=True)

    # The exception unwinds whatever is under way, a download or a transaction, and finished steps have committed.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), bars:
        note("Learning whatever is new, until you press Ctrl-C.")
        learn_forever(report=report, progress=lambda *step: show(*step))
    note("Stopped. The same command goes on from here.")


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
    for line in skipped_lines(labelling.skipped):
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
    """Show what the base holds, how it grew, how good its taught concepts are, and which files were skipped."""
    overview = KnowledgeBase(kb).status()
    if as_json:
        print_json(overview)
        return
    print(*status_lines(overview), sep="\n")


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
