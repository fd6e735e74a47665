"""Real photos promote the candidates that they show, without being encoded again."""

from neil.ontology import Source, Term
from tests.support.tiny_models import draw_photos

HEARD = {"pillows": "bedroomitem", "helmets": "clothing", "kitties": "mammal", "walruses": "mammal", "igloos": "room"}


def feed(kb, path, heard):
    rows = (f"concept:{kind}:{name}\tgeneralizations\tconcept:{kind}\t1100\t0.9" for name, kind in heard.items())
    path.write_text("\n".join(rows))
    kb.vocabulary.feed(path)


def test_photos_promote_what_they_show_and_existing_labels_stay(learnt_kb, tmp_path):
    kb = learnt_kb
    cats = {(cat.photo_id, cat.box) for cat in kb.instances("cat", limit=5)}
    feed(kb, tmp_path / "beliefs", HEARD)
    assert kb.vocabulary.awaits_look()
    assert kb.learn(iterations=0).new_photos == 0 and not kb.vocabulary.awaits_look()

    pillow = kb.graph.concepts.find("pillow")
    assert pillow.provenance.source is Source.NELL
    assert pillow.provenance.detail == "concept:bedroomitem:pillows, iteration 1100, probability 0.9"
    photos = kb.graph.photos.by_ids(instance.photo_id for instance in kb.instances("pillow", limit=10))
    assert len(photos) >= 3 and all("bedrooms" in photo.name for photo in photos.values())
    reasons = {candidate.name: candidate.reason for candidate in kb.vocabulary.candidates()}
    assert {"kitty", "walrus", "igloo"} <= reasons.keys() and "Fewer than 5 photos" in reasons["walrus"]
    assert cats <= {(cat.photo_id, cat.box) for cat in kb.instances("cat", limit=100)}
    assert kb.add_concepts([Term("pillow")])[0].provenance.source is Source.PERSON


def test_new_photos_bring_another_look_which_reads_nothing(tiny_kb, tmp_path):
    kb = tiny_kb
    feed(kb, tmp_path / "beliefs", HEARD | {"purple": "color"})
    kb.vocabulary.promote()
    waiting = kb.vocabulary.candidates()
    assert waiting and all(candidate.support is not None for candidate in waiting)

    kb.learn(draw_photos(tmp_path / "few", range(30, 32)), iterations=0)
    assert not kb.vocabulary.awaits_look()
    stages = []
    kb.learn(
        draw_photos(tmp_path / "more", range(32, 40)), iterations=0, progress=lambda stage, *_: stages.append(stage)
    )
    assert "Looking for candidate objects" in stages and not any("glance" in stage for stage in stages)
