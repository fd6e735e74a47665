"""How boxes, provenance and lists of ids are written in columns."""

import json
from collections.abc import Iterable

from neil.graph.store.database import Row
from neil.ontology import Box, Provenance, Source, Verdict

IN_IDS = "IN (SELECT value FROM json_each(?))"
"""Takes `id_list(...)`. One parameter for any number of ids, where SQLite limits their count."""


def id_list(ids: Iterable[int]) -> str:
    return json.dumps(list(ids))


def write_box(box: Box | None) -> str:
    return "" if box is None else str(box)


def read_box(text: str) -> Box | None:
    return Box.parse(text) if text else None


def write_provenance(provenance: Provenance) -> str:
    return json.dumps([provenance.source, provenance.detail, provenance.at])


def read_provenance(text: str) -> Provenance:
    source, detail, at = json.loads(text)
    return Provenance(Source(source), detail, at)


def write_verdict(verdict: Verdict | None, provenance: Provenance) -> tuple[str | None, str | None]:
    return verdict, write_provenance(provenance) if verdict else None


def read_verdict(row: Row) -> tuple[Verdict | None, Provenance | None]:
    if row["verdict"] is None:
        return None, None
    return Verdict(row["verdict"]), read_provenance(row["verdict_provenance"])
