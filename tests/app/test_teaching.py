"""What people tell the learner outranks it, lasts, and changes what it does next."""

import json

from neil.ontology import Kind, Provenance, Source, Status, Verdict
from neil.ontology.instances import SAME_THING, overlap
from tests.support.real_base import link_photos, scene_photos


def support_from(kb, name, other):
    """What one concept adds to the stored scores of another."""
    other_id = kb.graph.concepts.find(other).id
    return sum(term.value for i in kb.instances(name, limit=1000) for term in i.terms if term.concept_id == other_id)


def test_an_imported_fact_changes_the_next_score(learnt_kb, tmp_path):
    assert support_from(learnt_kb, "wheel", "red") == support_from(learnt_kb, "lamp", "desert") == 0
    before = support_from(learnt_kb, "bed", "bedroom")
    turtle = "@prefix neil: <urn:neil:ontology#> . <object/bed> neil:foundIn <scene/bedroom> ."
    (tmp_path / "facts.ttl").write_text(turtle)
    learnt_kb.rdf.import_file(tmp_path / "facts.ttl")
    learnt_kb.learn(iterations=1)
    assert support_from(learnt_kb, "bed", "bedroom") > before > 0


def test_facts_added_and_vetoed_in_cypher_change_the_next_score(learnt_kb, neo4j):
    learnt_kb.neo4j.connect(neo4j.uri)
    learnt_kb.learn(iterations=1)
    assert support_from(learnt_kb, "bed", "bedroom") > 0 == support_from(learnt_kb, "race car", "red")

    neo4j.cypher("MATCH ({name: 'bed'})-[fact:FOUND_IN]->({name: 'bedroom'}) SET fact.verdict = 'rejected'")
    neo4j.cypher("MATCH (a:Concept {name: 'race car'}), (b:Concept {name: 'red'}) MERGE (a)-[:HAS_ATTRIBUTE]->(b)")
    learnt_kb.learn(iterations=1)
    assert support_from(learnt_kb, "bed", "bedroom") == 0 < support_from(learnt_kb, "race car", "red")
    added = next(fact for fact in learnt_kb.facts() if fact.sentence == "Race car is/has Red")
    assert added.verdict_provenance.source is Source.NEO4J
    assert learnt_kb.neo4j.status().current


def test_learning_goes_on_while_neo4j_refuses(learnt_kb, neo4j, monkeypatch, caplog):
    learnt_kb.neo4j.connect(neo4j.uri)
    with monkeypatch.context() as without_password:
        without_password.delenv("NEIL_NEO4J_PASSWORD")
        assert learnt_kb.learn(iterations=1).iterations
    assert "Learning goes on" in caplog.text and neo4j.cypher("MATCH (c:Concept) RETURN count(c)") == [(0,)]
    learnt_kb.learn(iterations=1)
    assert neo4j.cypher("MATCH (c:Concept) RETURN count(c)") == [(len(learnt_kb.concepts()),)]


def test_rejected_instances_stay_rejected_train_the_detector_and_retract_facts(learnt_kb):
    cats = learnt_kb.instances("cat", limit=1000)
    spared = cats[0]
    for cat in cats:
        if cat.photo_id != spared.photo_id:
            learnt_kb.judge_instance(cat.id, "rejected")
    furry = next(fact for fact in learnt_kb.facts() if fact.sentence == "Cat is/has Furry")
    learnt_kb.learn(iterations=2)

    after = learnt_kb.graph.instances.by_ids(cat.id for cat in cats)
    assert all(after[cat.id].verdict == "rejected" for cat in cats if cat.photo_id != spared.photo_id)
    [photo] = learnt_kb.label(learnt_kb.graph.photos.by_ids([spared.photo_id])[spared.photo_id].path, all=True).photos
    again = next(label for label in photo.labels if label.concept_id == spared.concept_id)
    assert overlap(again.box, spared.box) >= SAME_THING
    training = [dict(term[:2] for term in cat.terms)["training"] for cat in (spared, again)]
    assert training[1] < training[0] - 1

    assert learnt_kb.graph.facts.by_ids([furry.id])[furry.id].status is Status.RETRACTED
    assert [event.event for event in learnt_kb.graph.facts.history([furry.id])[furry.id]] == ["found", "retracted"]
    rejected = cats[-1]
    [photo] = learnt_kb.label(learnt_kb.graph.photos.by_ids([rejected.photo_id])[rejected.photo_id].path).photos
    assert (rejected.concept_id, rejected.box) not in [(label.concept_id, label.box) for label in photo.labels]


def test_imported_boxes_teach_a_name_that_means_nothing(data, learnt_kb, tmp_path):
    beds = learnt_kb.instances("bed", limit=8)
    photos = learnt_kb.graph.photos.by_ids(bed.photo_id for bed in beds)
    coco = {
        "images": [{"id": photo.id, "file_name": photo.name} for photo in photos.values()],
        "categories": [{"id": 1, "name": "SKU-4471"}],
        "annotations": [{"id": b.id, "image_id": b.photo_id, "category_id": 1, "bbox": b.box} for b in beds],
    }
    (tmp_path / "boxes.json").write_text(json.dumps(coco))
    learnt_kb.import_boxes(tmp_path / "boxes.json")
    learnt_kb.learn(iterations=1)
    found = learnt_kb.instances("SKU-4471", limit=100)
    assert sum(instance.verdict == "confirmed" for instance in found) == len(beds)
    new = learnt_kb.graph.photos.by_ids(i.photo_id for i in found if i.photo_id not in photos)
    assert new and all(photo.name.startswith("bedrooms/") for photo in new.values())


def test_noisy_seeds_teach_an_object_and_a_scene(data, real_run, learnt_kb, tmp_path):
    def photos(folder):
        return sorted(path.resolve() for path in (real_run.photos / folder).iterdir())

    link_photos(tmp_path / "seeds" / "Zq7", photos("cats")[:7] + photos("deserts")[:1] + photos("races")[-1:])
    link_photos(tmp_path / "seeds" / "K12.scene", scene_photos(data, "pool", "underwater")[:4] + photos("cats")[:1])
    learnt_kb.learn(seeds=tmp_path / "seeds", iterations=1)

    pet, place = learnt_kb.graph.concepts.find("zq7"), learnt_kb.graph.concepts.find("k12")
    assert (pet.kind, place.kind) == (Kind.OBJECT, Kind.SCENE)
    assert Source.SEEDS in {prior.provenance.source for prior in learnt_kb.graph.concepts.priors([pet.id])}
    found = {
        photo.name for photo in learnt_kb.graph.photos.by_ids(i.photo_id for i in learnt_kb.instances("Zq7")).values()
    }
    assert all(name.startswith("cats/") for name in found)
    assert found & {f"cats/{photo.name}" for photo in photos("cats")[7:]}
    [unseen] = learnt_kb.label(scene_photos(data, "test", "underwater")[0]).photos
    assert place.id in {label.concept_id for label in unseen.labels}


def test_the_commands_add_concepts_and_record_verdicts(neil, kb):
    def run(*arguments, **options):
        return neil(*arguments, "--kb", kb.folder, **options)

    run("vocab", "add", "Orange", "--kind", "ATTRIBUTE", "--synonym", "amber")
    listed = json.loads(run("vocab", "list", "--json").stdout)
    assert [entry["kind"] for entry in listed if entry["name"].lower() == "orange"] == ["object", "attribute"]

    assert "believed" in run("judge", "fact", "confirm", "zebra", "found_in", "Savanna").stdout
    assert "vetoed" in run("judge", "fact", "reject", "car", "found_in", "street").stdout
    assert "Nearest names: zebra" in run("judge", "fact", "confirm", "zebru", "kind_of", "car", refused=True).stderr

    best = run("instances", "car", "--limit", 1).stdout
    assert "appearance +1.70, wheel +0.50" in best
    run("judge", "instance", "reject", best.split()[0])
    assert len(kb.instances("car")) == 3


def test_confirming_a_doubtful_instance_keeps_the_names_detector(learnt_kb):
    before = learnt_kb.instances("wheel", limit=1000)
    learnt_kb.judge_instance(before[-1].id, "confirmed")
    learnt_kb.learn(iterations=1)
    after, clear = learnt_kb.instances("wheel", limit=1000), [wheel for wheel in before if wheel.score > 0.6]
    # Training may prefer another box round the same wheel, which is another instance.
    kept = [a for a in clear if any(a.photo_id == b.photo_id and overlap(a.box, b.box) >= SAME_THING for b in after)]
    assert len(kept) > 0.9 * len(clear)
    appearance = {wheel.id: wheel.terms[0] for wheel in before}
    same_boxes = [wheel for wheel in after if wheel.id in appearance]
    assert len(same_boxes) > len(before) / 2 and all(wheel.terms[0] == appearance[wheel.id] for wheel in same_boxes)


def test_attributes_obey_verdicts_and_follow_their_object(learnt_kb):
    graph, furry = learnt_kb.graph, learnt_kb.instances("furry", limit=1000)
    cats = {(cat.photo_id, cat.box): cat for cat in learnt_kb.instances("cat", limit=1000)}
    cat = next(cats[i.photo_id, i.box] for i in furry if (i.photo_id, i.box) in cats)
    redrawn = cat.box._replace(x=cat.box.x + 2)
    graph.instances.supply(cat.photo_id, cat.concept_id, redrawn, Verdict.CONFIRMED, Provenance(Source.PERSON))
    for instance in learnt_kb.instances("sandy", limit=1000):
        learnt_kb.judge_instance(instance.id, "rejected")
    learnt_kb.learn(iterations=1)
    assert (cat.photo_id, redrawn) in [(i.photo_id, i.box) for i in learnt_kb.instances("furry", limit=1000)]
    assert [i.box for i in graph.instances.in_photos([cat.photo_id]) if i.concept_id == cat.concept_id] == [redrawn]
    judged = {photo_id for photo_id, found in graph.instances.judged_by_photo().items() if found[0].box is None}
    sandy = [fact.id for fact in learnt_kb.facts() if fact.object.name == "sandy"]
    assert judged and not judged & {item.photo_id for items in graph.facts.evidence(sandy).values() for item in items}
