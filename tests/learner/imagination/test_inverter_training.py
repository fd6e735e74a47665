"""Above all, that no photo can be recognised in a stimulus."""

from dataclasses import replace

import numpy as np
import pytest
import skimage
import torch
from PIL import Image, ImageDraw

from neil.learner.imagination import hog
from neil.learner.imagination.atoms import CROWD, compose
from neil.learner.imagination.inverter import Inverter
from neil.learner.imagination.observer import ModelObserver
from neil.learner.imagination.pieces import SIDE, Pieces, cut_pieces
from neil.learner.imagination.training import fit_inverter, suggest_aspect, train_inverter
from neil.learner.perception.models import Models
from neil.ontology import InvalidInputError
from neil.ontology.progress import silent
from tests.support.tiny_models import draw_photos

FACE = np.asarray(Image.fromarray(skimage.data.astronaut()[40:200, 145:305]).resize((SIDE, SIDE)))


def scraps(count):
    """Squares from public-domain photos."""
    random, photos = np.random.default_rng(0), [skimage.data.coffee(), skimage.data.chelsea(), skimage.data.rocket()]
    corners = random.integers(0, 230, (count, 2))
    return np.stack([photos[n % 3][y : y + SIDE, x : x + SIDE] for n, (y, x) in enumerate(corners)])


def edges(pictures):
    """Unit vectors, whose dot product tells how far two pictures have the same edges."""
    grey = np.stack([np.asarray(Image.fromarray(np.asarray(p)).convert("L").resize((SIDE, SIDE))) for p in pictures])
    slopes = np.stack(np.gradient(grey.astype(float), axis=(1, 2)), 1).reshape(len(grey), -1)
    return slopes / (np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-9)


def likeness(pictures, pieces):
    """The best match, either way round."""
    return (edges(pictures) @ edges([*pieces, *np.flip(pieces, 2)]).T).max()


def test_the_measure_of_likeness_sees_a_face_in_a_blend_of_three():
    assert likeness([np.mean([FACE, *scraps(2)], 0).astype(np.uint8)], FACE[None]) > 0.7


def test_a_face_does_not_show_in_a_crowd():
    others = np.random.default_rng(0).integers(0, 256, (CROWD - 1, SIDE // 2, SIDE // 2, 3), np.uint8)
    atom = compose(torch.tensor(np.stack([FACE, *others.repeat(2, 1).repeat(2, 2)])))
    assert likeness([atom], FACE[None]) < 0.4


def test_writing_does_not_show_through_blank_pieces():
    pages = [Image.new("RGB", (SIDE, SIDE), "white") for _ in range(CROWD)]
    for page in pages[:2]:
        ImageDraw.Draw(page).text((4, 24), "PIN 4711", "black")
    assert len(compose(torch.tensor(np.stack(pages))).unique()) == 1


@pytest.mark.parametrize("copies", [5, 20])
def test_a_piece_that_many_photos_share_gives_no_atom(copies):
    shots = (FACE + np.random.default_rng(0).normal(0, 6, (copies, *FACE.shape))).clip(0, 255).astype(np.uint8)
    assert compose(torch.tensor(np.concatenate([shots, scraps(20)]))) is None


def test_photos_that_all_show_the_same_are_refused():
    features = torch.randn(200, 16, generator=torch.Generator().manual_seed(0))
    pieces = Pieces(torch.arange(200) // 10, torch.zeros(200), features, torch.tensor(FACE).expand(200, -1, -1, -1))
    with pytest.raises(InvalidInputError, match="could be recognised"):
        fit_inverter("region:test", 1, features, pieces)


def test_too_few_photos_are_refused(tiny_kb, tmp_path):
    for file in sorted((tmp_path / "photos").iterdir())[CROWD - 1 :]:
        file.unlink()
    with pytest.raises(InvalidInputError, match="blends of 12 different photos"):
        train_inverter(tiny_kb.graph)


@pytest.mark.parametrize(
    ("space", "aspect", "cause"),
    [("gist", 1, "region or hog"), ("hog", 0, "aspect ratio"), ("hog", float("nan"), "aspect ratio")],
)
def test_bad_settings_are_refused(kb, space, aspect, cause):
    with pytest.raises(InvalidInputError, match=cause):
        train_inverter(kb.graph, space, aspect)


@pytest.mark.parametrize("space", ["region", "hog"])
def test_the_version_follows_the_photos_and_an_old_inverter_does_without_them(tiny_kb, tmp_path, space):
    first = train_inverter(tiny_kb.graph, space, 0.5)
    packed, stimulus = first.pack(), first.render(1)
    assert first.space == {"region": "region:tiny-region", "hog": hog.SPACE}[space]
    assert train_inverter(tiny_kb.graph, space, 0.5).version == first.version
    tiny_kb.learn(draw_photos(tmp_path / "more", range(100, 105)), iterations=0)
    assert train_inverter(tiny_kb.graph, space, 0.5).version != first.version
    assert Inverter.unpack(packed).render(1) == stimulus != first.render(2)


def test_hog_tells_directions_of_edges_and_colours():
    stripes = torch.zeros(SIDE, SIDE, 3, dtype=torch.uint8)
    stripes[:, torch.arange(SIDE) % 8 < 4] = torch.tensor([200, 0, 0], dtype=torch.uint8)
    upright, shifted, level, blue = hog.colour_hog(
        torch.stack([stripes, stripes.roll(2, 1), stripes.transpose(0, 1), stripes.flip(-1)])
    )
    assert upright.dist(shifted) < 0.2 < upright.dist(blue) < upright.dist(level)


def test_the_aspect_is_that_of_the_concepts_boxes(kb):
    car = kb.graph.concepts.find("car")
    for box, aspect in (("0,0,10,45", 0.5), ("0,0,32,20", 1.5)):
        kb.graph.db.execute("UPDATE OR IGNORE instances SET box = ? WHERE concept_id = ?", box, car.id)
        assert suggest_aspect(kb.graph, car) == aspect
    assert suggest_aspect(kb.graph, kb.graph.concepts.find("raceway")) == 1


def test_no_real_piece_shows_in_the_stimuli_of_a_small_base(learnt_kb):
    pieces = cut_pieces(learnt_kb.graph, Models.required(learnt_kb.graph), silent)
    for few in (Pieces.join(pieces[:: len(pieces) // CROWD][:CROWD]), Pieces.join(pieces)):
        inverter = fit_inverter("region:test", 1, few.region, few)
        # The sharpest stimuli that it can give are single atoms.
        sharpest = [replace(inverter, sharpness=100).picture(key) for key in inverter.keys]
        assert likeness([*sharpest, *map(inverter.render, range(50))], few.pixels.numpy()) < 0.7


def test_the_observer_picks_out_the_picture_that_shows_the_concept(learnt_kb):
    observer = ModelObserver(Models.required(learnt_kb.graph))
    photos = [skimage.data.coffee(), skimage.data.chelsea(), skimage.data.rocket(), skimage.data.brick()]
    assert observer.answer("cat", map(Image.fromarray, photos)) == [False, True, False, False]
    assert observer.answer("cat", []) == []
