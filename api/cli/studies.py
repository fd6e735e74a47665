"""`neil imagine`: running a study."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from neil import KnowledgeBase
from neil.api.cli import estimates
from neil.api.cli.estimates import Cohort, StudyName
from neil.api.cli.options import DEFAULT_BASE, AsJson, Base, note, print_json, progress_bars
from neil.ontology import InvalidInputError
from neil.ontology.studies import MODEL_TRIALS, TRIALS_EACH, Participant, Role, Space

commands = typer.Typer()
imagine = typer.Typer(help="Show noise to people or a model, and turn the answers into priors.", no_args_is_help=True)
commands.add_typer(imagine, name="imagine")
imagine.add_typer(estimates.commands)

Consent = Annotated[Path | None, typer.Option(metavar="FILE", help="The text that participants must agree to.")]
_PICTURE = "a file, or an id from `neil instances`. May be repeated."
Yes = Annotated[list[str] | None, typer.Option(metavar="PICTURE", help=f"One that shows the concept: {_PICTURE}")]
No = Annotated[list[str] | None, typer.Option(metavar="PICTURE", help=f"One that does not: {_PICTURE}")]


@imagine.command()
def create(
    concept: Annotated[str, typer.Argument(help="An object of the vocabulary.")],
    name: Annotated[str | None, typer.Option(help="By default, the concept's.")] = None,
    consent: Consent = None,
    question: Annotated[str | None, typer.Option(help='By default, "Do you see a CONCEPT?"')] = None,
    trials: Annotated[int, typer.Option(help="For each participant, besides catch trials.")] = TRIALS_EACH,
    space: Annotated[Space, typer.Option(case_sensitive=False, help="Only region gives priors.")] = Space.REGION,
    aspect: Annotated[float | None, typer.Option(help="Width over height. By default, the concept's usual.")] = None,
    base_yes: Yes = None,
    base_no: No = None,
    seed: Annotated[int | None, typer.Option(help="Of the first trial. By default, a random one.")] = None,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """Start a study, with an inverter trained on the base's photos. With base images, the noise lies over them."""
    with progress_bars() as progress:
        study = KnowledgeBase(kb).imagine.create(
            concept,
            name=name,
            consent=_read_text(consent) or "",
            question=question,
            trials=trials,
            space=space,
            aspect=aspect,
            base_yes=_sources(base_yes),
            base_no=_sources(base_no),
            seed=seed,
            progress=progress,
        )
    if as_json:
        print_json(study)
    else:
        print(f'Created the study "{study.name}" in the {study.space} space, with inverter {study.inverter}.')


@imagine.command("list")
def list_studies(kb: Base = DEFAULT_BASE, as_json: AsJson = False) -> None:
    """List the studies."""
    studies = KnowledgeBase(kb).imagine.studies()
    if as_json:
        print_json(studies)
        return
    for study in studies:
        print(f"{study.name:<24} {study.space:<7} {'open' if study.open else 'closed':<7} {study.question}")


@imagine.command()
def show(study: StudyName, kb: Base = DEFAULT_BASE, as_json: AsJson = False) -> None:
    """Show a study's catch pictures and participants."""
    studies = KnowledgeBase(kb).imagine
    found, participants = studies.study(study), studies.participants(study)
    catch, base = (studies.pictures(study, role) for role in (Role.CATCH, Role.BASE))
    if as_json:
        people = list(map(_participant, participants))
        print_json(asdict(found) | {"catch_pictures": catch, "base_images": base, "participants": people})
        return
    print(f"{found.name} ({'open' if found.open else 'closed'}): {found.question}")
    print(f"Noise:          {found.space} space, inverter {found.inverter}, {len(base) or 'no'} base images")
    pictures = ", ".join(f"{picture.id} ({'yes' if picture.shows else 'no'})" for picture in catch)
    print(f"Catch pictures: {pictures or 'none, so nobody is screened'}")
    for one in participants:
        print(_describe(one))


@imagine.command()
def edit(
    study: StudyName,
    consent: Consent = None,
    open: Annotated[bool | None, typer.Option("--open/--close", help="A closed study's links show no trials.")] = None,
    kb: Base = DEFAULT_BASE,
) -> None:
    """Close or open a study, or set its consent text before anybody has agreed."""
    edited = KnowledgeBase(kb).imagine.edit(study, consent=_read_text(consent), open=open)
    print(f"{edited.name}: {'open' if edited.open else 'closed'}, {'with' if edited.consent else 'no'} consent text")


@imagine.command()
def delete(
    study: StudyName,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    kb: Base = DEFAULT_BASE,
) -> None:
    """Delete a study with its participants, answers and priors."""
    studies = KnowledgeBase(kb).imagine
    answers = sum(participant.answered for participant in studies.participants(study))
    if not yes:
        typer.confirm(f'Delete "{study}" with its {answers:,} answers and its priors?', abort=True, err=True)
    studies.delete(study)
    note(f'Deleted "{study}".')


@imagine.command()
def catch(
    study: StudyName,
    yes: Yes = None,
    no: No = None,
    remove: Annotated[int | None, typer.Option(metavar="ID", help="Take back a picture that was approved.")] = None,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """Approve easy pictures for catch trials. Participants will see them."""
    studies = KnowledgeBase(kb).imagine
    if yes or no:
        studies.approve(study, yes=_sources(yes), no=_sources(no))
    if remove is not None:
        studies.disapprove(study, remove)
    pictures = studies.pictures(study)
    if as_json:
        print_json(pictures)
        return
    for picture in pictures:
        print(f"{picture.id:>5}  {'yes' if picture.shows else 'no'}")


@imagine.command()
def invite(
    study: StudyName,
    count: Annotated[int, typer.Option(help="How many people.")] = 1,
    cohort: Cohort = None,
    url: Annotated[str, typer.Option(help="Where participants reach `neil serve`.")] = "http://127.0.0.1:8000",
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """Make a private link for each new participant."""
    studies = KnowledgeBase(kb).imagine
    invited = [(one, f"{url.rstrip('/')}{one.path}") for one in studies.invite(study, count, cohort=cohort)]
    if not studies.pictures(study):
        note("This study has no catch pictures, so nobody is screened. `neil imagine catch` approves some.")
    if as_json:
        print_json([_participant(one) | {"url": link} for one, link in invited])
        return
    for one, link in invited:
        print(f"{one.pseudonym}  {link}")


@imagine.command()
def withdraw(
    study: StudyName,
    participant: Annotated[str, typer.Argument(help="A pseudonym, or a worker id from an imported file.")],
    kb: Base = DEFAULT_BASE,
) -> None:
    """Delete a participant's answers, and make the study's priors again without them."""
    gone = KnowledgeBase(kb).imagine.withdraw(study, participant)
    print(f"Deleted {gone.pseudonym} and {gone.answered + gone.catch_answered:,} answers.")


@imagine.command()
def observe(
    study: StudyName,
    trials: Annotated[int, typer.Option(help="How many more.")] = MODEL_TRIALS,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """Have a model answer trials. All that comes of them is model-labelled."""
    with progress_bars() as progress:
        model = KnowledgeBase(kb).imagine.observe(study, trials, progress=progress)
    if as_json:
        print_json(_participant(model))
    else:
        print(_describe(model))


@imagine.command()
def export_stimuli(
    study: StudyName,
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    count: Annotated[int | None, typer.Option(help="How many to have exported in all, besides catch trials.")] = None,
    per_task: Annotated[int | None, typer.Option(help="Also write tasks.csv, with so many files a row.")] = None,
    kb: Base = DEFAULT_BASE,
) -> None:
    """Write stimuli as files with a CSV, for a study that runs elsewhere."""
    with progress_bars() as progress:
        trials = KnowledgeBase(kb).imagine.export_stimuli(study, folder, count, per_task=per_task, progress=progress)
    catches = sum(trial.role is Role.CATCH for trial in trials)
    note(f"Wrote {len(trials):,} stimuli to {folder}, of which {catches:,} are catch trials.")


@imagine.command()
def import_answers(
    study: StudyName,
    file: Annotated[Path, typer.Argument(help="CSV with participant, stimulus and answer, or Mechanical Turk's.")],
    cohort: Cohort = None,
    model: Annotated[str | None, typer.Option(help="If a model gave the answers, its name.")] = None,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """Take in answers to exported stimuli. Importing a file twice changes nothing."""
    imported = KnowledgeBase(kb).imagine.import_answers(study, file, cohort=cohort, model=model)
    if as_json:
        print_json(imported)
        return
    others = {
        "known already": imported.known,
        "answered otherwise before, and left so": imported.changed,
        "blank": imported.blank,
        "in rejected assignments": imported.rejected,
        "rows of participants who withdrew": imported.withdrawn,
    }
    print(f"{imported.new:,} new answers", *(f"{count:,} {what}" for what, count in others.items() if count), sep="; ")


@imagine.command()
def answers(study: StudyName, kb: Base = DEFAULT_BASE) -> None:
    """Print every answer, with its response time, as CSV."""
    print(KnowledgeBase(kb).imagine.answers_csv(study), end="")


def _sources(pictures: list[str] | None) -> list[str | int]:
    return [int(picture) if picture.isdecimal() and len(picture) < 19 else picture for picture in pictures or ()]


def _read_text(path: Path | None) -> str | None:
    try:
        return path.read_text("utf-8-sig") if path else None
    except UnicodeDecodeError:
        raise InvalidInputError(f"{path} is not UTF-8 text. Save it as plain text in UTF-8.") from None


def _participant(one: Participant) -> dict[str, object]:
    return asdict(one) | {"observer": one.observer, "label": one.observer.label, "careless": one.careless}


def _describe(one: Participant) -> str:
    facts = [
        f"{one.answered:,} trials",
        one.model and f"{one.observer.label} by {one.model}",
        one.cohort and f"cohort {one.cohort}",
        one.catch_answered and f"{one.catch_right} of {one.catch_answered} catch trials right",
        one.careless and "dropped as careless",
        one.mean_milliseconds and f"{one.mean_milliseconds:,.0f} ms an answer",
        one.path,
    ]
    return f"{one.pseudonym}  " + ", ".join(str(fact) for fact in facts if fact)
