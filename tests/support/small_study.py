"""A study of the small base that needs no model, and simulated participants to answer it."""

import numpy as np

from neil.graph.store.studies import Studies, Trials
from neil.learner.imagination.inverter import Inverter, white_noise
from neil.ontology.studies import Role, Space

SIZE = 8
FIRST, SECOND = np.eye(SIZE, dtype=np.float32)[:2]
"""Two templates at right angles."""
CONSENT = "Taking part is up to you.\n\nAnswers are kept for <b>research</b>."


def add_study(kb, name="car", trials=40, space="region:test", consent=CONSENT):
    random = np.random.default_rng(0)
    keys = random.normal(size=(40, SIZE)).astype(np.float32)
    keys /= np.linalg.norm(keys, axis=1, keepdims=True)
    atoms = random.integers(256, size=(40, 6, 6, 3), dtype=np.uint8)
    inverter = Inverter(space, 1.5, np.zeros(SIZE, np.float32), np.eye(SIZE, dtype=np.float32), keys, atoms, 4.0)
    return Studies(kb.graph.db).add(
        name,
        kb.graph.concepts.find("car").id,
        space=Space(space.partition(":")[0]),
        inverter=(inverter.version, inverter.pack()),
        question="Do you see a car?",
        consent=consent,
        trials_each=trials,
        first_seed=0,
    )


def approve_catches(kb, study="car"):
    return kb.imagine.approve(study, yes=[kb.instances("car")[0].id], no=[kb.instances("wheel")[0].id])


def trials_of(kb, study="car"):
    return {trial.stimulus: trial for trial in Trials(kb.graph.db).of(kb.imagine.study(study))}


def sees(trial, template=FIRST):
    """The answer of a careful participant who imagines this template."""
    return trial.shows if trial.role is Role.CATCH else bool(white_noise(trial.seed, SIZE) @ template > 0)


def take_part(kb, answer=sees, cohort=None, study="car"):
    [participant] = kb.imagine.invite(study, cohort=cohort)
    session = kb.imagine.session(participant.link)
    stimuli, trials = session.consent().stimuli, trials_of(kb, study)
    with kb.graph.db.transaction():
        for stimulus in stimuli:
            session.answer(stimulus, answer(trials[stimulus]), 700)
    return participant


def answer_as_model(kb, template=SECOND, count=80, study="car"):
    rows = [f"run 1,{trial.stimulus},{sees(trial, template)}" for trial in kb.imagine.stimuli(study, count)]
    content = "\n".join(["participant,stimulus,answer", *rows]).encode()
    return kb.imagine.import_answers(study, "run.csv", model="linear", content=content)


def cosine(one, other):
    return float(one @ other / np.linalg.norm(one) / np.linalg.norm(other))
