import csv
import io
import json

import pytest
from PIL import Image

from neil.ontology import InvalidInputError
from neil.ontology.studies import Observer
from neil.studies.importing import ImportedAnswers
from tests.support.small_study import (
    FIRST,
    add_study,
    answer_as_model,
    approve_catches,
    cosine,
    sees,
    take_part,
    trials_of,
)

WORKERS = ["A3WORKERONE", "A3WORKERTWO"]


@pytest.fixture
def trials(kb):
    add_study(kb)
    approve_catches(kb)
    return kb.imagine.stimuli("car", 50)


def load(kb, text, **options):
    return kb.imagine.import_answers("car", "answers.csv", content=text.encode(), **options)


def word(trial):
    return "yes" if sees(trial) else "no"


def turk(rows):
    """As Turk writes results: every cell quoted, columns sorted as text, and two more in the header than in a row."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    columns.sort(key=lambda name: (name.startswith("Answer."), name.startswith("Input."), name))
    text = io.StringIO()
    table = csv.writer(text, quoting=csv.QUOTE_ALL)
    table.writerows([[*columns, "Approve", "Reject"], *([row.get(name, "") for name in columns] for row in rows)])
    return text.getvalue()


def assignment(worker, trials, fields, status="Submitted"):
    row = {"HITId": "3X", "WorkerId": worker, "AssignmentStatus": status, "WorkTimeInSeconds": 12}
    inputs = {f"Input.image_{n}": f"https://lab.example/s/{t.stimulus}.jpg?v=2" for n, t in enumerate(trials, 1)}
    return row | inputs | fields(dict(enumerate(trials, 1))) | {"Answer.comment": 'Fine,\n"thanks"'}


def words(trials):
    return {f"Answer.q{n}": word(trial) for n, trial in trials.items()}


def radio_buttons(trials):
    return {f"Answer.q{n}.{b}": str(b == word(t)).lower() for n, t in trials.items() for b in ("yes", "no")}


def crowd_form(trials):
    form = {f"answer_{n}": {"yes": sees(trial), "no": not sees(trial)} for n, trial in trials.items()}
    return {"Answer.taskAnswers": json.dumps([form])}


def test_an_export_can_be_published_and_written_again(kb, trials, tmp_path):
    for folder in ("first", "second"):
        assert kb.imagine.export_stimuli("car", tmp_path / folder, per_task=25) == trials
    first, second = ({f.name: f.read_bytes() for f in (tmp_path / name).iterdir()} for name in ("first", "second"))
    assert first == second

    rows = list(csv.DictReader(io.StringIO(first["stimuli.csv"].decode())))
    assert list(rows[0]) == ["stimulus", "file", "seed", "inverter"] and len(rows) == 60
    assert [int(row["seed"]) for row in rows] == list(range(60))
    pictures = [first[row["file"]] for row in rows]
    assert len(set(pictures)) == 60
    assert len({(len(picture), Image.open(io.BytesIO(picture)).size) for picture in pictures}) == 1
    _, *tasks = csv.reader(io.StringIO(first["tasks.csv"].decode()))
    assert [file for task in tasks for file in task if file] == [row["file"] for row in rows]
    with pytest.raises(InvalidInputError, match="new or empty folder"):
        kb.imagine.export_stimuli("car", tmp_path / "first")


@pytest.mark.parametrize("fields", [words, radio_buttons, crowd_form])
def test_turk_results_are_joined_by_name_and_workers_are_not_stored(kb, trials, fields):
    results = turk([assignment(w, trials[start : start + 12], fields) for w in WORKERS for start in range(0, 60, 12)])
    assert load(kb, results, cohort="North") == ImportedAnswers(new=120)
    assert [(one.catch_right, one.cohort) for one in kb.imagine.participants("car")] == [(10, "North")] * 2
    assert cosine(kb.imagine.estimate("car").template, FIRST) > 0.8

    revision = kb.graph.db.revision
    assert load(kb, results, cohort="north") == ImportedAnswers(known=120)
    assert kb.graph.db.revision == revision
    assert b"a3worker" not in b"".join(path.read_bytes() for path in kb.folder.glob("graph.sqlite*")).lower()


def test_a_task_of_one_stimulus_has_its_work_time(kb, trials):
    row = {"WorkerId": WORKERS[0], "WorkTimeInSeconds": 3, "Input.image_url": f"{trials[0].stimulus}.jpg"}
    assert load(kb, turk([row | {"Answer.category.label": "Yes"}])).new == 1
    assert kb.imagine.participants("car")[0].mean_milliseconds == 3000
    with pytest.raises(InvalidInputError, match="could be in any of adult, car"):
        load(kb, turk([row | {"Answer.adult": "yes", "Answer.car": "no"}]))


def test_rejected_and_withdrawn_workers_do_not_come_back(kb, trials):
    load(kb, turk([assignment(worker, trials, words) for worker in WORKERS]))
    kb.imagine.withdraw("car", WORKERS[0].lower())
    later = turk([assignment(WORKERS[0], trials, words), assignment(WORKERS[1], trials, words, "Rejected")])
    assert load(kb, later) == ImportedAnswers(rejected=60, withdrawn=1)
    assert [one.answered for one in kb.imagine.participants("car")] == [0]


def test_a_table_as_a_spreadsheet_saves_it(kb, trials):
    one, two, three = (trial.stimulus for trial in trials[:3])
    rows = [f"Y;{one.upper()};P1;8.504E+02", ";;;", f"n;{two}.jpg;p1;NA", f";{three};p1;", f"no;{one};p1;"]
    text = "\r\n".join(["\ufeffPilot study", "Answer;Stimulus;Participant;Milliseconds", *rows])
    assert load(kb, text) == ImportedAnswers(new=2, changed=1, blank=1)
    table = csv.DictReader(io.StringIO(kb.imagine.answers_csv("car")))
    assert [(row["answer"], row["milliseconds"]) for row in table] == [("yes", "850"), ("no", "")]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("b,{stimulus},perhaps,,", 'line 3: the answer "perhaps" is neither yes nor no'),
        ("b,elsewhere.jpg,yes,,", 'line 3: "elsewhere.jpg" is not a stimulus of this study'),
        ("b,{stimulus},yes,-4,", 'line 3: the response time "-4"'),
        (",{stimulus},yes,,", 'line 3: the column "participant" is empty'),
        ("a,{stimulus},yes,,South", 'line 3: this participant is in the cohort "North" already'),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(kb, trials, row, reason):
    lines = ["participant,stimulus,answer,milliseconds,cohort", "a,{stimulus},yes,,North", row]
    with pytest.raises(InvalidInputError, match=reason):
        load(kb, "\n".join(lines).format(stimulus=trials[0].stimulus))
    assert kb.imagine.participants("car") == []


def test_a_study_knows_its_own_table_of_answers(kb, trials):
    answer_as_model(kb, count=50)
    person = take_part(kb, cohort="=1+1")
    table = kb.imagine.answers_csv("car")
    assert ",'=1+1," in table
    assert load(kb, table) == ImportedAnswers(known=110)
    assert [one.observer for one in kb.imagine.participants("car")] == [Observer.MODEL, Observer.PEOPLE]

    private = next(t for t in trials_of(kb).values() if t.participant_id == person.id)
    with pytest.raises(InvalidInputError, match="shown only to another participant"):
        load(kb, f"participant,stimulus,answer\nsomebody,{private.stimulus},yes")
    with pytest.raises(InvalidInputError, match="no header with the columns participant, stimulus and answer"):
        load(kb, "name,kind\ncar,object")


def test_results_still_import_after_a_catch_picture_is_taken_back(kb, trials):
    fair, unfair = kb.imagine.pictures("car")
    shown = sum(trial.picture_id == unfair.id for trial in trials)
    first, second = (turk([assignment(worker, trials, words)]) for worker in WORKERS)
    load(kb, first)
    kb.imagine.disapprove("car", unfair.id)
    assert load(kb, first) == ImportedAnswers(known=60 - shown, blank=shown)
    assert load(kb, second) == ImportedAnswers(new=60 - shown, blank=shown)
    assert [(one.catch_answered, one.careless) for one in kb.imagine.participants("car")] == [(10 - shown, False)] * 2
    assert {trial.picture_id for trial in kb.imagine.stimuli("car")} == {None, fair.id}
