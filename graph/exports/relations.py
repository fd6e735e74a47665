"""Believed facts as a table."""

import csv
import re
from pathlib import Path

from neil.graph.files import replacing
from neil.graph.store.graph import Graph

# Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
_BEFORE_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[=+\-@])""")


def write_relations(graph: Graph, path: Path) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["subject", "relation", "object", "confidence", "support"])
        table.writerows(
            [as_text(f.subject.name), f.relation, as_text(f.object.name), round(f.confidence, 4), f.support]
            for f in graph.facts.all()
        )


def as_text(name: str) -> str:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return _BEFORE_FORMULA.sub("'", name)
