"""Writes and reads a web photo's credit as RDF."""

from pyoxigraph import Literal, NamedNode

from neil.graph.rdf import turtle
from neil.graph.rdf.nodes import Node
from neil.ontology.credits import Credit


def describe_credit(photo_iri: str, credit: Credit) -> str:
    return turtle.node(
        f"<{photo_iri}>",
        f"neil:licence {Literal(credit.licence)}",
        credit.licence_url and f"neil:licenceUrl {NamedNode(credit.licence_url)}",
        credit.author and f"neil:author {Literal(credit.author)}",
        credit.title and f"neil:title {Literal(credit.title)}",
        f"prov:hadPrimarySource {NamedNode(credit.page)}",
        credit.service and f"neil:foundThrough {Literal(credit.service)}",
    )


def read_credit(photo: Node) -> Credit | None:
    def text(predicate: str) -> str:
        return " ".join((photo.optional(predicate) or "").split())

    def url(predicate: str) -> str:
        """Pages show it as a link."""
        return photo.read(predicate, "an http or https URL", lambda iri: NamedNode(iri).value, _is_on_the_web)

    if not text("neil:licence"):
        return None
    return Credit(
        licence=text("neil:licence"),
        licence_url=url("neil:licenceUrl") if photo.all("neil:licenceUrl") else "",
        author=text("neil:author"),
        title=text("neil:title"),
        page=url("prov:hadPrimarySource"),
        service=text("neil:foundThrough"),
    )


def _is_on_the_web(iri: str) -> bool:
    return iri.lower().startswith(("http://", "https://"))
