"""The base as files. Each format's module is imported when it is asked for."""

from pathlib import Path

from neil.graph.store.graph import Graph
from neil.ontology import InvalidInputError

FORMATS = ("turtle", "ntriples", "jsonld", "graphml", "coco", "yolo", "relations")


def export(graph: Graph, format: str, path: Path, *, instances: bool = True) -> None:
    """Write one state of the base, even while a learner changes it. A failure leaves `path` as it was."""
    format = format.lower()
    if format not in FORMATS:
        raise InvalidInputError(f'"{format}" is not an export format. Choose from {", ".join(FORMATS)}.')
    if format in ("coco", "yolo") and not instances:
        raise InvalidInputError(f"A {format} export is made of instances, so it cannot leave them out.")
    if path.exists() and path.samefile(graph.db.path):
        raise InvalidInputError(f"{path} is the knowledge base itself. Name another file.")

    with graph.db.snapshot():
        match format:
            case "coco":
                from neil.graph.exports.coco import write_coco

                write_coco(graph, path)
            case "yolo":
                from neil.graph.exports.yolo import write_yolo

                write_yolo(graph, path)
            case "graphml":
                from neil.graph.exports.graphml import write_graphml

                write_graphml(graph, path)
            case "relations":
                from neil.graph.exports.relations import write_relations

                write_relations(graph, path)
            case _:
                from neil.graph.rdf import dump

                dump(graph, format, path, instances=instances)
