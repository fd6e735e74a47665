"""Renaming, merging and retiring concepts loses no verdict, and no file or feed undoes it."""

import json

import pytest

from neil import KnowledgeBase
from neil.learner.schedule import has_news
from neil.ontology import InvalidInputError, Kind, NeilError, Provenance, Source, Term, UnknownNameError, Verdict
from neil.vocabulary.pushing import Phrase
from tests.support.graphql_client import Api
from tests.support.small_base import CAR, WHEEL

A_FILE = Provenance(Source.VOCABULARY, "words.csv")


def names(kb):
    return [concept.name for concept in kb.concepts()]


def verdicts(kb):
    """By name, with their authors."""
    concepts = {concept.id: concept.name for concept in kb.concepts()}
    instances = kb.graph.instances.select("verdict IS NOT NULL")
    facts = kb.graph.facts.select("verdict IS NOT NULL")
    return {(concepts[i.concept_id], i.photo_id, i.box, i.verdict, i.verdict_provenance) for i in instances} | {
        (f.subject.name, f.relation, f.object.name, f.verdict, f.verdict_provenance) for f in facts
    }


def judge_box(kb, name, photo_id, box, verdict):
    id = kb.graph.concepts.find(name).id
    kb.graph.instances.supply(photo_id, id, box, Verdict(verdict), Provenance(Source.PERSON, name))


def offer_again(kb, tmp_path, name):
    kb.graph.concepts.add([Term(name)], A_FILE)
    (tmp_path / "phrases").write_text(f"{name}s")
    assert kb.vocabulary.feed(tmp_path / "phrases").new_candidates == 0


def test_a_renamed_concept_keeps_its_iri_and_labels_and_reads_its_name_again(kb, tmp_path):
    car, labels, facts = kb.graph.concepts.find("car"), kb.instances("car"), len(kb.facts())
    [prior] = kb.graph.concepts.priors([car.id])
    renamed = kb.vocabulary.rename("CAR", "Motorcar")
    assert kb.graph.iris.concept(renamed) == kb.graph.iris.concept(car) and renamed.synonyms == ("automobile",)
    assert kb.instances("motorcar") == kb.instances("car") == labels and len(kb.facts()) == facts
    kb.graph.concepts.set_priors([prior])  # as a learner would that was reading the old name
    assert not kb.graph.concepts.priors([car.id])

    offer_again(kb, tmp_path, "car")
    assert "car" not in names(kb)
    kb.export("turtle", tmp_path / "dump.ttl")
    other = KnowledgeBase(tmp_path / "other")
    other.rdf.import_file(tmp_path / "dump.ttl")
    assert other.graph.concepts.find("motorcar").slug == "car"


def test_a_person_may_give_a_freed_name_to_something_new(kb):
    old = kb.vocabulary.rename("wheel", "car wheel")
    [new] = kb.add_concepts([Term("wheel")])
    assert (old.slug, new.slug) == ("wheel", "wheel-2") and kb.graph.concepts.find("wheel") == new


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda words: words.rename("car", "Van"), "Merge the two"),
        (lambda words: words.rename("van", "Automobile"), "already means"),
        (lambda words: words.rename("car", " "), "empty"),
        (lambda words: words.retire("caf\udce9"), "not valid Unicode"),
        (lambda words: words.add_synonyms("car", ["caf\udce9"]), "not valid Unicode"),
        (lambda words: words.merge("car", "automobile"), "Both names"),
        (lambda words: words.merge("car", "street"), "cannot join"),
        (lambda words: words.add_synonyms("car", ["auto", "van"]), "already means"),
        (lambda words: words.remove_synonyms("car", ["automobile", "van"]), "not a synonym"),
        (lambda words: words.restore("car"), "No retired"),
    ],
)
def test_a_refused_edit_changes_nothing(kb, edit, cause):
    before = kb.concepts()
    with pytest.raises(NeilError, match=cause):
        edit(kb.vocabulary)
    assert kb.concepts() == before


def test_a_merge_hands_over_names_labels_seeds_terms_and_verdicts(kb, tmp_path):
    wheel, hubcap = map(kb.graph.concepts.find, ("wheel", "hubcap"))
    kb.graph.concepts.add_seeds(wheel.id, [1, 2])
    judge_box(kb, "wheel", 1, WHEEL, "rejected")
    kb.judge_fact("wheel", "similar_to", "orange", "confirmed")
    kb.judge_fact("wheel", "found_in", "savanna", "rejected")
    before = verdicts(kb)

    assert kb.vocabulary.merge("wheel", "hubcap").synonyms == ("wheel",)
    assert verdicts(kb) == {("hubcap", *rest) for _, *rest in before}
    assert kb.graph.concepts.seeds() == {hubcap.id: [1, 2]} and len(kb.instances("hubcap")) == 3
    assert kb.instances("car")[0].terms[1] == ("object", 0.5, hubcap.id)
    offer_again(kb, tmp_path, "wheel")
    assert kb.add_concepts([Term("wheel")])[0].id == hubcap.id and "wheel" not in names(kb)

    assert kb.vocabulary.rename("hubcap", "wheel").slug == "hubcap"
    assert kb.graph.concepts.find("hubcap").name == "wheel"


def test_verdicts_that_a_merge_cannot_keep_wait_for_a_restore(kb):
    judge_box(kb, "car", 1, CAR, "confirmed")
    judge_box(kb, "van", 1, CAR, "rejected")
    judge_box(kb, "car", 2, CAR, "confirmed")
    judge_box(kb, "van", 2, CAR._replace(x=CAR.x + 3), "rejected")
    kb.judge_fact("van", "similar_to", "car", "confirmed")
    kb.judge_fact("car", "kind_of", "vehicle", "confirmed")
    kb.judge_fact("vehicle", "kind_of", "van", "confirmed")
    before = verdicts(kb)
    kb.vocabulary.merge("van", "car")
    assert verdicts(kb) == {verdict for verdict in before if "van" not in verdict}
    kb.vocabulary.restore("van")
    assert verdicts(kb) == before and kb.graph.concepts.find("car").synonyms == ("automobile",)


def test_a_retired_concept_leaves_every_view_and_returns_with_its_verdicts(kb, tmp_path):
    wheel = kb.graph.concepts.find("wheel")
    kb.graph.concepts.add_seeds(wheel.id, [1])
    judge_box(kb, "wheel", 1, WHEEL, "confirmed")
    kb.judge_fact("wheel", "part_of", "car", "confirmed", by="a model")
    before = verdicts(kb)
    kb.vocabulary.retire("wheel")
    assert kb.instances("car")[0].terms[1] == ("object", 0.5, None) and not kb.graph.concepts.seeds()
    for format in ("turtle", "coco", "graphml", "relations"):
        kb.export(format, tmp_path / format)
        assert "wheel" not in (tmp_path / format).read_text()

    offer_again(kb, tmp_path, "wheel")
    assert kb.vocabulary.push([Phrase("wheel")])[0].outcome == "refused"
    with pytest.raises(InvalidInputError, match="retired"):
        kb.add_concepts([Term("wheel")])
    with pytest.raises(UnknownNameError):
        kb.instances("wheel")

    kb.vocabulary.retire("car")
    assert kb.vocabulary.restore("wheel") == wheel and len(verdicts(kb)) == 1
    kb.vocabulary.restore("car")
    assert verdicts(kb) == before and kb.graph.concepts.seeds() == {wheel.id: [1]}


def test_a_restore_takes_back_the_synonyms_and_hints_that_a_merge_gave(kb, tmp_path):
    van = kb.vocabulary.add_synonyms("van", "minivan")
    assert van.synonyms == ("minivan",)
    (tmp_path / "beliefs").write_text("concept:vehicle:vans\tgeneralizations\tconcept:vehicle")
    kb.vocabulary.feed(tmp_path / "beliefs")
    kb.vocabulary.merge("van", "car")
    assert [hint.concept.name for hint in kb.vocabulary.hints()] == ["car"]
    assert kb.vocabulary.restore("van") == van == kb.graph.concepts.find("minivan")
    assert [hint.concept for hint in kb.vocabulary.hints()] == [van]


def test_a_phrase_follows_its_name_through_edits(kb, tmp_path):
    (tmp_path / "beliefs").write_text(
        "\n".join(f"concept:vehicle:{name}\tgeneralizations\tconcept:vehicle" for name in ("van", "automobile"))
    )
    kb.vocabulary.feed(tmp_path / "beliefs")
    kb.vocabulary.remove_synonyms("car", ["automobile"])
    assert [candidate.name for candidate in kb.vocabulary.candidates()] == ["automobile"]
    kb.vocabulary.rename("van", "weather vane")
    assert [hint.concept for hint in kb.vocabulary.hints()] != (new := kb.add_concepts([Term("van")]))
    assert [hint.concept for hint in kb.vocabulary.hints()] == new


def test_a_retired_concept_stays_away_under_each_of_its_names(kb, tmp_path):
    kb.vocabulary.rename("car", "motorcar")
    car, _ = map(kb.vocabulary.retire, ("motorcar", "street"))
    pushed = kb.vocabulary.push([Phrase("car"), Phrase("automobile"), Phrase("street")])
    assert all(phrase.outcome == "refused" and "retired" in phrase.reason for phrase in pushed)
    (tmp_path / "phrases").write_text("cars\nautomobiles\nstreets")
    assert kb.vocabulary.feed(tmp_path / "phrases").new_candidates == 0
    assert kb.vocabulary.restore("car") == car


def test_labels_return_after_a_restore_that_no_iteration_came_before(tiny_kb):
    kb = tiny_kb
    name = next(concept.name for concept in kb.concepts(Kind.OBJECT) if kb.instances(concept.name))
    before = {(label.photo_id, label.box) for label in kb.instances(name, limit=10**6)}
    kb.vocabulary.retire(name)
    kb.vocabulary.restore(name)
    assert has_news(kb.graph, 1)
    kb.learn(iterations=0)
    assert {(label.photo_id, label.box) for label in kb.instances(name, limit=10**6)} == before


def test_edits_made_while_the_learner_works_hold(tiny_kb):
    kb, edits = tiny_kb, []
    labelled = [concept for concept in kb.concepts(Kind.OBJECT) if kb.instances(concept.name)]
    gone, merged, kept = labelled[:3]
    kb.judge_instance(kb.instances(merged.name)[0].id, "confirmed")

    def edit(stage, done, total):
        if stage.startswith("Iteration") and not edits:
            edits.extend([kb.vocabulary.retire(gone.name), kb.vocabulary.merge(merged.name, kept.name)])

    for _ in range(2):  # the second starts from examples of concepts that are gone
        kb.learn(iterations=1, progress=edit)
        instances = list(kb.graph.instances.all())
        named = {i.concept_id for i in instances} | {term.concept_id for i in instances for term in i.terms}
        assert edits and named.isdisjoint({gone.id, merged.id}) and not kb.graph.facts.touching([gone.id, merged.id])
        assert [verdict[0] for verdict in verdicts(kb)] == [kept.name]


def test_only_nell_leaves_a_concept_of_nells_unestablished(kb):
    from_nell = Provenance(Source.NELL)
    kb.graph.concepts.add(map(Term, ["rake", "hoe", "trowel", "lorry"]), from_nell)
    kb.add_concepts([Term("Rake")])
    kb.graph.concepts.add([Term("hoe")], A_FILE)
    kb.graph.concepts.add([Term("trowel")], from_nell)
    kb.vocabulary.merge("van", "lorry")
    assert [concept.name for concept in kb.concepts() if concept.provenance.source is Source.NELL] == ["trowel"]


def test_graphql_edits_concepts(kb):
    api = Api(kb)
    reply = api("""mutation {
        renameConcept(name: "van", to: "minivan") { name iri }
        addSynonyms(name: "minivan", synonyms: ["mpv", "bus"]) { synonyms }
        removeSynonyms(name: "minivan", synonyms: ["bus"]) { synonyms }
        mergeConcepts(name: "mpv", into: "car") { synonyms }
        a: retireConcept(name: "zebra") { name }
        b: retireConcept(name: "red") { name }
        restoreConcept(name: "red", kind: ATTRIBUTE) { name }
    }""")
    assert reply["renameConcept"]["iri"].endswith("/van") and reply["removeSynonyms"] == {"synonyms": ["mpv"]}
    assert set(reply["mergeConcepts"]["synonyms"]) == {"automobile", "minivan", "mpv"}
    listed = api("{ retiredConcepts(merged: true) { name } concepts(first: 50) { nodes { name } } }")
    assert listed["retiredConcepts"] == [{"name": "minivan"}, {"name": "zebra"}]
    assert api("{ retiredConcepts { name } }")["retiredConcepts"] == [{"name": "zebra"}]
    assert sorted(concept["name"] for concept in listed["concepts"]["nodes"]) == sorted(names(kb))


def test_commands_edit_concepts(kb, neil):
    def vocab(*arguments):
        return neil("vocab", *arguments, "--kb", kb.folder).stdout

    vocab("rename", "van", "minivan")
    vocab("synonyms", "minivan", "mpv")
    assert "minivan" in vocab("merge", "mpv", "car")
    vocab("retire", "zebra")
    vocab("restore", "minivan")
    assert [(c["name"], c["status"]) for c in json.loads(vocab("list", "--retired", "--json"))] == [
        ("zebra", "retired")
    ]
