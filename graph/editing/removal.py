"""Deletes photos from the graph, with everything that was derived from them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import numpy.typing as npt

from neil.graph.store.columns import IN_IDS, id_list
from neil.graph.store.fingerprints import Product
from neil.graph.store.graph import Graph
from neil.graph.store.npz import read_npz, write_npz
from neil.graph.store.tables.slots import Slots
from neil.ontology import Finding, Source
from neil.ontology.facts import MIN_SUPPORT

_PRIORS_FROM_PHOTOS = {Product.SEED_PRIORS: [Source.SEEDS, Source.IMAGINATION], Product.WEB_PRIORS: [Source.WEB]}


def remove_photos(graph: Graph, photo_ids: Sequence[int]) -> None:
    """All or nothing. Their records stay in the shards until those are compacted."""
    with graph.db.transaction():
        drop_from_arrays(graph, Slots(graph.db).retire(photo_ids))
        _replace_icons(graph, photo_ids)
        cited = graph.db.execute(f"SELECT fact_id FROM evidence WHERE photo_id {IN_IDS}", id_list(photo_ids))
        lost_evidence = Counter(id for (id,) in cited)
        graph.db.execute(f"DELETE FROM photos WHERE id {IN_IDS}", id_list(photo_ids))
        if lost_evidence:
            graph.facts.replace_findings(_still_supported(graph, lost_evidence), graph.iterations.next_number() - 1)
        # A sense gathers examples from the whole collection, so any photo may have contributed to it.
        for product, sources in _PRIORS_FROM_PHOTOS.items():
            if graph.fingerprints.get(product):  # or else they were imported, and owe nothing to these photos
                graph.fingerprints.set(product, {})
                for source in sources:
                    graph.concepts.remove_priors(source)


def slots_in_arrays(graph: Graph) -> set[int]:
    """The slots that the learner's stored tables name."""
    return {slot for _, table in _tables_with_slots(graph) for slot in np.unique(table["slot"]).tolist()}


def drop_from_arrays(graph: Graph, slots: Collection[int]) -> None:
    """Remove the learner's rows that name these slots, and the detectors that were trained on them."""
    graph.detectors.remove_trained_on(slots)
    for name, table in _tables_with_slots(graph) if slots else ():
        kept = ~np.isin(table["slot"], list(slots))
        if not kept.all():
            graph.iterations.set_arrays(name, write_npz({column: values[kept] for column, values in table.items()}))


def _tables_with_slots(graph: Graph) -> Iterator[tuple[str, dict[str, npt.NDArray[np.generic]]]]:
    for name, content in graph.db.execute("SELECT name, content FROM arrays").fetchall():
        if "slot" in (columns := read_npz(content)):
            yield name, columns


def _replace_icons(graph: Graph, photo_ids: Sequence[int]) -> None:
    """A subcategory that loses its icon takes its best instance in another photo. Without one, it goes."""
    others = f"""FROM instances WHERE concept_id = subcategories.concept_id AND subcategory = number
                 AND verdict IS NOT 'rejected' AND photo_id NOT {IN_IDS}"""
    graph.db.execute(
        f"""UPDATE subcategories SET (icon_photo_id, icon_box) = (SELECT photo_id, box {others} ORDER BY score DESC)
            WHERE icon_photo_id {IN_IDS} AND EXISTS (SELECT 1 {others})""",
        *[id_list(photo_ids)] * 3,
    )


def _still_supported(graph: Graph, lost_evidence: Counter[int]) -> list[Finding]:
    """Only a fact's clearest photos are on record, so its exact support has to wait for the next iteration."""
    facts, photos = graph.facts.select("supported"), graph.photos.count()
    evidence, findings = graph.facts.evidence(fact.id for fact in facts), []
    mined_confidence = dict(graph.db.execute("SELECT id, mined_confidence FROM facts WHERE supported"))
    for fact in facts:
        support = fact.support
        if fact.id in lost_evidence:
            support = min(support - lost_evidence[fact.id], photos)
            if support < MIN_SUPPORT or not evidence[fact.id]:
                continue
        findings.append(
            Finding(
                *(fact.subject.id, fact.relation, fact.object.id, mined_confidence[fact.id], support),
                evidence=tuple(evidence[fact.id]),
                geometry=fact.geometry,
            )
        )
    return findings
