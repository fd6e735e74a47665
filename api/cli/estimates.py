"""`neil imagine`: what comes of a study. Estimates and priors."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from neil import KnowledgeBase
from neil.api.cli.options import DEFAULT_BASE, AsJson, Base, note, print_json
from neil.ontology import Kind
from neil.ontology.studies import DEFAULT_ANGLE, ImaginaryPrior, Observer

if TYPE_CHECKING:
    from neil.studies.estimates import Estimate

commands = typer.Typer()

StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="The study's name.")]
Cohort = Annotated[str | None, typer.Option(help="A group of participants, such as a country.")]
Whose = Annotated[
    Observer | None,
    typer.Option(case_sensitive=False, help="By default people, or the model if nobody has answered. Never both."),
]
Picture = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the picture there, as PNG.")]
PriorId = Annotated[int, typer.Argument(metavar="ID", min=1, max=2**63 - 1, help="As `neil imagine priors` lists it.")]
OtherConcept = Annotated[str | None, typer.Option(help="Attach it to this concept instead.")]


@commands.command()
def estimate(
    study: StudyName,
    observer: Whose = None,
    cohort: Cohort = None,
    participant: Annotated[str | None, typer.Option(help="One participant's pseudonym.")] = None,
    picture: Picture = None,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """Estimate the template, and test it."""
    found = KnowledgeBase(kb).imagine.estimate(study, observer=observer, cohort=cohort, participant=participant)
    if picture:
        picture.write_bytes(found.picture())
    if as_json:
        statistics = {"p_value": found.p_value, "reliability": found.reliability}
        curve = [point._asdict() for point in found.curve]
        print_json(found.counts() | statistics | {"curve": curve, "template": found.template.tolist()})
        return
    print(_describe(found))
    print(f"Permutation test:       p = {found.p_value:.3f}")
    print(f"Split-half reliability: {found.reliability:.2f}")
    print("By number of trials:   ", ", ".join(f"{trials:,}: {quality:.2f}" for trials, quality in found.curve))


@commands.command()
def compare(
    study: StudyName,
    cohort: str,
    other: str,
    observer: Whose = None,
    picture: Picture = None,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """Test whether two cohorts imagine the concept differently. The picture is of the difference."""
    found = KnowledgeBase(kb).imagine.compare(study, cohort, other, observer=observer)
    if picture:
        picture.write_bytes(found.picture)
    if as_json:
        cohorts = {"one": found.one.counts(), "other": found.other.counts()}
        print_json(cohorts | {"cosine": found.cosine, "p_value": found.p_value})
        return
    print(_describe(found.one), _describe(found.other), sep="\n")
    print(f"Cosine between the templates: {found.cosine:.2f}, p = {found.p_value:.3f}")


@commands.command()
def attach(
    study: StudyName,
    observer: Whose = None,
    cohort: Cohort = None,
    angle: Annotated[float, typer.Option(help="How many degrees a detector may turn away from it.")] = DEFAULT_ANGLE,
    concept: OtherConcept = None,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """Make a study's estimate a prior of its concept."""
    base = KnowledgeBase(kb)
    _report(base, base.imagine.attach(study, observer=observer, cohort=cohort, angle=angle, concept=concept), as_json)


@commands.command()
def detach(id: PriorId, kb: Base = DEFAULT_BASE) -> None:
    """Take an imaginary prior off its concept."""
    note(f"Detached: {KnowledgeBase(kb).imagine.detach(id).origin.summary}")


@commands.command()
def priors(
    concept: Annotated[str | None, typer.Argument(help="Only this object's, and what shapes its detector.")] = None,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """List the imaginary priors."""
    base = KnowledgeBase(kb)
    wanted = base.browse.concept(concept, Kind.OBJECT).id if concept else None
    records = [_record(base, prior) for prior in base.imagine.priors.all() if wanted in (None, prior.concept_id)]
    if as_json:
        print_json(records)
        return
    for record in records:
        print(_line(record))
    if wanted:
        shares = (
            f"{share:.0%} {f'prior {id}' if id else source}"
            for source, id, share in base.imagine.prior_shares([wanted])[wanted]
        )
        print("Its detector:", ", ".join(shares))


@commands.command()
def export_prior(id: PriorId, file: Path, kb: Base = DEFAULT_BASE) -> None:
    """Write a prior as JSON, with its provenance."""
    KnowledgeBase(kb).imagine.export_prior(id, file)


@commands.command()
def import_prior(file: Path, concept: OtherConcept = None, kb: Base = DEFAULT_BASE, as_json: AsJson = False) -> None:
    """Attach an exported prior. One from another feature space is refused."""
    base = KnowledgeBase(kb)
    _report(base, base.imagine.import_prior(file, concept=concept), as_json)


def _describe(found: Estimate) -> str:
    whose = f"{found.label} by {found.model}" if found.model else f"{found.label}, {found.participants:,} of them"
    dropped = f"; {found.dropped:,} more dropped as careless" if found.dropped else ""
    title = ", ".join(filter(None, [found.study.name, found.cohort, found.participant]))
    return f"{title}: {found.yes:,} yes and {found.no:,} no, {whose}{dropped}"


def _report(base: KnowledgeBase, prior: ImaginaryPrior, as_json: bool) -> None:
    record = _record(base, prior)
    if as_json:
        print_json(record)
    else:
        print(_line(record))
    if record["share"]:
        note("`neil label` uses it now, and the base's own labels follow at the next `neil learn`.")
    else:
        note("It has no part in the detector yet: the base has no photos, or the name or seeds find other things.")


def _record(base: KnowledgeBase, prior: ImaginaryPrior) -> dict[str, object]:
    origin, shares = prior.origin, base.imagine.prior_shares([prior.concept_id])[prior.concept_id]
    return {
        "id": prior.id,
        "concept": base.browse.concepts_by_id([prior.concept_id])[prior.concept_id].name,
        **{"space": prior.space, "version": prior.version, "angle": prior.angle},
        "share": sum(one.share for one in shares if one.imaginary_id == prior.id),
        **asdict(origin),
        **{"trials": origin.trials, "label": origin.observer.label, "summary": origin.summary},
    }


def _line(record: dict[str, object]) -> str:
    return (
        "{id:>4}  {concept}: {summary}\n"
        "      {share:.0%} of the detector, within {angle:g} degrees, {space} {version}, {made_at}"
    ).format_map(record)
