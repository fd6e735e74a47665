import pytest
from playwright.sync_api import expect
from starlette.testclient import TestClient

from neil.api import participants
from neil.api.server import create_app
from neil.ontology.studies import Role
from tests.support.graphql_client import local_client
from tests.support.small_study import CONSENT, add_study, approve_catches, sees, trials_of

TOKEN = "the-owner-s-own-token"
PHONE = {"viewport": {"width": 320, "height": 568}, "has_touch": True, "is_mobile": True, "color_scheme": "dark"}


@pytest.fixture
def invited(kb):
    add_study(kb, trials=4)
    approve_catches(kb)
    return kb.imagine.invite("car", 2)


def answer(client, participant, stimulus, yes=True, milliseconds=500):
    return client.post(
        f"{participant.path}answers", json={"stimulus": stimulus, "yes": yes, "milliseconds": milliseconds}
    )


def test_a_link_opens_its_own_trials_and_nothing_else(kb, invited):
    client = TestClient(create_app(kb, token=TOKEN), base_url="http://lab.example", client=("192.0.2.7", 50000))
    one, other = invited
    assert client.get(f"{one.path}state").json()["stimuli"] == []
    ours, theirs = (client.post(f"{who.path}consent").json()["stimuli"] for who in invited)
    assert client.post(f"{one.path}consent").json()["stimuli"] == ours
    for path in (one.path, one.path.rstrip("/"), "/study/assets/study.js", f"{one.path}stimuli/{ours[0]}.jpg"):
        assert client.get(path).status_code == 200

    for stimulus in (theirs[0], kb.imagine.stimuli("car")[0].stimulus):
        assert client.get(f"{one.path}stimuli/{stimulus}.jpg").status_code == 404
        assert answer(client, one, stimulus).status_code == 404
    for path in ("/study/0123/", "/study/0123/state", f"/study/{other.pseudonym}/state"):
        assert client.get(path).status_code == 404
    for path in ("/graphql?query={studies{name}}", "/imagined/pictures/1.png", "/imagined/template.png?study=car"):
        assert client.get(path, headers={"Authorization": f"Bearer {one.link}"}).status_code == 401


def test_no_reply_tells_a_catch_trial_from_noise(kb, invited):
    client, one = local_client(kb), invited[0]
    stimuli = client.post(f"{one.path}consent").json()["stimuli"]
    assert {trials_of(kb)[stimulus].role for stimulus in stimuli} == {Role.NOISE, Role.CATCH}
    pictures = [client.get(f"{one.path}stimuli/{stimulus}.jpg") for stimulus in stimuli]
    assert len({(len(s), *picture.headers.items()) for s, picture in zip(stimuli, pictures, strict=True)}) == 1
    assert len({picture.content for picture in pictures}) == len(stimuli)
    assert {answer(client, one, stimulus).text for stimulus in stimuli} == {'{"saved":true}'}


def test_answers_are_checked_and_the_first_stands(kb, invited):
    client, one = local_client(kb), invited[0]
    first, second, *_ = client.post(f"{one.path}consent").json()["stimuli"]
    assert [answer(client, one, first, *given).status_code for given in (("yes",), (True, -1))] == [400, 400]
    assert answer(client, one, "a" * 2000).status_code == 413
    assert [answer(client, one, first, *given).status_code for given in ((True, 400), (False, 900))] == [200, 200]
    assert kb.imagine.participants("car")[0].mean_milliseconds == 400

    kb.imagine.edit("car", open=False)
    assert answer(client, one, second).json() == {"detail": "This study has closed."}
    assert client.post(f"{one.path}withdrawal").status_code == 200
    assert client.get(f"{one.path}state").status_code == 404


def test_an_answer_that_is_cut_off_is_no_fault_of_the_server(kb, invited):
    app = create_app(kb)

    async def hang_up():
        return {"type": "http.disconnect"}

    async def cut_off(scope, receive, send):
        await app(scope, hang_up, send)

    assert answer(TestClient(cut_off), invited[0], "any").status_code == 400


def test_each_link_has_its_own_allowance(kb, invited, monkeypatch):
    monkeypatch.setattr(participants, "REQUESTS_A_SECOND", 0.001)
    monkeypatch.setattr(participants, "REQUESTS_AT_ONCE", 2.5)
    client = local_client(kb)
    assert [client.get(f"{invited[0].path}state").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert client.get(f"{invited[1].path}state").status_code == 200


def wait_for_trial(page, number):
    expect(page.locator("#count")).to_have_text(f"{number} of 14")
    expect(page.locator("#scales")).to_have_attribute("aria-busy", "false")


def test_a_participant_consents_answers_by_key_and_resumes(kb, invited, visit):
    page = visit(kb, invited[0].path, app=create_app(kb, token=TOKEN))
    expect(page.locator("#consent")).to_have_text(CONSENT)
    fetched = []
    page.on("request", lambda request: "/stimuli/" in request.url and fetched.append(request.url))
    page.keyboard.press("y")
    page.get_by_role("button", name="I agree").click()
    wait_for_trial(page, 1)
    assert len(fetched) > 3
    large, medium, small = (canvas.bounding_box()["width"] for canvas in page.locator("canvas").all())
    assert large / medium == pytest.approx(2, abs=0.1) and medium / small == pytest.approx(2, abs=0.1)

    for number, trial in enumerate(trials_of(kb).values(), 1):
        wait_for_trial(page, number)
        with page.expect_response("**/answers"):
            page.keyboard.press("y" if sees(trial) else "Shift+N")
        if number == 5:
            page.reload()
    expect(page.locator("#finished")).to_be_visible()
    expect(page.locator("#finished")).to_contain_text(invited[0].pseudonym)
    done = kb.imagine.participants("car")[0]
    assert (done.answered, done.catch_right) == (4, 10) and done.mean_milliseconds > 0


def test_on_a_phone_a_participant_taps_loses_the_connection_and_withdraws(kb, invited, visit):
    page = visit(kb, invited[0].path, **PHONE)
    page.get_by_role("button", name="I agree").tap()
    wait_for_trial(page, 1)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    for part in [*page.locator("canvas").all(), *page.locator("#answers button").all()]:
        expect(part).to_be_in_viewport(ratio=1)

    page.context.set_offline(True)
    page.get_by_role("button", name="Yes").tap()
    expect(page.get_by_role("status")).to_contain_text("connection is lost")
    with page.expect_response("**/answers"):
        page.context.set_offline(False)
    assert kb.imagine.session(invited[0].link).state().answered == 1

    page.get_by_role("button", name="Withdraw").tap()
    page.get_by_role("button", name="Delete my answers", exact=True).tap()
    expect(page.get_by_role("heading", name="You have withdrawn")).to_be_visible()
    assert kb.imagine.participants("car") == [invited[1]]
    page.reload()
    expect(page.get_by_role("heading", name="This link opens no study")).to_be_visible()
    page.problems[:] = [problem for problem in page.problems if "Failed to load resource" not in problem]
