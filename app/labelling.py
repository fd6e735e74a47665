"""The steps of `KnowledgeBase.label`."""

import hashlib
import io
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from neil.graph import Graph
from neil.graph.exports.coco import write_labelled
from neil.graph.files import replacing
from neil.graph.images.decoding import open_picture
from neil.graph.store.tables.credits import Credits
from neil.learner.ingest.files import find_files, no_photos, told_apart
from neil.learner.labeller import Encoded, Labeller, encode_files, encode_picture
from neil.learner.perception.models import Models
from neil.ontology import InvalidInputError, LabelledPhoto, SkippedFile
from neil.ontology.progress import Progress
from neil.reports import Labelling


def label_files(
    graph: Graph, places: Sequence[Path], out: Path | None, everything: bool, context: bool, progress: Progress
) -> Labelling:
    files, models = told_apart(find_files(places, graph.folder)), Models.required(graph)
    labeller, skipped, digests = Labeller.of(graph, with_facts=context), list[SkippedFile](), dict[str, str]()

    def noted(photo: Encoded) -> Encoded:
        digests[photo.name] = photo.digest
        return photo

    # Opened first, so that a file that cannot be written is refused before the long work.
    with replacing(out) if out else nullcontext() as temporary:
        encoded = map(noted, encode_files(graph, models, files, skipped, progress))
        photos = list(labeller.label(encoded, everything=everything))
        if not photos:
            raise no_photos(places, skipped)
        if temporary:
            write_labelled(temporary, photos, labeller.known.concepts, Credits(graph.db).by_digests(digests))
    return Labelling(photos, labeller.known.concepts, skipped)


def label_content(graph: Graph, content: bytes, name: str, everything: bool, context: bool) -> LabelledPhoto:
    models = Models.required(graph)
    try:
        picture = open_picture(io.BytesIO(content), at_least=models.side)
    except InvalidInputError as error:
        raise InvalidInputError(f"Cannot read {name or 'the file'}: {error}.") from error
    encoded = encode_picture(models, picture, name, hashlib.sha256(content).hexdigest())
    return next(Labeller.of(graph, with_facts=context).label([encoded], everything=everything))
