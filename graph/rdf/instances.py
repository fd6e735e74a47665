"""Adds the photos, subcategories and instances of a dump. The base's own labels are kept."""

import re
from pathlib import PureWindowsPath

from neil.graph import Graph
from neil.graph.rdf.claims import Context
from neil.graph.rdf.credits import read_credit
from neil.graph.rdf.document import Document
from neil.graph.store.columns import write_box, write_verdict
from neil.graph.store.tables.credits import Credits
from neil.graph.store.teaching.unjudged import delete_in_complete_pairs
from neil.ontology import Verdict


def add_photos(graph: Graph, document: Document) -> dict[str, int]:
    """Each photo's id, by its IRI in the file."""
    ids = {}
    for node in document.nodes("neil:Photo"):
        digest = node.read("neil:sha256", "a SHA-256 digest", str, re.compile("[0-9a-f]{64}").fullmatch)
        name = node.read("neil:fileName", "a path below a folder", str, _stays_below)
        width, height = node.count("neil:width", least=1), node.count("neil:height", least=1)
        known = graph.photos.by_digest(digest)
        ids[node.id] = known.id if known else graph.photos.add(digest, width, height, name)
        if credit := read_credit(node):
            Credits(graph.db).add(ids[node.id], credit)
    return ids


def add_subcategories(graph: Graph, context: Context) -> dict[str, int]:
    """For concepts that have none. Returns the number of each one added, by its IRI in the file."""
    clustered = {id for (id,) in graph.db.execute("SELECT concept_id FROM subcategories")}
    numbers = {}
    for node in context.document.nodes("neil:Subcategory"):
        concept = node.link("neil:subcategoryOf", context.concepts, "a concept")
        number, size = node.count("neil:number"), node.count("neil:instanceCount")
        icon = node.link("neil:iconPhoto", context.photos, "a photo"), write_box(node.box("neil:iconBox"))
        if concept.id not in clustered:
            graph.db.execute("REPLACE INTO subcategories VALUES (?, ?, ?, ?, ?)", concept.id, number, size, *icon)
            numbers[node.id] = number
    return numbers


def add_instances(graph: Graph, context: Context, subcategories: dict[str, int]) -> tuple[int, int]:
    """How many instances were new, and how many verdicts. Of two verdicts on one instance the later wins."""
    db = graph.db
    labelled = {id for (id,) in db.execute("SELECT DISTINCT photo_id FROM instances WHERE last_iteration NOT NULL")}
    last_iteration = graph.iterations.next_number() - 1  # so the next one replaces these labels like any others
    instances = verdicts = 0
    for class_name, body in (("neil:Instance", "oa:hasBody"), ("neil:RejectedInstance", "neil:isNot")):
        for node in context.document.nodes(class_name):
            photo_id = node.link("neil:photo", context.photos, "a photo")
            key = photo_id, node.link(body, context.concepts, "a concept").id, write_box(node.box("neil:box"))
            score = node.probability("neil:score")
            verdict, provenance = context.verdict(node)
            if body == "neil:isNot":
                verdict = Verdict.REJECTED
            supplied = verdict and (photo_id in labelled or not node.all("prov:wasGeneratedBy"))
            if verdict or photo_id not in labelled:
                instances += db.execute(
                    """INSERT OR IGNORE INTO instances
                           (photo_id, concept_id, box, score, subcategory, iteration, last_iteration)
                       VALUES (?, ?, ?, ?, ?, ?, ?)""",
                    *(*key, score, subcategories.get(node.optional("neil:subcategory") or "")),
                    *(context.iteration(node), None if supplied else last_iteration),
                ).rowcount
            if verdict:
                verdicts += db.execute(
                    """UPDATE instances SET verdict = ?4, verdict_provenance = ?5
                       WHERE photo_id = ?1 AND concept_id = ?2 AND box = ?3 AND verdict IS NOT ?4
                         AND (verdict IS NULL OR json_extract(verdict_provenance, '$[2]') < ?6)""",
                    *(*key, *write_verdict(verdict, provenance), provenance.at),
                ).rowcount
    return instances - delete_in_complete_pairs(db), verdicts


def _stays_below(name: str) -> bool:
    """Exports make paths from photos' names."""
    path = PureWindowsPath(name)  # which splits at both kinds of slash
    return bool(name) and "\0" not in name and not path.root and ".." not in path.parts
