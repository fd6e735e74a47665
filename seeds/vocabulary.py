"""Vocabularies: users' files, and the starter."""

import re
from dataclasses import replace
from importlib.resources import as_file, files
from pathlib import Path

from neil.ontology import InvalidInputError, Kind, Term, name_key
from neil.ontology.tables import Row, Table

SYNONYM_COLUMNS = ("synonyms", "synonym")
KIND_WORDS = {word: kind for kind in Kind for word in (kind.value, f"{kind}s")}


def read_vocabulary(path: Path | str) -> list[Term]:
    """The terms of a CSV with `name,kind` and optional `synonyms`, or of a list of object names, one a line.

    A concept that is listed twice comes once, with the synonyms of both rows.
    """
    table = Table(Path(path))
    if table.has_columns("name", "kind"):
        rows = table.rows(["name", "kind"], SYNONYM_COLUMNS)
    elif table.has_columns("name"):
        # Other columns might hold kinds under another heading, and scenes would silently become objects.
        rows = table.rows(["name"], ["kind", *SYNONYM_COLUMNS], others=False)
    else:
        rows = table.column("name")

    terms: dict[tuple[Kind, str], Term] = {}
    for term in map(_term, rows):
        key = term.kind, name_key(term.name)
        first = terms.get(key, term)
        terms[key] = replace(first, synonyms=tuple(dict.fromkeys(first.synonyms + term.synonyms)))
    if not terms:
        raise InvalidInputError(f"{path} holds no names.")
    return list(terms.values())


def starter_vocabulary() -> list[Term]:
    """Everyday objects, their parts, scenes and attributes."""
    with as_file(files("neil.seeds") / "starter.csv") as path:
        return read_vocabulary(path)


def _term(row: Row) -> Term:
    kind = KIND_WORDS.get(name_key(row.cells.get("kind") or Kind.OBJECT))
    if kind is None:
        raise row.refusal(f'"{row["kind"]}" is not a kind. The kinds are {", ".join(Kind)}.')
    synonyms = [s for column in SYNONYM_COLUMNS for s in re.split(r"[;|,\n]", row.cells.get(column, ""))]
    try:
        return Term(row["name"], kind, tuple(filter(str.strip, synonyms)))
    except InvalidInputError as error:
        raise row.refusal(error) from error
