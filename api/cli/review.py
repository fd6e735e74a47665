"""`neil review`: where a person's time would teach most."""

from typing import Annotated

import typer

from neil import KnowledgeBase
from neil.api.cli.options import DEFAULT_BASE, AsJson, Base, note, print_json
from neil.ontology import InvalidInputError, Kind

PHOTOS_NAMED = 5

commands = typer.Typer()


@commands.command()
def review(
    concept: Annotated[str | None, typer.Argument(help="Only this concept's doubts.")] = None,
    kind: Annotated[Kind | None, typer.Option(case_sensitive=False, help="Only concepts of this kind.")] = None,
    photos: Annotated[bool, typer.Option("--photos", help="List the photos most worth boxing instead.")] = False,
    limit: Annotated[int, typer.Option(min=0)] = 20,
    kb: Base = DEFAULT_BASE,
    as_json: AsJson = False,
) -> None:
    """List the doubts on which a verdict would teach most. The web app takes the verdicts."""
    base = KnowledgeBase(kb)
    if not photos:
        _list_doubts(base, concept, kind, limit, as_json)
    elif concept is None and kind is None:
        _list_photos(base, limit, as_json)
    else:
        raise InvalidInputError("--photos ranks photos for all concepts at once, so it takes no concept or --kind.")


def _list_doubts(base: KnowledgeBase, concept: str | None, kind: Kind | None, limit: int, as_json: bool) -> None:
    with base.browse.snapshot():
        doubts = base.review.doubts(concept, kind, limit)
        concepts = base.browse.concepts_by_id(doubt.concept_id for doubt in doubts)
        photos = base.browse.photos_by_id(doubt.photo_id for doubt in doubts)
    rows = [(d.id, concepts[d.concept_id].name, d.score, photos[d.photo_id].name, d.box) for d in doubts]
    if as_json:
        print_json([dict(zip(("id", "concept", "score", "photo", "box"), row, strict=True)) for row in rows])
        return
    for _, name, score, photo, box in rows:
        print(f"{score:.2f}  {name} in {photo}" + (f" at {box}" if box else ""))
    if to_box := base.review.photos(PHOTOS_NAMED):
        print(f"Most worth boxing next: {', '.join(photo.name for photo, _ in to_box)}")


def _list_photos(base: KnowledgeBase, limit: int, as_json: bool) -> None:
    to_box = base.review.photos(limit)
    if as_json:
        print_json([{"id": photo.id, "photo": photo.name, "worth": worth} for photo, worth in to_box])
    elif to_box:
        print("\n".join(f"{worth:.2f}  {photo.name}" for photo, worth in to_box))
    elif limit:
        note("No photo waits to be boxed. `neil learn` chooses them.")
