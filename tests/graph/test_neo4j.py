import json
import logging
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from neil import KnowledgeBase
from neil.graph.neo4j import PASSWORD_VARIABLE, Neo4jError, edges, nodes, server
from neil.graph.store.tables.credits import Credits
from neil.ontology import Finding, InvalidInputError, NotFoundError, Relation, Source, Status, Term, Verdict
from neil.ontology.credits import Credit
from tests.support.labels import replace_labels
from tests.support.small_base import FACTS, TERMS, build_small_base

WHEEL_IN_CAR = "MATCH (:Object {name: 'wheel'})-[fact:PART_OF]->(:Object {name: 'car'})"
ZEBRA_AND_SAVANNA = "MATCH (zebra:Object {name: 'zebra'}), (savanna:Scene {name: 'savanna'})"


@pytest.fixture
def mirror(kb, neo4j):
    kb.neo4j.connect(neo4j.uri)
    kb.neo4j.sync()
    return kb.neo4j


@pytest.fixture
def own_port():
    """A port of this test's own, at which no Neo4j answers."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        yield port


def facts_in_neo4j(neo4j, kb):
    rows = neo4j.cypher(
        "MATCH (a:Concept {base: $base})-[f]->(b:Concept) RETURN a.name, toLower(type(f)), b.name, f.confidence",
        base=kb.graph.id,
    )
    return sorted(rows)


def facts_in_base(kb):
    return sorted((f.subject.name, f.relation.value, f.object.name, f.confidence) for f in kb.facts())


def stored(kb, subject, relation, object):
    find = kb.graph.concepts.find
    return kb.graph.facts.between(find(subject).id, Relation(relation), find(object).id)


def everything(neo4j, where="true", **parameters):
    query = f"""MATCH (n) WHERE NOT n:KnowledgeBase AND {where} OPTIONAL MATCH (n)-[r]->(m)
                RETURN elementId(n), labels(n), properties(n), elementId(r), properties(r), elementId(m)"""
    return sorted(neo4j.cypher(query, **parameters), key=lambda row: (row[0], row[3] or ""))


def changes(synced):
    return synced.concepts, synced.facts, synced.photos


def test_first_sync_writes_the_whole_base(kb, neo4j, monkeypatch):
    monkeypatch.setattr(nodes, "PHOTOS_A_BATCH", 3)
    kb.neo4j.connect(neo4j.uri)
    assert changes(kb.neo4j.sync()) == (len(TERMS), len(FACTS), 4)

    assert facts_in_neo4j(neo4j, kb) == sorted(fact[:4] for fact in FACTS)
    assert neo4j.cypher("MATCH (c:Concept:Object {name: 'car'}) RETURN c.synonyms, c.iri") == [
        (["automobile"], "https://example.org/neil/object/car")
    ]
    assert neo4j.cypher(
        """MATCH (:Photo {name: 'track 3.png'})-[s:SHOWS]->(c) WHERE c.name IN ['car', 'raceway']
           RETURN c.name, s.score, s.x, s.y, s.width, s.height ORDER BY c.name"""
    ) == [("car", 0.9002, 20, 30.5, 120, 60), ("raceway", 0.9526, None, None, None, None)]
    assert neo4j.cypher("MATCH ()-[s:SHOWS]->() RETURN count(s)") == [(20,)]
    assert neo4j.cypher(f"{WHEEL_IN_CAR} MATCH (p:Photo) WHERE p.neil_id IN fact.evidence RETURN count(p)") == [(4,)]
    constraints = neo4j.cypher("SHOW UNIQUENESS CONSTRAINTS YIELD labelsOrTypes, properties")
    assert (["Concept"], ["neil_id"]) in constraints and (["Photo"], ["neil_id"]) in constraints
    assert str(kb.folder.parent) not in str(everything(neo4j))


def test_a_second_sync_changes_nothing(mirror, neo4j):
    before = everything(neo4j)
    assert changes(mirror.sync()) == (0, 0, 0)
    assert everything(neo4j) == before


def test_sync_writes_only_what_changed_and_removes_what_was_retracted(kb, mirror, neo4j):
    neo4j.cypher("MATCH ()-[r]->() SET r.note = 'mine'")
    first, *kept = kb.facts()
    kb.graph.facts.replace_findings(
        [Finding(f.subject.id, f.relation, f.object.id, f.confidence / 2, 7) for f in kept], 1
    )
    kb.judge_instance(kb.graph.instances.of_concept(first.subject.id, 1)[0].id, "rejected")
    kb.add_concepts([Term("tyre")])

    assert changes(mirror.sync()) == (1, len(FACTS), 1)
    assert facts_in_neo4j(neo4j, kb) == facts_in_base(kb)
    assert neo4j.cypher(f"{WHEEL_IN_CAR} RETURN fact") == []
    assert neo4j.cypher("MATCH ()-[s:SHOWS]->() RETURN count(s), count(s.note)") == [(19, 19)]
    assert neo4j.cypher("MATCH (:Concept)-[fact]->() RETURN DISTINCT fact.note, fact.support") == [("mine", 7)]


@pytest.mark.parametrize(
    "damage",
    [
        f"{WHEEL_IN_CAR} DELETE fact",
        f"{WHEEL_IN_CAR} SET fact.confidence = 0",
        "MATCH (:Photo)-[s:SHOWS]->(:Scene) DELETE s",
        "MATCH (car:Object {name: 'car'}) DETACH DELETE car",
        "MATCH (car:Object {name: 'car'}) SET car.name = 'cart' REMOVE car:Object",
        "MATCH (node) DETACH DELETE node",
    ],
)
def test_what_is_missing_is_no_veto_and_is_restored(kb, mirror, neo4j, damage):
    neo4j.cypher(damage)
    assert mirror.sync().pulled.facts == []
    assert facts_in_neo4j(neo4j, kb) == facts_in_base(kb) == sorted(fact[:4] for fact in FACTS)
    assert neo4j.cypher("MATCH (:Photo)-[s:SHOWS]->(:Object|Scene|Attribute) RETURN count(s)") == [(20,)]


def test_other_nodes_and_other_bases_are_untouched(kb, mirror, neo4j, tmp_path):
    (tmp_path / "other").mkdir()
    other = build_small_base(tmp_path / "other")
    other.neo4j.connect(neo4j.uri)
    other.neo4j.sync()
    neo4j.cypher(
        """MATCH (car:Object {name: 'car', base: $ours}), (zebra:Object {name: 'zebra', base: $theirs})
           CREATE (:Concept:Object {name: 'car'})-[:PART_OF]->(car), (:Photo {name: 'a'})-[:SHOWS]->(car),
                  (zebra)-[:SIMILAR_TO]->(car)""",
        ours=kb.graph.id,
        theirs=other.graph.id,
    )
    not_ours = {"where": "coalesce(n.base, '') <> $base", "base": kb.graph.id}
    before = everything(neo4j, **not_ours)

    kb.graph.facts.replace_findings([], 1)
    replace_labels(kb.graph, [], 1)
    assert mirror.sync().pulled.facts == []
    assert facts_in_neo4j(neo4j, kb) == []
    assert everything(neo4j, **not_ours) == before

    mirror.disconnect(remove=True)
    assert not mirror.configured
    assert neo4j.cypher("MATCH (n {base: $base}) RETURN n", base=kb.graph.id) == []
    held_by_their_edges = [row for row in everything(neo4j, **not_ours) if row not in before]
    assert [row[2]["name"] for row in held_by_their_edges] == ["car"]
    assert len(everything(neo4j)) == len(before) + 1


def test_a_veto_belongs_to_one_base(kb, mirror, neo4j, tmp_path):
    (tmp_path / "other").mkdir()
    other = build_small_base(tmp_path / "other")
    other.neo4j.connect(neo4j.uri)
    other.neo4j.sync()
    neo4j.cypher("MATCH (:Concept {base: $base})-[f:PART_OF]->() SET f.verdict = 'rejected'", base=other.graph.id)
    assert mirror.sync().pulled.facts == []
    assert len(other.neo4j.pull().facts) == 2


def test_a_base_restored_from_a_backup_takes_back_what_came_later(kb, mirror, neo4j, tmp_path):
    kb.graph.db.close()
    shutil.copytree(kb.folder, tmp_path / "backup")
    kb.add_concepts([Term("tyre")])
    kb.judge_fact("tyre", "part_of", "wheel", "confirmed")
    kb.graph.photos.add("0" * 64, 10, 10, "later.jpg")
    mirror.sync()

    restored = KnowledgeBase(tmp_path / "backup")
    assert changes(restored.neo4j.sync()) == (1, 0, 1)
    assert neo4j.cypher("MATCH (n) WHERE n.name IN ['tyre', 'later.jpg'] RETURN n") == []


def test_an_added_fact_comes_back_with_its_provenance(kb, mirror, neo4j):
    neo4j.cypher(f"{ZEBRA_AND_SAVANNA} MERGE (zebra)-[:FOUND_IN {{by: 'field guide', page: 12}}]->(savanna)")
    assert mirror.status().waiting_edits == 1

    [fact] = mirror.pull().facts
    assert fact == stored(kb, "zebra", "found_in", "savanna")
    assert (fact.status, fact.confidence) == (Status.BELIEVED, 1)
    assert (fact.provenance.source, fact.verdict_provenance.detail) == (Source.NEO4J, "field guide")
    assert neo4j.cypher("MATCH ({name: 'zebra'})-[f]->() RETURN f.confidence, f.verdict_by, f.page") == [
        (1, "field guide", 12)
    ]
    assert mirror.pull().facts == []


def test_a_veto_comes_back_and_can_be_lifted(kb, mirror, neo4j):
    neo4j.cypher(f"{WHEEL_IN_CAR} SET fact.verdict = 'Rejected'")
    [fact] = mirror.sync().pulled.facts
    assert (fact.status, fact.verdict_provenance.source) == (Status.VETOED, Source.NEO4J)
    assert neo4j.cypher(f"{WHEEL_IN_CAR} RETURN fact") == []

    neo4j.cypher("MATCH (wheel {name: 'wheel'}), (car {name: 'car'}) MERGE (wheel)-[:PART_OF]->(car)")
    assert mirror.pull().facts[0].verdict is Verdict.CONFIRMED
    neo4j.cypher(f"{WHEEL_IN_CAR} REMOVE fact.verdict")
    assert mirror.pull().facts[0].verdict is None
    assert neo4j.cypher(f"{WHEEL_IN_CAR} RETURN fact.confidence, fact.verdict_source") == [(0.95, None)]


def test_a_veto_outlasts_the_retraction_of_its_fact(kb, mirror, neo4j):
    neo4j.cypher(f"{WHEEL_IN_CAR} SET fact.verdict = 'rejected'")
    kb.graph.facts.replace_findings([], 1)
    mirror.sync()
    assert stored(kb, "wheel", "part_of", "car").status is Status.VETOED


def test_a_twin_edge_confirms_the_fact_and_is_merged(kb, mirror, neo4j):
    neo4j.cypher("MATCH (van {name: 'van'}), (car {name: 'car'}) CREATE (van)-[:SIMILAR_TO {note: 'boxy'}]->(car)")
    mirror.sync()
    assert neo4j.cypher("MATCH ()-[fact:SIMILAR_TO]->() RETURN fact.verdict, fact.note") == [("confirmed", "boxy")]


def test_a_stale_edit_does_not_undo_a_later_verdict(kb, mirror, neo4j):
    neo4j.cypher(f"{WHEEL_IN_CAR} SET fact.verdict = 'rejected'")
    neo4j.cypher(f"{ZEBRA_AND_SAVANNA} MERGE (zebra)-[:FOUND_IN]->(savanna)")
    kb.judge_fact("wheel", "part_of", "car", "confirmed")
    kb.judge_fact("zebra", "found_in", "savanna", "rejected")

    pulled = mirror.pull()
    assert pulled.facts == [] and len(pulled.refused) == 2
    assert mirror.sync().pulled.facts == []
    assert stored(kb, "wheel", "part_of", "car").verdict is Verdict.CONFIRMED
    assert facts_in_neo4j(neo4j, kb) == facts_in_base(kb)

    neo4j.cypher(f"{WHEEL_IN_CAR} SET fact.verdict = 'rejected'")
    assert mirror.pull().facts[0].status is Status.VETOED


def test_a_veto_is_not_taken_twice_after_a_broken_sync(kb, mirror, neo4j, monkeypatch):
    def fail(*arguments):
        raise Neo4jError("connection lost")

    neo4j.cypher(f"{WHEEL_IN_CAR} SET fact.verdict = 'rejected'")
    with monkeypatch.context() as broken, pytest.raises(Neo4jError):
        broken.setattr(edges, "push_facts", fail)
        mirror.sync()
    assert stored(kb, "wheel", "part_of", "car").status is Status.VETOED

    kb.judge_fact("wheel", "part_of", "car", None)
    mirror.sync()
    assert neo4j.cypher(f"{WHEEL_IN_CAR} RETURN fact.verdict") == [(None,)]
    assert stored(kb, "wheel", "part_of", "car").verdict is None


def test_a_veto_made_during_a_sync_is_not_lost(kb, mirror, neo4j, monkeypatch):
    def push_after_a_veto(*arguments, push=edges.push_facts):
        neo4j.cypher(f"{WHEEL_IN_CAR} SET fact.verdict = 'rejected'")
        return push(*arguments)

    kb.graph.facts.replace_findings([], 1)
    with monkeypatch.context() as racing:
        racing.setattr(edges, "push_facts", push_after_a_veto)
        mirror.sync()
    assert [fact.status for fact in mirror.pull().facts] == [Status.VETOED]


def test_edits_that_state_no_fact_are_explained_and_the_rest_are_taken(kb, mirror, neo4j):
    kb.judge_fact("car", "kind_of", "vehicle", "confirmed")
    mirror.sync()
    neo4j.cypher(f"{ZEBRA_AND_SAVANNA} CREATE (savanna)-[:FOUND_IN]->(zebra), (zebra)-[:FOUND_IN]->(savanna)")
    neo4j.cypher("MATCH (car {name: 'car'}), (vehicle {name: 'vehicle'}) CREATE (vehicle)-[:KIND_OF]->(car)")
    neo4j.cypher(f"{WHEEL_IN_CAR} SET fact.verdict = false")

    pulled = mirror.sync().pulled
    assert [fact.sentence for fact in pulled.facts] == ["Zebra is found in Savanna"]
    for cause in ("joins object to scene", "would close a cycle", "Set 'confirmed' or 'rejected'"):
        assert sum(cause in reason for reason in pulled.refused) == 1
    assert neo4j.cypher("MATCH (:Concept)-[r]->() WHERE r.neil_id IS NULL RETURN count(r)") == [(2,)]


def test_names_stay_text(kb, mirror, neo4j):
    name = "o'ring`}) DETACH DELETE n // \\u0027 ø"
    kb.add_concepts([Term(name)])
    kb.judge_fact(name, "part_of", "car", "confirmed", by=name)
    mirror.sync()
    assert neo4j.cypher("MATCH ({name: $name})-[f]->() RETURN f.verdict_by", name=name) == [(name,)]


def test_a_new_base_iri_renames_without_copying(kb, mirror, neo4j):
    before = len(everything(neo4j))
    kb.graph.db.set_setting("base_iri", "https://example.com/")
    mirror.sync()
    assert len(everything(neo4j)) == before
    assert "example.org" not in str(everything(neo4j))


def test_syncs_at_once_make_no_twins(kb, neo4j):
    kb.neo4j.connect(neo4j.uri)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: kb.neo4j.sync(), range(3)))
    assert facts_in_neo4j(neo4j, kb) == facts_in_base(kb)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(["neil", "cypher", "pull"]), st.sampled_from(Verdict)), max_size=5))
def test_after_any_edits_one_sync_makes_both_agree(kb, mirror, neo4j, steps):
    for actor, verdict in steps:
        if actor == "neil":
            kb.judge_fact("zebra", "found_in", "savanna", verdict)
        elif actor == "cypher":
            neo4j.cypher(
                f"{ZEBRA_AND_SAVANNA} MERGE (zebra)-[f:FOUND_IN]->(savanna) SET f.verdict = $v", v=str(verdict)
            )
        else:
            mirror.pull()
    mirror.sync()
    assert facts_in_neo4j(neo4j, kb) == facts_in_base(kb)
    assert mirror.status().waiting_edits == 0


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
@pytest.mark.parametrize("hangs", [False, True])
def test_a_server_that_is_down_is_an_error_and_the_next_sync_catches_up(
    kb, mirror, neo4j, own_port, monkeypatch, scheme, hangs
):
    if hangs:
        own_port.listen()
    kb.judge_fact("zebra", "found_in", "savanna", "confirmed")
    kb.graph.db.set_setting("neo4j", {"uri": f"{scheme}://127.0.0.1:{own_port.getsockname()[1]}"})
    with monkeypatch.context() as impatient:
        impatient.setattr(server, "CONNECT_SECONDS", 0.2)
        for call in (mirror.pull, mirror.sync):
            with pytest.raises(Neo4jError, match="Cannot reach Neo4j"):
                call()

    mirror.connect(neo4j.uri)
    assert not mirror.status().current
    assert changes(mirror.sync()) == (0, 1, 0)
    assert mirror.status().current


@pytest.mark.parametrize("errno", [socket.EAI_NONAME, socket.EAI_FAIL])
def test_a_host_name_that_does_not_resolve_is_an_error(kb, own_port, monkeypatch, errno):
    def fail(*arguments, **options):
        raise socket.gaierror(errno, "no answer")

    monkeypatch.setattr(socket, "getaddrinfo", fail)
    with pytest.raises(Neo4jError, match="Cannot reach Neo4j"):
        kb.neo4j.connect(f"bolt://localhost:{own_port.getsockname()[1]}")


def test_the_password_stays_out_of_the_base_and_the_logs(kb, neo4j, caplog):
    caplog.set_level(logging.DEBUG)
    kb.neo4j.connect(neo4j.uri)
    kb.neo4j.sync()
    assert "LOGON" in caplog.text and neo4j.password not in caplog.text
    assert not any(neo4j.password.encode() in file.read_bytes() for file in kb.folder.iterdir())


@pytest.mark.parametrize("password", ["", "not the right one"])
def test_a_bad_password_names_its_variable(kb, neo4j, monkeypatch, password):
    monkeypatch.setenv(PASSWORD_VARIABLE, password)
    with pytest.raises(Neo4jError, match=PASSWORD_VARIABLE):
        kb.neo4j.connect(neo4j.uri)
    assert not kb.neo4j.configured


def test_an_unknown_database_is_named(kb, neo4j):
    with pytest.raises(Neo4jError, match="elsewhere"):
        kb.neo4j.connect(neo4j.uri, database="elsewhere")


@pytest.mark.parametrize("uri", ["bolt://neo4j:secret@{}", "neo4j://{}?password=secret", "http://{}", "{}"])
def test_a_bad_address_is_refused_without_repeating_it(kb, own_port, uri):
    with pytest.raises(InvalidInputError, match="scheme, a host and a port") as refusal:
        kb.neo4j.connect(uri.format(f"127.0.0.1:{own_port.getsockname()[1]}"))
    assert "secret" not in str(refusal.value)


def test_a_base_without_a_server_loads_no_driver(kb):
    with pytest.raises(NotFoundError, match="neil neo4j connect"):
        kb.neo4j.sync()
    check = "import neil, sys; print(neil.KnowledgeBase(sys.argv[1]).neo4j.configured, 'neo4j' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check, kb.folder], text=True).split() == ["False", "False"]


def test_commands(kb, neo4j, neil):
    assert "14 concepts, 10 facts, 4 photos" in neil("neo4j", "connect", neo4j.uri, "--kb", kb.folder).stdout
    neo4j.cypher(f"{WHEEL_IN_CAR} SET fact.verdict = 'rejected'")
    assert json.loads(neil("neo4j", "status", "--json", "--kb", kb.folder).stdout)["waiting_edits"] == 1
    assert "Rejected in Neo4j: Wheel is a part of Car" in neil("neo4j", "sync", "--kb", kb.folder).stdout
    neil("neo4j", "disconnect", "--kb", kb.folder)
    assert "no Neo4j server" in neil("neo4j", "sync", "--kb", kb.folder, refused=True).stderr
    assert facts_in_neo4j(neo4j, kb) == facts_in_base(kb)


def test_a_sync_follows_renaming_retiring_and_credits(kb, mirror, neo4j):
    kb.vocabulary.rename("van", "minibus")
    kb.vocabulary.retire("wheel")
    Credits(kb.graph.db).add(1, Credit("CC0", "", "", "Track", "https://photos.example/1", "Openverse"))
    mirror.sync()
    names = dict(neo4j.cypher("MATCH (c:Concept) RETURN c.name, c.iri"))
    assert names["minibus"].endswith("object/van") and not {"van", "wheel"} & names.keys()
    assert facts_in_neo4j(neo4j, kb) == facts_in_base(kb)
    assert neo4j.cypher("MATCH (p:Photo) WHERE p.licence IS NOT NULL RETURN p.licence, p.page") == [
        ("CC0", "https://photos.example/1")
    ]
