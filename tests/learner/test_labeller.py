import pytest


def test_a_verdict_changes_the_labels_of_other_photos_at_once_and_nothing_is_written(tiny_kb, tmp_path):
    def total(photos):
        return sum(label.score for photo in photos for label in photo.labels if label.concept_id == ring)

    graph, ring = tiny_kb.graph, tiny_kb.graph.concepts.find("ring").id
    others = [tmp_path / "photos" / f"{number:03}.png" for number in range(20, 30)]
    before = total(tiny_kb.label(*others).photos)
    for instance in graph.instances.select("concept_id = ? AND photo_id <= 20", ring):
        tiny_kb.judge_instance(instance.id, "rejected")
    stored = graph.db.revision, every_row(graph)
    after = total(tiny_kb.label(*others).photos)
    assert after < before / 2 and (graph.db.revision, every_row(graph)) == stored

    tiny_kb.learn(iterations=0)
    assert total(tiny_kb.label(*others).photos) == pytest.approx(after, abs=1e-3)


def every_row(graph):
    tables = [name for (name,) in graph.db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
    return {table: [tuple(row) for row in graph.db.execute(f"SELECT * FROM {table}")] for table in tables}
