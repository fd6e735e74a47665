import csv
import hashlib
import io
import json
import struct
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from neil import KnowledgeBase
from neil.graph.store.tables.forgotten import Forgotten
from neil.learner.imagination.inverter import white_noise
from neil.ontology import InvalidInputError, NotFoundError, Source
from neil.ontology.studies import Observer, Role
from neil.studies.context import StudyContext
from neil.studies.estimates import TooFewAnswersError
from neil.studies.plans import plan_trials
from tests.support.graphql_client import Api, local_client, upload
from tests.support.small_study import (
    FIRST,
    SECOND,
    SIZE,
    add_study,
    answer_as_model,
    approve_catches,
    cosine,
    sees,
    take_part,
    trials_of,
)
from tests.support.tiny_models import draw_photos


@pytest.fixture
def imagine(kb):
    add_study(kb)
    approve_catches(kb)
    return kb.imagine


def test_the_template_is_the_mean_yes_less_the_mean_no_without_catch_trials_or_the_careless(kb, imagine):
    careful = [take_part(kb) for _ in range(3)]
    take_part(kb, lambda trial: True)
    assert [one.careless for one in imagine.participants("CAR")] == [False, False, False, True]

    ids = {one.id for one in careful}
    shown = [t for t in trials_of(kb).values() if t.participant_id in ids and t.role is Role.NOISE]
    noise, yes = np.array([white_noise(t.seed, SIZE) for t in shown]), np.array(list(map(sees, shown)))
    estimate = imagine.estimate("car")
    assert estimate.template == pytest.approx(noise[yes].mean(0) - noise[~yes].mean(0), abs=1e-5)
    assert (estimate.trials, estimate.participants, estimate.dropped) == (120, 3, 1)
    assert estimate.p_value < 0.01 and estimate.reliability > 0.7
    assert [point.trials for point in estimate.curve][-1] == 120
    assert imagine.estimate("car", participant=careful[0].pseudonym.upper()).trials == 40
    assert imagine.estimate("car", trials=50).trials == 50


def test_cohorts_are_estimated_apart_and_compared(kb, imagine):
    for spelling in ("North", "north", "NORTH", "North"):
        take_part(kb, cohort=spelling)
        take_part(kb, lambda trial: sees(trial, SECOND), cohort="South")
    assert imagine.cohorts("car") == ["North", "South"]
    comparison = imagine.compare("car", "north", "south")
    assert cosine(comparison.one.template, FIRST) > 0.9 and cosine(comparison.other.template, SECOND) > 0.9
    assert abs(comparison.cosine) < 0.3 and comparison.p_value < 0.06
    with pytest.raises(NotFoundError, match="It has: North, South"):
        imagine.estimate("car", cohort="East")
    with pytest.raises(InvalidInputError, match="two different cohorts"):
        imagine.compare("car", "North", "north")


def test_a_model_and_people_are_never_pooled(kb, imagine):
    answer_as_model(kb)
    model = imagine.estimate("car")
    assert (model.label, model.model, model.trials) == ("model-labelled", "linear", 80)
    with pytest.raises(TooFewAnswersError, match="answered by people"):
        imagine.estimate("car", observer="people")

    take_part(kb)
    people = imagine.estimate("car")
    assert (people.observer, people.trials) == (Observer.PEOPLE, 40)
    assert imagine.estimate("car", observer="model").template.tolist() == model.template.tolist()
    captioned, plain = (Image.open(io.BytesIO(estimate.picture())) for estimate in (model, people))
    assert captioned.height > plain.height
    labels = {row["model"]: row["label"] for row in csv.DictReader(io.StringIO(imagine.answers_csv("car")))}
    assert labels == {"linear": "model-labelled", "": "answered by people"}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(count=st.integers(1, 400))
def test_catch_trials_are_spread_evenly_and_one_key_cannot_pass_them(kb, imagine, count):
    plan = plan_trials(StudyContext(kb.graph), imagine.study("car"), count)
    catches = [picture.shows for _, picture in plan if picture]
    assert len(plan) - len(catches) == count and len(catches) == max(10, count // 10)
    assert 0.4 <= np.mean(catches) <= 0.6
    assert len({seed for seed, _ in plan}) == len(plan)
    assert max(map(len, "".join("c" if picture else "n" for _, picture in plan).split("c"))) <= 22


def test_catch_pictures_need_both_answers_and_can_be_taken_back(kb, tmp_path):
    add_study(kb)
    car, photo = kb.instances("car")[0].id, tmp_path / "photos" / "track 1.png"
    for refused, reason in (
        ({"yes": [car]}, "both sorts"),
        ({"yes": [car], "no": [car]}, "both the answer yes and the answer no"),
        ({"yes": [car], "no": [tmp_path / "gone.png"]}, "gone.png: No such file"),
        ({"yes": [car], "no": [io.BytesIO(b"text")]}, "not a photo"),
    ):
        with pytest.raises(InvalidInputError, match=reason):
            kb.imagine.approve("car", **refused)
    assert kb.imagine.pictures("car") == []

    _, unfair = kb.imagine.approve("car", yes=[car], no=[photo])
    assert len(kb.imagine.approve("car", no=[photo])) == 2
    take_part(kb, lambda trial: trial.role is Role.CATCH or sees(trial))
    assert kb.imagine.participants("car")[0].careless
    kb.imagine.disapprove("car", unfair.id)
    assert kb.imagine.estimate("car").trials == 40


def test_a_catch_picture_goes_with_its_photo(kb, imagine):
    session = imagine.session(imagine.invite("car")[0].link)
    assert len(session.consent().stimuli) == 50
    with kb.graph.db.transaction():
        kb.graph.db.execute("DELETE FROM photos")
    assert imagine.pictures("car") == [] and len(session.state().stimuli) == 40


def test_an_open_page_cannot_answer_a_catch_picture_that_was_taken_back(kb, imagine):
    session, unfair = imagine.session(imagine.invite("car")[0].link), imagine.pictures("car")[0]
    session.consent()
    stimulus = next(name for name, trial in trials_of(kb).items() if trial.picture_id == unfair.id)
    imagine.disapprove("car", unfair.id)
    with pytest.raises(NotFoundError, match="Reload the page"):
        session.answer(stimulus, True, 700)
    assert stimulus not in session.state().stimuli


def test_a_catch_picture_is_forgotten_though_it_was_approved_before_it_was_learnt(kb, imagine, tmp_path):
    before, path = imagine.pictures("car"), tmp_path / "private.png"
    Image.new("RGB", (40, 30), "red").save(path)
    imagine.approve("car", yes=[path])
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    Forgotten(kb.graph.db).add([kb.graph.photos.add(digest, 40, 30, path.name)])
    assert imagine.pictures("car") == before


def test_arguments_that_cannot_be_stored_are_refused(imagine):
    with pytest.raises(InvalidInputError, match="not valid Unicode"):
        imagine.study("caf\udce9")
    with pytest.raises(InvalidInputError, match="too large"):
        imagine.detach(2**63)


def test_links_need_a_consent_text_which_is_fixed_once_somebody_has_agreed(kb):
    add_study(kb, consent="")
    with pytest.raises(InvalidInputError, match="no consent text"):
        kb.imagine.invite("car")
    kb.imagine.edit("car", consent="Draft")
    kb.imagine.edit("car", consent="Final")
    take_part(kb)
    with pytest.raises(InvalidInputError, match="cannot change"):
        kb.imagine.edit("car", consent="Other")
    assert kb.imagine.edit("car", consent="Final", open=False).open is False


def test_withdrawal_deletes_answers_from_the_file_and_from_priors(kb, imagine, tmp_path):
    staying = take_part(kb, cohort="North")
    leaving = take_part(kb, lambda trial: sees(trial, SECOND), cohort="South")
    answer_as_model(kb)
    pooled, north, south, model = (
        imagine.attach("car", **options)
        for options in ({"angle": 20}, {"cohort": "North"}, {"cohort": "South"}, {"observer": "model"})
    )
    imagine.export_prior(south.id, tmp_path / "south.json")
    traces = [leaving.link, *(t.stimulus for t in trials_of(kb).values() if t.participant_id == leaving.id)]

    imagine.withdraw("car", leaving.pseudonym)
    remade, *others = imagine.priors.all()
    assert others == [north, model]
    assert (remade.id, remade.angle, remade.origin.trials, remade.vector) == (pooled.id, 20, 40, north.vector)
    stored = b"".join(path.read_bytes() for path in kb.folder.glob("graph.sqlite*"))
    assert staying.link.encode() in stored
    assert not any(trace in stored for trace in [*map(str.encode, traces), pooled.vector, south.vector])
    with pytest.raises(InvalidInputError, match="has withdrawn"):
        imagine.import_prior(tmp_path / "south.json")
    with pytest.raises(NotFoundError, match="has withdrawn"):
        imagine.withdraw("car", leaving.pseudonym)

    imagine.delete("car")
    assert (imagine.studies(), imagine.priors.all()) == ([], [])
    assert [kb.graph.db.value(f"SELECT count(*) FROM {table}") for table in ("inverters", "answers")] == [0, 0]


def test_a_study_from_photos_to_a_detector(tiny_kb, tmp_path):
    imagine = tiny_kb.imagine
    tiny_kb.learn(draw_photos(tmp_path / "photos", range(30, 60)), iterations=0)
    study = imagine.create("Ball", aspect=2, seed=7)
    assert (study.name, study.question) == ("ball", "Do you see a ball?")
    with pytest.raises(InvalidInputError, match="already"):
        imagine.create("ball")
    model = imagine.observe("ball", 60)
    assert (model.answered, model.observer, model.link) == (60, Observer.MODEL, None)
    trial = next(iter(trials_of(tiny_kb, "ball").values()))
    stimulus = imagine.stimulus("ball", trial.stimulus)
    assert trial.seed == 7 and Image.open(io.BytesIO(stimulus)).size == (317, 158)

    def scores():
        labels = tiny_kb.label_bytes((tmp_path / "photos" / "000.png").read_bytes(), all=True).labels
        return [label.score for label in labels if label.concept_id == study.concept_id]

    # A name that finds nothing leaves the detector to imagination.
    concepts = tiny_kb.graph.concepts
    named = concepts.priors([study.concept_id])
    concepts.set_priors(replace(one, vector=one.vector[:-4] + struct.pack("<f", -30)) for one in named)
    before, prior = scores(), imagine.attach("ball")
    assert prior.provenance.source is Source.IMAGINATION and "model-labelled by tiny-scene" in prior.provenance.detail
    shaped = scores()
    assert shaped != before
    shares = Api(tiny_kb)('{ concept(name: "ball") { priors { share imaginary { id } } } }')["concept"]["priors"]
    assert [one["share"] > 0 for one in shares if one["imaginary"]] == [True] and len(shares) == 3
    imagine.observe("ball", 60)
    assert imagine.attach("ball").id == prior.id and scores() not in (before, shaped)
    imagine.detach(prior.id)
    assert scores() == before

    tiny_kb.learn(draw_photos(tmp_path / "photos", range(60, 64)), iterations=0)
    assert KnowledgeBase(tiny_kb.folder).imagine.stimulus("ball", trial.stimulus) == stimulus

    other = next(tiny_kb.graph.instances.all())
    created = upload(
        local_client(tiny_kb),
        f"""mutation ($photo: Upload!) {{
            createStudy(concept: "ball", name: "on bases", space: HOG, baseYesFiles: [$photo], baseNo: [{other.id}]) {{
                baseImages {{ shows }}
            }}
        }}""",
        "ball.png",
        (tmp_path / "photos" / "001.png").read_bytes(),
    )
    assert created.json() == {"data": {"createStudy": {"baseImages": [{"shows": True}, {"shows": False}]}}}
    imagine.observe("on bases", 60)
    assert sum(trial.shows for trial in trials_of(tiny_kb, "on bases").values()) == 30
    assert imagine.estimate("on bases").trials == 60
    with pytest.raises(InvalidInputError, match=r"space hog:.* work in region:tiny-region"):
        imagine.attach("on bases")


def test_graphql_runs_a_study(kb):
    api, car, wheel = Api(kb), kb.instances("car")[0].id, kb.instances("wheel")[0].id
    add_study(kb, consent="")
    reply = api(
        """mutation ($consent: String, $yes: ID!, $no: ID!) {
            editStudy(study: "car", consent: $consent) { open }
            approveCatchPictures(study: "car", yes: [$yes], no: [$no]) { catchPictures { shows url } }
            inviteParticipants(study: "car", count: 2, cohort: "North") { link }
            exportStimuli(study: "car", count: 30) { name url }
        }""",
        consent="A long text. " * 200,
        yes=car,
        no=wheel,
    )
    assert api("{ studies { estimate { trials } } }") == {"studies": [{"estimate": None}]}
    trials = trials_of(kb)
    rows = [
        f"{who},{who},{stimulus['name']},{sees(trials[stimulus['name']])}"
        for who in "ab"
        for stimulus in reply["exportStimuli"]
    ]
    assert api(
        'mutation ($csv: String!) { importAnswers(study: "car", content: $csv, model: "linear") { new } }',
        csv="\n".join(["participant,cohort,stimulus,answer", *rows]),
    ) == {"importAnswers": {"new": 80}}

    study = api(
        """{ study(name: "car") {
            concept { name } answers(observer: MODEL) participants { pseudonym label careless }
            estimate { label trials pValue reliability curve { trials quality } templateUrl }
            comparison(cohort: "a", other: "b") { label cosine differenceUrl }
        } }"""
    )["study"]
    assert study["answers"] == study["estimate"]["trials"] == 60
    assert study["estimate"]["label"] == study["comparison"]["label"] == "model-labelled"
    assert study["comparison"]["cosine"] == pytest.approx(1)

    prior = api('mutation { attachPrior(study: "car", angle: 25) { imaginary { id file templateUrl } } }')
    prior = prior["attachPrior"]["imaginary"]
    client = local_client(kb)
    for url in (
        *(study["estimate"]["templateUrl"], study["comparison"]["differenceUrl"], prior["templateUrl"]),
        *(reply["exportStimuli"][0]["url"], reply["approveCatchPictures"]["catchPictures"][0]["url"]),
    ):
        assert Image.open(io.BytesIO(client.get(url).content)).width > 100
    assert client.get("/imagined/template.png?study=bus").status_code == 404

    api("mutation ($id: ID!) { detachPrior(id: $id) { space } }", id=prior["id"])
    api("mutation ($file: String!) { importPrior(content: $file) { space } }", file=prior["file"])
    named, imagined = api(
        '{ concept(name: "car") { priors { provenance { source } imaginary { study label trials angle } } } }'
    )["concept"]["priors"]
    assert named["imaginary"] is None
    assert imagined == {
        "provenance": {"source": "IMAGINATION"},
        "imaginary": {"study": "car", "label": "model-labelled", "trials": 60, "angle": 25},
    }
    assert api(
        'mutation { withdrawParticipant(study: "car", participant: "a") { priors { imaginary { trials } } } }'
    ) == {"withdrawParticipant": {"priors": [{"imaginary": {"trials": 30}}]}}
    assert api.error('mutation { observeStudy(study: "car", trials: 501) { name } }')["code"] == "INVALID_INPUT"


def test_the_command_runs_a_study(kb, neil, tmp_path):
    def imagine(*arguments, **options):
        return neil("imagine", *arguments, "--kb", kb.folder, **options)

    add_study(kb)
    imagine("catch", "car", "--yes", kb.instances("car")[0].id, "--no", tmp_path / "photos" / "track 1.png")
    assert "https://lab.example/study/" in imagine("invite", "car", "--url", "https://lab.example/").stdout
    imagine("export-stimuli", "car", tmp_path / "stimuli", "--count", 30)
    trials = trials_of(kb)
    rows = [f"run,{file.name},{sees(trials[file.stem])}" for file in (tmp_path / "stimuli").glob("*.jpg")]
    (tmp_path / "run.csv").write_text("\n".join(["participant,file,answer", *rows]))
    assert imagine("import-answers", "car", tmp_path / "run.csv", "--model", "linear").stdout == "40 new answers\n"

    assert "model-labelled by linear" in imagine("show", "car").stdout
    assert "model-labelled by linear" in imagine("estimate", "car", "--picture", tmp_path / "car.png").stdout
    assert Image.open(tmp_path / "car.png").format == "PNG"
    assert json.loads(imagine("estimate", "car", "--json").stdout)["label"] == "model-labelled"
    kb.imagine.attach("car")
    assert "model-labelled by linear" in imagine("priors").stdout
    assert "The studies are: car" in imagine("estimate", "bus", refused=True).stderr
    imagine("delete", "car", input="n\n", refused=True)
    assert len(kb.imagine.studies()) == 1
