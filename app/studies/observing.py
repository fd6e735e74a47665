"""The model observer takes a study's trials."""

import math
from collections.abc import Iterable, Iterator

from PIL import Image

from neil.learner.imagination.observer import ModelObserver
from neil.learner.perception.models import Models
from neil.ontology.progress import Progress
from neil.ontology.studies import Answer, Participant, Study, StudyPicture
from neil.studies.context import Lab
from neil.studies.pictures import stored_picture
from neil.studies.plans import plan_trials

TRIALS_A_SITTING = 2000
"""The observer takes its criterion from a sitting, and each sitting commits by itself."""


def observe(lab: Lab, study: Study, count: int, progress: Progress) -> Participant:
    observer, inverter = ModelObserver(Models.required(lab.graph)), lab.inverter(study)
    name, done = lab.concept(study.concept_id).name, 0

    def shown(seeds: Iterable[int], base: StudyPicture | None) -> Iterator[Image.Image]:
        nonlocal done
        image = stored_picture(lab, base.id) if base else None
        for seed in seeds:
            yield inverter.render(seed, image)
            done += 1
            progress("Asking the model observer", done, count)

    for sittings_left in range(math.ceil(count / TRIALS_A_SITTING), 0, -1):
        plan = plan_trials(lab, study, (count - done) // sittings_left, catch=False)
        seen: dict[int, bool] = {}
        # Judged together, the base images would decide the answers, and the noise would not.
        for base in dict.fromkeys(picture for _, picture in plan):
            seeds = [seed for seed, picture in plan if picture == base]
            seen.update(zip(seeds, observer.answer(name, shown(seeds, base)), strict=True))
        with lab.db.transaction():
            model = lab.participants.join(study, f"model observer {observer.name}", model=observer.name)
            trials = lab.trials.add(study, plan, model)
            lab.trials.record(Answer(model.id, trial, seen[trial.seed], None) for trial in trials)
    return lab.participants.find(study, model.pseudonym)
