"""The model observer takes a study's trials."""

import math
from collections.abc import Iterable, Iterator

from PIL import Image

from neil.learner.imagination.observer import ModelObserver
from neil.learner.perception.models import Models
from neil.ontology.progress import Progress
from neil.ontology.studies import Answer, Participant, Study, StudyPicture
from neil.studies.context import StudyContext
from neil.studies.pictures import stored_picture
from neil.studies.plans import plan_trials

TRIALS_A_BLOCK = 2000
"""The observer sets its yes/no criterion for each block of trials. Each block is one commit."""


def observe(context: StudyContext, study: Study, count: int, progress: Progress) -> Participant:
    observer, inverter = ModelObserver(Models.required(context.graph)), context.inverter(study)
    name, done = context.concept(study.concept_id).name, 0

    def shown(seeds: Iterable[int], base: StudyPicture | None) -> Iterator[Image.Image]:
        nonlocal done
        image = stored_picture(context, base.id) if base else None
        for seed in seeds:
            yield inverter.render(seed, image)
            done += 1
            progress("Asking the model observer", done, count)

    for blocks_left in range(math.ceil(count / TRIALS_A_BLOCK), 0, -1):
        plan = plan_trials(context, study, (count - done) // blocks_left, catch=False)
        seen: dict[int, bool] = {}
        # One criterion for each base image. With a shared one, the image would decide the answer, not the noise.
        for base in dict.fromkeys(picture for _, picture in plan):
            seeds = [seed for seed, picture in plan if picture == base]
            seen.update(zip(seeds, observer.answer(name, shown(seeds, base)), strict=True))
        with context.db.transaction():
            model = context.participants.join(study, f"model observer {observer.name}", model=observer.name)
            trials = context.trials.add(study, plan, model)
            context.trials.record(Answer(model.id, trial, seen[trial.seed], None) for trial in trials)
    return context.participants.find(study, model.pseudonym)
