"""Whose a photo from the web is, and on what terms it may be used."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Credit:
    """The fields are untrusted input. Each is plain text on one line, and empty if the service gave none."""

    licence: str
    """Its short name, such as "CC BY-SA 4.0". Never empty."""
    licence_url: str
    author: str
    title: str
    page: str
    """Where the photo was published. Like `licence_url`, an http or https URL that is a valid IRI. Never empty."""
    service: str
    """The search that found it: "Wikimedia Commons" or "Openverse"."""
