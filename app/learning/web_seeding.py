"""Fetches photos from the web for the concepts that have fewest."""

import hashlib
import io
import logging
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress

from PIL import Image

from neil.graph import Graph
from neil.graph.files import replacing
from neil.graph.images.decoding import FORMATS, open_picture
from neil.graph.images.limits import pillow_silenced
from neil.graph.store.tables.web import Download, Search, WebRecord
from neil.ontology import Concept, InvalidInputError
from neil.ontology.progress import Progress
from neil.reports import Fetched
from neil.seeds.web.client import Client, is_final
from neil.seeds.web.downloads import DownloadError, RefusedDownloadError
from neil.seeds.web.searches import Found, Service, search_words
from neil.seeds.web.settings import WebSettings

FOLDER = "web"
ENOUGH = 20
"""A concept with this many photos needs no more."""
MAX_PAGES = 3
"""Of one search. Later results are seldom of the thing."""
MAX_PIXELS, MIN_SIDE = 50_000_000, 64

log = logging.getLogger("neil")


class WebSeeding:
    """One run. Each photo commits with its credit as it arrives, without vectors. The caller holds the lock."""

    def __init__(self, graph: Graph, settings: WebSettings, progress: Progress) -> None:
        self._graph, self._record, self._progress = graph, WebRecord(graph.db), progress
        self._client = Client(settings.contact, self._record, self._report)
        self._all_services, self._services = settings.services, list(settings.services)
        self._allowed = self._expected = settings.photos
        # Searches that find nothing and links that are dead must not make a run endless.
        self._searches_left, self._downloads_left = 20 + settings.photos // 5, 2 * ENOUGH + 2 * settings.photos
        self._fetched = self._passed_over = 0
        self._problems: list[str] = []

    def needy(self) -> list[tuple[Concept, int]]:
        """The concepts that a search may still help, the neediest first, with the photos that each lacks."""
        showing = Counter(self._record.photos_showing())
        return [
            (concept, ENOUGH - showing[concept.id])
            for concept in sorted(self._graph.concepts.all(), key=lambda concept: showing[concept.id])
            if showing[concept.id] < ENOUGH and any(_is_open(self._search(concept, s)) for s in self._all_services)
        ]

    def run(self) -> Fetched:
        needy, gained = self.needy(), Counter[str]()
        self._expected = min(self._allowed, sum(lacking for _, lacking in needy))
        for concept, lacking in needy:
            if self._spent or not self._services:
                break
            turns = deque(self._seeds(concept, service) for service in self._services)
            while turns and lacking and not self._spent:
                if next(seeds := turns.popleft(), None):
                    turns.append(seeds)
                    gained[concept.name] += 1
                    lacking -= 1
        return Fetched(self._fetched, self._passed_over, dict(gained), len(self.needy()), self._problems)

    @property
    def _spent(self) -> bool:
        return self._fetched >= self._allowed or self._downloads_left <= 0

    def _search(self, concept: Concept, service: Service) -> Search:
        return self._record.search(concept.id, service.name, search_words(concept.name))

    def _seeds(self, concept: Concept, service: Service) -> Iterator[Found]:
        """Each result that has become a seed. The stored search moves past a page when nothing is left to get there."""
        search, to_retry = self._search(concept, service), 0
        while _is_open(search) and self._searches_left > 0:
            self._searches_left -= 1
            self._report()
            try:
                page = self._client.search(service, search.words, search.cursor or {})
            except DownloadError as error:
                self._services.remove(service)
                self._note(f"{service.name} is left for a later run: {error}")
                return
            failures = []
            for found in page.results:
                try:
                    if self._take(concept, service, found):
                        yield found
                except DownloadError as error:
                    self._passed_over += 1
                    if not is_final(error):
                        failures.append(error)
                if self._spent:
                    return
            if failures and len(failures) == len(page.results):
                self._note(f"No photo that {service.name} found could be downloaded: {failures[-1]}")
                return
            search, to_retry = Search(search.words, page.next, search.pages + 1), to_retry + len(failures)
            if not to_retry:
                self._record.set_search(concept.id, service.name, search)

    def _take(self, concept: Concept, service: Service, found: Found) -> bool:
        """Whether the concept has gained a photo."""
        download = self._record.from_page(found.credit.page)
        if download is None:
            self._report()
            self._downloads_left -= 1
            download = self._store(concept, found, self._client.photo(service, found))
        return download.photo_id is not None and self._record.add_seed(concept.id, download.photo_id)

    def _store(self, concept: Concept, found: Found, content: bytes) -> Download:
        graph, digest = self._graph, hashlib.sha256(content).hexdigest()
        known = graph.photos.by_digest(digest)
        if (known and known.path) or graph.photos.is_forgotten(digest):
            photo_id = known.id if known else None
            self._record.add_download(photo_id, digest, found.credit)
            return Download(photo_id)

        suffix, width, height = _examine(content)
        name = f"{FOLDER}/{concept.slug[:80]}/{digest[:16]}.{suffix}"
        with replacing(path := graph.photos.home / name) as temporary:
            temporary.write_bytes(content)
        with graph.db.transaction():
            photo_id = graph.photos.add(digest, width, height, name)
            graph.photos.record_file(path, path.stat(), photo_id)
            self._record.add_download(photo_id, digest, found.credit)
        self._fetched += 1
        return Download(photo_id)

    def _note(self, problem: str) -> None:
        if problem not in self._problems:
            self._problems.append(problem)
            log.warning("%s", problem)

    def _report(self) -> None:
        self._progress("Fetching photos", self._fetched, self._expected)


def _is_open(search: Search) -> bool:
    return bool(search.words) and search.cursor is not None and search.pages < MAX_PAGES


def _examine(content: bytes) -> tuple[str, int, int]:
    """The suffix and upright size of a photo. Its size is checked before it is decoded."""
    with (
        suppress(OSError, ValueError, InvalidInputError, Image.DecompressionBombError),
        pillow_silenced(),
        Image.open(io.BytesIO(content), formats=FORMATS) as image,
    ):
        if image.width * image.height <= MAX_PIXELS and min(image.size) >= MIN_SIDE:
            picture, kind = open_picture(io.BytesIO(content), at_least=MIN_SIDE), str(image.format).lower()
            return "jpg" if kind in ("jpeg", "mpo") else kind, picture.width, picture.height
    raise RefusedDownloadError("The file is no photo of a useful size.")
