"""NEIL's own towers against transformers' models, in each precision and on each path."""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest
import skimage
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps
from torch.nn.functional import linear, normalize, rms_norm
from torchvision.ops import box_convert, box_iou

from neil.graph.images.decoding import open_picture
from neil.learner.ingest import reading
from neil.learner.ingest.files import find_files
from neil.learner.perception import jpegs
from neil.learner.perception.encoder import Encoder
from neil.learner.perception.hardware import fastest_precision
from neil.learner.perception.linear import make_linear
from neil.learner.perception.loading import fetch
from neil.learner.perception.models import REGION_MODEL, SCENE_MODEL, Models, load_encoder
from neil.learner.store.records import Features
from neil.learner.store.views import REGION, SEMANTIC
from neil.ontology import InvalidInputError
from tests.support.tiny_models import draw_photo

SAMPLES = Path(skimage.__file__).parent / "data"
CPU = torch.device("cpu")
pytestmark = pytest.mark.filterwarnings("ignore:The image decoding:DeprecationWarning")
needs_int8 = pytest.mark.skipif(fastest_precision(CPU) is not torch.int8, reason="needs an x86 processor with AVX2")


def encoded(encoder, image):
    return Features.from_records(encoder.encode([encoder.resize(image)]))


def in_float(options):
    return Encoder(options["region_model"], options["scene_model"], torch.float32)


@pytest.fixture(scope="module")
def tiny(tiny_options):
    return in_float(tiny_options)


@pytest.fixture(scope="module")
def owlv2(tiny_options, tmp_path_factory):
    """A tiny random OWLv2, its processor and its folder."""
    folder, first = (
        tmp_path_factory.mktemp("owlv2"),
        transformers.AutoConfig.from_pretrained(tiny_options["region_model"]),
    )
    towers = {name: getattr(first, name).to_diff_dict() for name in ("text_config", "vision_config")}
    torch.manual_seed(0)
    model = transformers.Owlv2ForObjectDetection(transformers.Owlv2Config(**towers, projection_dim=32)).eval()
    with torch.no_grad():
        for weights in model.parameters():
            weights.normal_(0, weights[0].numel() ** -0.5) if weights.dim() > 1 else weights.add_(
                torch.randn_like(weights) / 9
            )
    processor = transformers.Owlv2ImageProcessor(size={"height": 48, "width": 48})
    for part in (model, processor, transformers.AutoTokenizer.from_pretrained(tiny_options["region_model"])):
        part.save_pretrained(folder)
    return model, processor, str(folder)


@torch.no_grad()
@pytest.mark.parametrize("grid", [None, 7])
def test_the_scene_tower_is_transformers_own(tiny, tiny_options, grid):
    folder, side = tiny_options["scene_model"], 4 * (grid or 12)
    model, image = transformers.SiglipModel.from_pretrained(folder), draw_photo(1, (side, side))
    pixels = transformers.AutoImageProcessor.from_pretrained(folder)(image, do_resize=False, return_tensors="pt")
    stock = model.get_image_features(**pixels, interpolate_pos_encoding=bool(grid)).pooler_output
    assert torch.allclose(tiny.see([image], grid), normalize(stock), atol=1e-4)


@torch.no_grad()
def test_the_text_towers_are_transformers_own(tiny, tiny_options):
    texts = ["a kite", "wheel", "a red brick", "a lamp"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_options["region_model"])
    owl = transformers.OwlViTForObjectDetection.from_pretrained(tiny_options["region_model"]).owlvit
    stock = owl.get_text_features(**tokenizer(texts, padding=True, return_tensors="pt")).pooler_output
    assert torch.allclose(tiny.readers[REGION](texts), normalize(stock), atol=1e-4)
    ids = tokenizer(texts, padding="max_length", max_length=48, return_tensors="pt").input_ids
    stock = transformers.SiglipModel.from_pretrained(tiny_options["scene_model"]).get_text_features(ids).pooler_output
    assert torch.allclose(tiny.readers[SEMANTIC](texts), normalize(stock), atol=1e-4)


@torch.no_grad()
@pytest.mark.parametrize("size", [(48, 48), (48, 28), (20, 48)])
def test_owlv2s_boxes_lie_in_the_photo_and_not_in_its_padding(owlv2, tiny_options, size):
    (model, processor, folder), image = owlv2, draw_photo(2, size)
    ours = encoded(Encoder(folder, tiny_options["scene_model"], torch.float32), image)
    feature_map, _ = model.image_embedder(processor(image, return_tensors="pt").pixel_values)
    features = feature_map.flatten(1, 2)
    in_square = box_convert(model.box_predictor(features, feature_map)[0], "cxcywh", "xyxy") * max(size)
    cosines, patches = (ours.vectors[REGION][0] @ normalize(model.class_head.dense0(features)[0]).T).max(1)
    assert cosines.min() > 0.999
    assert torch.allclose(ours.boxes[0], (in_square[patches] / torch.tensor(size * 2)).clamp(0, 1), atol=2e-3)
    shown = patches[: size[0] * size[1] // 16]
    assert (shown % 12 * 4 < size[0]).all() and (shown // 12 * 4 < size[1]).all()


@torch.no_grad()
def test_the_real_models_agree_with_stock_in_the_default_precision():
    image, encoder = Image.open(SAMPLES / "chelsea.png"), load_encoder(REGION_MODEL, SCENE_MODEL)
    ours, text = encoded(encoder, image), "a photo of a cat"

    processor = transformers.AutoProcessor.from_pretrained(SCENE_MODEL)
    inputs = processor(text=[text], images=image, padding="max_length", max_length=64, return_tensors="pt")
    stock = transformers.AutoModel.from_pretrained(SCENE_MODEL)(**inputs)
    assert torch.cosine_similarity(ours.scene, stock.image_embeds) > 0.995
    assert torch.cosine_similarity(encoder.readers[SEMANTIC]([text]), stock.text_embeds) > 0.995

    logits = (ours.vectors[REGION][0] @ encoder.readers[REGION]([text])[0] + ours.shift[0]) * ours.scale[0]
    inputs = transformers.AutoProcessor.from_pretrained(REGION_MODEL)(text=[text], images=image, return_tensors="pt")
    stock = transformers.OwlViTForObjectDetection.from_pretrained(REGION_MODEL)(**inputs)
    box = box_convert(stock.pred_boxes[0, stock.logits.argmax()], "cxcywh", "xyxy").clamp(0, 1)
    assert abs(logits.max() - stock.logits.max()) < 0.2 and (ours.boxes[0, logits.argmax()] - box).abs().max() < 0.02


def test_vectors_of_a_gpus_precision_can_share_a_base_with_the_processors():
    image = Image.open(SAMPLES / "coffee.png")
    ours = encoded(load_encoder(REGION_MODEL, SCENE_MODEL), image)
    half = encoded(Encoder(*(str(fetch(name)) for name in (REGION_MODEL, SCENE_MODEL)), torch.bfloat16), image)
    assert torch.cosine_similarity(ours.scene, half.scene) > 0.99
    cosines, twins = (ours.vectors[REGION][0, :5] @ half.vectors[REGION][0].T).max(1)
    assert cosines.min() > 0.97 and box_iou(ours.boxes[0, :5], half.boxes[0, twins]).diagonal().min() > 0.9


@needs_int8
@given(st.integers(0, 10_000), st.floats(1e-3, 1e3))
def test_eight_bits_keep_each_token_to_its_own_scale(seed, outlier):
    chance = torch.Generator().manual_seed(seed)
    weight, bias, values = (torch.randn(*shape, generator=chance) for shape in ((48, 64), (48,), (1, 6, 64)))
    values[0, 0] *= outlier
    mapping, sparse = (
        make_linear(weight, bias, torch.int8),
        torch.nn.functional.gelu(3 * values - 4 * values.std(-1, keepdim=True)),
    )
    for ours, inputs in (
        (mapping(sparse), sparse),
        (mapping.of_normed(values, 1e-12), rms_norm(values, [64], eps=1e-12)),
    ):
        errors = (ours - linear(inputs, weight, bias)).abs().median(-1).values  # a rare sum of two saturates
        assert (errors <= 0.03 * inputs.norm(dim=-1) + 1e-4).all()


def test_compiled_towers_give_the_same_records(tiny, tiny_options, caplog):
    compiled = in_float(tiny_options)
    with torch.compiler.set_stance(force_backend="eager"):  # traces as on a GPU, and spares the C compiler
        compiled.compile()
        ours = encoded(compiled, draw_photo(3))
    assert "uncompiled" not in caplog.text and torch.allclose(ours.scene, encoded(tiny, draw_photo(3)).scene, atol=1e-3)


def test_without_a_compiler_the_towers_still_run(tiny, tiny_options, caplog):
    def no_compiler(*_):
        raise OSError("no C compiler")

    encoder = in_float(tiny_options)
    torch.compiler.reset()
    with torch.compiler.set_stance(force_backend=no_compiler):
        encoder.compile()
    assert "uncompiled" in caplog.text
    assert torch.equal(encoded(encoder, draw_photo(3)).scene, encoded(tiny, draw_photo(3)).scene)


def jpeg(image, orientation=1, **options):
    content, exif = io.BytesIO(), Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    image.save(content, "JPEG", exif=exif, **options)
    return content.getvalue()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_decoded_for_the_device_stands_upright(orientation):
    content = jpeg(draw_photo(4), orientation)
    [pixels] = jpegs.decode_jpegs([jpegs.plain_jpeg(content)], CPU)
    assert np.abs(pixels.numpy().astype(int) - ImageOps.exif_transpose(Image.open(io.BytesIO(content)))).mean() < 1


def test_the_gpus_way_of_reading_gives_what_the_processors_does(tiny_kb, tmp_path, monkeypatch):
    folder, whole = tmp_path / "mixed", jpeg(draw_photo(50))
    folder.mkdir()
    contents = {"turned": jpeg(draw_photo(51), 6), "cmyk": jpeg(draw_photo(52).convert("CMYK")), "plain": whole}
    for name, content in (contents | {"cut": whole[:-400], "text": b"no photo"}).items():
        (folder / name).write_bytes(content)
    draw_photo(53).save(folder / "other.png")
    read, files = reading.Reader(Models.required(tiny_kb.graph), None), find_files([folder], tiny_kb.folder)
    expected = read(files)
    monkeypatch.setattr(reading, "uses_gpu", lambda: True)
    opened = []
    monkeypatch.setattr(
        reading, "open_picture", lambda file, side: opened.append(file.name) or open_picture(file, side)
    )
    for ours, theirs in zip(read(files), expected, strict=True):
        if isinstance(theirs, reading.ReadPhoto):
            assert (ours.digest, ours.width, ours.height) == (theirs.digest, theirs.width, theirs.height)
            assert torch.cosine_similarity(*(Features.from_records(p.record).scene for p in (ours, theirs))) > 0.99
        else:
            assert ours == theirs
    assert [Path(name).name for name in opened] == ["cmyk", "cut", "other.png", "text"]


def test_a_model_of_the_wrong_family_is_refused(tiny_options):
    with pytest.raises(InvalidInputError, match="must be of the owlvit or owlv2 family"):
        Encoder(tiny_options["scene_model"], tiny_options["scene_model"])


@pytest.mark.parametrize(("lost", "reason"), [("tokenizer*", "tokenizer"), ("*.safetensors", "no weights")])
def test_a_model_that_lacks_a_file_is_refused(tiny_options, tmp_path, lost, reason):
    folder = shutil.copytree(tiny_options["region_model"], tmp_path / "model", ignore=shutil.ignore_patterns(lost))
    with pytest.raises(InvalidInputError, match=reason):
        Encoder(str(folder), tiny_options["scene_model"]).load()
