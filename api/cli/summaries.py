"""What `neil learn` and `neil status` say, in words."""

from collections.abc import Iterator, Sequence

from neil.ontology import SkippedFile
from neil.reports import Activity, Fetched, Learnt, NamedQuality, Overview

NAMES_SHOWN = 8
ITERATIONS_SHOWN = 40


def learnt_lines(learnt: Learnt) -> Iterator[str]:
    if learnt.web:
        yield from _fetched_lines(learnt.web)
    replaced = f", {learnt.replaced_photos} replaced" if learnt.replaced_photos else ""
    yield f"Photos: {learnt.new_photos} new, {learnt.known_photos} known, {len(learnt.skipped)} skipped{replaced}."
    if learnt.promoted:
        yield f"Candidates that became concepts: {_some(learnt.promoted)}."
    for last in learnt.iterations[-1:]:
        yield f"After iteration {last.number}: {last.instances} labels and {last.facts} facts in {last.photos} photos."


def status_lines(overview: Overview) -> Iterator[str]:
    yield f"Photos     {overview.photos}" + (f" ({overview.web_photos} from the web)" if overview.web_photos else "")
    yield f"Concepts   {_counted(overview.concepts)}"
    yield f"Instances  {overview.instances}"
    yield f"Facts      {_counted(overview.facts)}"
    if overview.activity:
        yield f"Learner    {_doing(overview.activity)}"
    if overview.iterations:
        yield from ("", *_growth(overview))
    if overview.quality:
        yield from ("", *_quality(overview.quality))
    if overview.skipped:
        yield from ("", *skipped_lines(overview.skipped))


def skipped_lines(files: Sequence[SkippedFile]) -> list[str]:
    return [f"Skipped {file.path}: {file.reason}" for file in files]


def _fetched_lines(fetched: Fetched) -> Iterator[str]:
    concepts = f" for {_some(list(fetched.concepts))}" if fetched.concepts else ""
    yield f"From the web: {fetched.photos} photos{concepts}. {fetched.passed_over} results were passed over."
    if fetched.waiting:
        yield f"Concepts that the next run with --web will search for: {fetched.waiting}."


def _doing(activity: Activity) -> str:
    steps = f", {activity.done} of {activity.total}" if activity.total else ""
    return f"{activity.stage}{steps}{' (--forever)' if activity.forever else ''}"


def _growth(overview: Overview) -> Iterator[str]:
    """Each count with its change since the row above. A long history is thinned evenly, but for its end."""
    iterations, half = overview.iterations, ITERATIONS_SHOWN // 2
    if len(iterations) > ITERATIONS_SHOWN:
        earlier = iterations[:-half]
        iterations = [*(earlier[row * len(earlier) // half] for row in range(half)), *iterations[-half:]]
    headings = "".join(f"{heading:>9}{'':9}" for heading in ("Photos", "Concepts", "Instances", "Facts"))
    yield f"Iteration{headings}Rolled back  Seconds"
    before: Sequence[int | None] = [None] * 4
    for i in iterations:
        counts = i.photos, overview.concepts_by_iteration.get(i.number), i.instances, i.facts
        yield f"{i.number:>9}{''.join(map(_cell, counts, before))}{i.rolled_back:>11} {i.seconds:>8.1f}"
        before = counts


def _quality(estimates: Sequence[NamedQuality]) -> Iterator[str]:
    width = max(len("Taught"), *(len(quality.name) for quality in estimates))
    yield f"{'Taught':<{width}}  Precision  Recall  Photos   Boxes"
    for q in estimates:
        precision, recall = ("-" if share is None else f"{share:.2f}" for share in (q.precision, q.recall))
        yield f"{q.name:<{width}}  {precision:>9}  {recall:>6}  {q.photos:>6}  {q.boxes:>6}"
    if any(None in (q.precision, q.recall) for q in estimates):
        yield "A dash needs more taught photos, and precision needs complete ones."


def _cell(count: int | None, before: int | None) -> str:
    change = "" if count is None or before is None or count == before else f"{count - before:+}"
    return f" {'-' if count is None else count:>8} {change:<8}"


def _some(names: Sequence[str]) -> str:
    more = len(names) - NAMES_SHOWN
    return ", ".join(names[:NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def _counted(counts: dict[str, int]) -> str:
    parts = ", ".join(f"{count} {name}" for name, count in counts.items())
    return f"{sum(counts.values())} ({parts})" if counts else "0"
