"""A base of four drawn photos, with labels and facts of every family."""

import hashlib

from PIL import Image, ImageDraw

from neil import KnowledgeBase
from neil.ontology import (
    Box,
    Evidence,
    Finding,
    Geometry,
    Iteration,
    Kind,
    Label,
    Prior,
    Provenance,
    Relation,
    ScoreTerm,
    Source,
    Subcategory,
    Term,
)
from tests.support.labels import replace_labels

TERMS = [
    Term("car", synonyms=("automobile",)),
    *map(Term, ["race car", "vehicle", "van", "wheel", "hubcap", "orange", "zebra"]),
    *(Term(name, Kind.SCENE) for name in ["raceway", "street", "savanna"]),
    *(Term(name, Kind.ATTRIBUTE) for name in ["round", "red", "outdoor"]),
]
CAR, WHEEL = Box(20, 30.5, 120, 60), Box(30, 65, 24.25, 24)
FACTS = [
    ("wheel", "part_of", "car", 0.95, WHEEL, CAR),
    ("hubcap", "part_of", "wheel", 0.7, WHEEL, WHEEL),
    ("race car", "kind_of", "car", 0.9, CAR, CAR),
    ("car", "kind_of", "vehicle", 0.92, CAR, CAR),
    ("car", "similar_to", "van", 0.6, CAR, CAR),
    ("car", "found_in", "raceway", 0.88, CAR, None),
    ("race car", "found_in", "raceway", 0.85, CAR, None),
    ("car", "found_in", "street", 0.8, CAR, None),
    ("wheel", "has_attribute", "round", 0.93, WHEEL, WHEEL),
    ("raceway", "has_attribute", "outdoor", 0.9, None, None),
]


def build_small_base(folder):
    kb = KnowledgeBase(folder / "kb")
    graph = kb.create()
    ids = {c.name: c.id for c in graph.concepts.add(TERMS, Provenance(Source.VOCABULARY, "words.csv"))}
    photo_ids = [_add_photo(graph, folder / "photos", number) for number in range(4)]

    car_terms = (ScoreTerm("appearance", 1.7), ScoreTerm("object", 0.5, ids["wheel"]))
    labels = [
        Label(ids["car"], CAR, 0.9002, car_terms, trains=True, subcategory=0),
        Label(ids["wheel"], WHEEL, 0.7311, (ScoreTerm("appearance", 1.0),)),
        Label(ids["red"], CAR, 0.8808, (ScoreTerm("appearance", 2.0),)),
        Label(ids["raceway"], None, 0.9526, (ScoreTerm("appearance", 3.0),), trains=True),
        Label(ids["outdoor"], None, 0.9526, (ScoreTerm("appearance", 3.0),)),
    ]
    replace_labels(graph, [(photo_id, label) for photo_id in photo_ids for label in labels], 0)

    geometry = Geometry((-0.3, 0.3, -2.5, -0.7, -0.2), (0.2, 0.1, 0.4, 0.3, 0.1))
    findings = [
        Finding(
            *(ids[subject], Relation(relation), ids[object], confidence, len(photo_ids)),
            evidence=tuple(Evidence(photo_id, subject_box, object_box, 0.8) for photo_id in photo_ids),
            geometry=geometry if relation == "part_of" else None,
        )
        for subject, relation, object, confidence, subject_box, object_box in FACTS
    ]
    graph.facts.replace_findings(findings, 0)
    graph.concepts.replace_subcategories([Subcategory(ids["car"], 0, 4, photo_ids[0], CAR)])
    graph.concepts.set_priors([Prior(ids["car"], "test-space", Provenance(Source.NAME, "car"), bytes(16))])
    graph.iterations.add(Iteration(0, len(photo_ids), len(labels) * len(photo_ids), len(FACTS), 0, 0.1))
    return kb


def _add_photo(graph, folder, number):
    path = folder / f"track {number}.png"
    folder.mkdir(exist_ok=True)
    image = Image.new("RGB", (160, 120), (90, 90, 90 + number))
    ImageDraw.Draw(image).rectangle((CAR.x, CAR.y, CAR.x + CAR.width, CAR.y + CAR.height), "red")
    image.save(path)
    photo_id = graph.photos.add(hashlib.sha256(path.read_bytes()).hexdigest(), *image.size, path.name)
    graph.photos.record_file(path, path.stat(), photo_id)
    return photo_id
