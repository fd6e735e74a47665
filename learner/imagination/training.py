"""Trains an inverter on a base's unlabelled photos."""

import statistics
from collections.abc import Iterator
from itertools import islice

import torch
from torch import Tensor
from torch.nn.functional import normalize

from neil.graph import Graph
from neil.learner.compute.arrays import best_of_each, spread
from neil.learner.imagination import hog
from neil.learner.imagination.atoms import CROWD, compose
from neil.learner.imagination.inverter import Inverter
from neil.learner.imagination.pieces import Pieces, cut_pieces
from neil.learner.perception.models import Models
from neil.learner.store.views import REGION
from neil.ontology import Concept, InvalidInputError
from neil.ontology.progress import Progress, silent

SPACES = ("region", "hog")
NARROWEST, WIDEST = 0.2, 5.0
NOISE_SIZE, SEARCH_SIZE = 48, 128
"""Numbers of principal components. Fewer give a template less error; more find similar pieces better."""
SHRINKAGE = 3.0
"""Added to each variance when whitening the noise space, as a multiple of the mean variance."""
ATOMS, FEWEST_ATOMS = 300, 4
SHARPNESS = 8.0
STARTS, NEIGHBOURS, APART = 5000, 16, 0.6
"""Mean shift: the starting pieces, the neighbours averaged in a step, and the maximum cosine between two atoms."""
CANDIDATES, OBJECT_LIKE = 40, 0.1
"""The photos that an atom's pieces are chosen from, and the weight of objectness in that choice."""
SUREST_BOXES = 50


def train_inverter(graph: Graph, space: str = "region", aspect: float = 1.0, progress: Progress = silent) -> Inverter:
    """`space` is one of `SPACES`, and `aspect` is width over height. Nothing is written."""
    if space not in SPACES:
        raise InvalidInputError(f'There is no feature space "{space}". Choose {" or ".join(SPACES)}.')
    if not NARROWEST <= aspect <= WIDEST:
        raise InvalidInputError(f"The aspect ratio must lie between {NARROWEST:g} and {WIDEST:g}, not {aspect:g}.")
    models = Models.required(graph)
    of_each = cut_pieces(graph, models, progress)
    if len(of_each) < CROWD:
        raise InvalidInputError(
            f"Noise is drawn from blends of {CROWD} different photos, so that none can be recognised. This base has "
            f"{len(of_each)} that are readable, no copies and no portraits. Add photos with `neil learn`."
        )
    pieces = Pieces.join(of_each)
    if space == "hog":
        return fit_inverter(hog.SPACE, aspect, hog.colour_hog(pieces.pixels), pieces, progress)
    return fit_inverter(models.spaces[REGION], aspect, pieces.region, pieces, progress)


def fit_inverter(space: str, aspect: float, features: Tensor, pieces: Pieces, progress: Progress = silent) -> Inverter:
    """`features` has a row for each piece."""
    mean = features.mean(0)
    centred = features - mean
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(centred))

    def whitening(size: int, shrinkage: float) -> Tensor:
        spreads = (variances[-size:].clamp(min=0) + shrinkage * variances.mean() + 1e-12).sqrt()
        return torch.div(axes[:, -size:], spreads)

    keys, atoms = [], []
    for neighbours, atom in islice(_atoms(normalize(centred @ whitening(SEARCH_SIZE, 0.01), dim=1), pieces), ATOMS):
        keys.append(centred[neighbours].mean(0))
        atoms.append(atom)
        progress("Blending photos", len(atoms), ATOMS)
    if len(atoms) < FEWEST_ATOMS:
        raise InvalidInputError(
            "The photos of this base are so alike that they could be recognised in the noise. "
            "Add more varied photos with `neil learn`."
        )
    white = whitening(NOISE_SIZE, SHRINKAGE)
    directions, pictures = normalize(torch.stack(keys) @ white, dim=1).numpy(), torch.stack(atoms).numpy()
    return Inverter(space, float(aspect), mean.numpy(), white.numpy(), directions, pictures, SHARPNESS)


def suggest_aspect(graph: Graph, concept: Concept) -> float:
    """The usual shape of the concept's surest boxes, from 1:2 to 2:1. A square if it has none."""
    surest = graph.instances.of_concept(concept.id, SUREST_BOXES)
    shapes = [found.box.width / found.box.height for found in surest if found.box and found.box.height]
    usual = statistics.median(shapes or [1])
    # A few shapes serve all concepts, so that studies can share an inverter.
    return min((0.5, 0.75, 1.0, 1.5, 2.0), key=lambda aspect: max(aspect / max(usual, 0.1), usual / aspect))


def _atoms(white: Tensor, pieces: Pieces) -> Iterator[tuple[Tensor, Tensor]]:
    """The rows at each atom's centre, and its picture.

    Atoms lie at the modes of the pieces, the tightest and most object-like first. Unlike k-means, that gives a rare
    thing an atom of its own.
    """
    centres = white[spread(len(white), STARTS)]
    neighbours = min(NEIGHBOURS, len(white) // CROWD)
    for _ in range(2):
        nearest = torch.cat([(batch @ white.T).topk(neighbours).indices for batch in centres.split(500)])
        means = white[nearest].mean(1)
        centres = normalize(means, dim=1)
    free = torch.ones(len(centres), dtype=torch.bool)
    whole = OBJECT_LIKE * pieces.objectness.clamp(max=0)
    for start in (means.norm(dim=1) + whole[nearest].mean(1)).argsort(descending=True, stable=True).tolist():
        if free[start]:
            free &= centres @ centres[start] < APART
            fit = white @ centres[start] + whole
            one_a_photo = best_of_each(pieces.photo, fit)
            candidates = one_a_photo[fit[one_a_photo].argsort(descending=True)[:CANDIDATES]]
            if (atom := compose(pieces.pixels[candidates])) is not None:
                yield nearest[start], atom
