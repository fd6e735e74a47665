"""The main journeys through the web app, in a real browser."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from neil import KnowledgeBase
from neil.api.server import create_app
from neil.graph.store.fingerprints import Product
from neil.learning.jobs import Jobs
from neil.ontology import Iteration, Status, Term, Verdict
from neil.ontology.candidates import Belief
from neil.vocabulary.pushing import Phrase
from tests.support.graphql_client import SteppedWork
from tests.support.small_study import add_study, answer_as_model, take_part


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def heading(page):
    return page.get_by_role("heading", level=1)


def search(page, text):
    page.get_by_role("combobox", name="Search").fill(text)
    page.keyboard.press("Enter")


def verdicts(kb):
    return sorted(instance.verdict for instance in kb.graph.instances.select("verdict IS NOT NULL"))


def test_an_empty_base_says_what_to_do(visit, tmp_path):
    page = visit(KnowledgeBase(tmp_path / "new"))
    expect(heading(page)).to_have_text("This base is empty")
    expect(page.get_by_text("neil learn ~/Pictures", exact=True)).to_be_visible()
    for name in ["Concepts", "Facts", "Photos", "Graph", "Review", "Vocabulary", "Studies"]:
        page.get_by_role("navigation").get_by_text(name).click()
        expect(heading(page)).to_have_text(name)
        expect(page.locator(".empty")).to_be_visible()


def test_from_a_question_to_the_photo_behind_its_answer(visit, kb):
    page = visit(kb)
    search(page, "what is found in Raceway")
    page.get_by_role("link", name=re.compile("^Car is found in Raceway")).click()
    expect(heading(page)).to_have_text("Car is found in Raceway")
    expect(page.locator(".evidence .box")).to_have_count(4)

    page.get_by_role("link", name="track 2.png").click()
    page.get_by_role("button", name=re.compile(r"^car looks 0\.85, with wheel 0\.90")).click()
    page.reload()  # the address holds the selection
    expect(page.locator(".terms tr")).to_have_text(["Its looks+1.70", "with wheel+0.50", "Log-odds of 0.90+2.20"])
    button(page, "Reject").click()
    expect(button(page, "Rejected")).to_be_visible()
    assert verdicts(kb) == [Verdict.REJECTED]
    page.go_back()
    expect(heading(page)).to_have_text("Car is found in Raceway")


def test_a_concept_is_found_by_keyboard_and_filtered_by_confidence(visit, kb):
    page = visit(kb, "/photos")
    expect(heading(page)).to_have_text("Photos")
    page.keyboard.press("/")
    page.keyboard.type("CAR")
    expect(page.get_by_role("option")).to_have_text(["carobject", "race carobject"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text("Car")
    expect(page.locator(".subcategory .strip .tile")).to_have_count(4)
    expect(page.get_by_text("From its name (car)")).to_be_visible()

    page.get_by_label("Confidence from").fill("0.95")
    expect(page.locator("a.line")).to_have_text(["Wheel is a part of Car0.95"])
    expect(page.get_by_text("None is in this range.")).to_be_visible()
    assert "from=0.95" in page.url


def test_a_fact_shows_its_boxes_and_is_vetoed(visit, kb):
    page = visit(kb, "/facts/1")
    expect(page.locator(".placement figcaption")).to_contain_text("20% of the way across and 80% of the way down")
    picture = page.locator(".evidence .closeup").first
    car, wheel = (picture.locator(f".box.{role}").bounding_box() for role in ["object", "subject"])
    assert (wheel["x"] - car["x"]) / car["width"] == pytest.approx(10 / 120, abs=0.01)
    assert car["width"] / car["height"] == pytest.approx(2, abs=0.02)

    button(page, "Veto").click()
    expect(page.locator(".timeline li").first).to_contain_text("Rejected by a person")
    assert kb.graph.facts.by_ids([1])[1].status is Status.VETOED
    button(page, "Vetoed").click()
    expect(button(page, "Veto")).to_be_visible()
    assert kb.graph.facts.by_ids([1])[1].status is Status.BELIEVED


def test_a_fact_is_told(visit, kb):
    page = visit(kb, "/facts")
    page.get_by_text("Tell NEIL a fact").click()
    page.get_by_label("Subject").fill("Zebra")
    page.get_by_role("combobox", name="Relation").select_option("FOUND_IN")
    page.get_by_label("Object", exact=True).fill("savana")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Nearest names: savanna")
    page.get_by_label("Object", exact=True).fill("savanna")
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text("Zebra is found in Savanna")


def test_a_long_list_comes_in_pages_and_keeps_its_place(visit, kb):
    kb.add_concepts(Term(f"thing {number}") for number in range(50))
    page = visit(kb, "/concepts")
    expect(page.locator(".concept-card")).to_have_count(48)
    button(page, "Show more").click()
    page.get_by_role("link", name="Thing 49").click()
    expect(heading(page)).to_have_text("Thing 49")
    page.go_back()
    expect(page.get_by_role("link", name="Thing 49")).to_be_in_viewport()
    page.get_by_label("Filter by name").fill("thing 4")
    expect(page.locator(".concept-card")).to_have_count(11)


def test_review_by_keyboard_with_undo_across_batches(visit, kb):
    page = visit(kb, "/review")
    saved = page.locator(".toolbar [aria-busy=false]")
    expect(page.locator(".doubt").first).to_be_focused()
    for key in ["y", "n", "ArrowRight", "y", "u"]:
        page.keyboard.press(key)
    expect(saved).to_have_text("2 verdicts given")
    expect(page.locator(".doubt").nth(3)).to_be_focused()
    assert verdicts(kb) == [Verdict.CONFIRMED, Verdict.REJECTED]

    button(page, "Next batch").click()
    expect(page.locator(".doubt")).to_have_count(2)  # of 20, with none that was passed over
    page.keyboard.press("Control+z")
    expect(saved).to_have_text("1 verdict given")
    assert verdicts(kb) == [Verdict.CONFIRMED]


def test_the_graph_is_filtered_and_a_concept_picked(visit, kb):
    page = visit(kb, "/graph")
    expect(page.locator(".map-key")).to_contain_text("10 concepts · 10 facts")
    button(page, "Found in").click()
    expect(page.locator(".map-key")).to_contain_text("9 concepts · 7 facts")
    page.get_by_role("button", name="wheel 3 facts").click()
    page.reload()
    expect(page.locator(".explorer a.line")).to_have_count(3)
    expect(button(page, "Found in")).to_have_attribute("aria-pressed", "false")


def test_sparql_examples_errors_and_a_download(visit, kb):
    page = visit(kb, "/queries")
    for example, answer in {
        "Surest facts": "Wheel is a part of Car",
        "Parts of each whole": "hubcap",
        "Busiest scenes": "raceway",
        "Photos behind facts": "track 0.png",
        "Kinds as Turtle": "kindOf",
    }.items():
        button(page, example).click()
        expect(page.locator(".result")).to_contain_text(answer)

    page.get_by_label("SPARQL query").fill("SELECT nonsense")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("1:")
    assert "400" in page.problems.pop()

    with page.expect_download() as download:
        button(page, "Download relations.csv").click()
    assert "wheel,part_of,car" in download.value.path().read_text()


def test_the_vocabulary_is_edited(visit, kb):
    kb.vocabulary.push([Phrase("tractor", belief=Belief("vehicle")), Phrase("van", belief=Belief("vehicle"))])
    page = visit(kb, "/vocabulary")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Names, one a line").fill("helmet\n\nAutomobile\n???")
    button(page, "Add").click()
    expect(page.locator(".outcome .badge")).to_have_text(["added", "known", "refused"])
    button(page, "Add tractor now").click()
    expect(page.get_by_text("None waits.")).to_be_visible()

    page.get_by_role("combobox", name="Find a concept").fill("helm")
    page.keyboard.press("Enter")
    for field, value, action, outcome in [
        ("New name", "hat", "Rename", "Hat"),
        ("Merge into", "zebra", "Merge", "Zebra"),
    ]:
        page.get_by_label(field).fill(value)
        button(page, action).click()
        expect(page.get_by_role("heading", level=3)).to_contain_text(outcome)
    button(page, "Retire").click()
    page.get_by_text("1 retired concept").click()
    assert {"tractor", "zebra", "hat", "helmet"} & {concept.name for concept in kb.concepts()} == {"tractor"}
    button(page, "Restore zebra").click()
    expect(page.get_by_role("heading", level=3)).to_contain_text("Zebra")

    page.goto(f"/concepts/{kb.graph.concepts.find('van').id}")
    expect(page.get_by_text("Van may be a kind of vehicle")).to_be_visible()


def test_an_added_concept_is_labelled_once_the_learner_is_free(visit, tiny_kb):
    work = SteppedWork()
    jobs = Jobs(lambda **options: (work if options["iterations"] else tiny_kb.learn)(**options))
    jobs.start(1)
    page = visit(tiny_kb, "/vocabulary", app=create_app(tiny_kb, jobs=jobs))
    page.get_by_label("Names, one a line").fill("helmet")
    button(page, "Add").click()
    expect(page.locator(".outcome .badge")).to_have_text("added")
    with page.expect_response(lambda reply: "startLearning" in (reply.request.post_data or "")):
        work.steps.put(None)
    jobs.wait()
    assert [(job.state, len(job.iterations)) for job in jobs.all()] == [("finished", 1), ("finished", 0)]
    assert f"prior {tiny_kb.graph.concepts.find('helmet').id}" in tiny_kb.graph.fingerprints.get(Product.LABELS)


def test_more_studies_are_listed_than_one_request_could_estimate(visit, kb):
    for number in range(101):
        add_study(kb, f"study {number}")
    page = visit(kb, "/studies")
    expect(page.get_by_text("No template yet")).to_have_count(24)
    button(page, "Show more").click()
    expect(page.get_by_text("No template yet")).to_have_count(48)


def test_a_template_emerges_and_becomes_a_prior(visit, kb):
    add_study(kb)
    answer_as_model(kb, count=100)
    page = visit(kb, "/studies")
    page.get_by_role("link", name="Do you see a car?").click()
    expect(page.locator(".templates figcaption")).to_have_text(
        ["After 25", "After 50", "All 100 trials model-labelled"]
    )
    page.get_by_text("Approve some from your photos").click()
    for name in ["car", "wheel"]:
        page.get_by_role("checkbox", name=f"A picture of {name}").first.check()
    button(page, "Approve").click()
    expect(page.locator(".thumb .tag")).to_have_count(2)
    button(page, "Make a link").click()
    expect(page.get_by_label("Link of")).to_have_value(re.compile("/study/"))
    assert page.request.get(page.get_by_label("Link of").input_value()).ok

    take_part(kb)
    expect(page.locator(".templates figcaption").last).to_have_text("All 40 trials answered by people")
    button(page, "Attach as a prior").click()
    expect(page.locator(".prior")).to_be_visible()
    page.get_by_text("A study of").get_by_role("link").click()
    expect(heading(page)).to_have_text("Car")
    expect(page.get_by_alt_text("The template of the study car")).to_be_visible()


def test_home_follows_a_job(visit, kb):
    work = SteppedWork()
    page = visit(kb, app=create_app(kb, jobs=Jobs(work)))
    button(page, "Learn an iteration").click()
    work.steps.put(1)
    expect(page.locator(".progress")).to_contain_text("Counting 1 of 1")
    kb.graph.iterations.add(Iteration(1, 4, 20, 13, 0, 0.1))
    work.steps.put(None)
    expect(page.get_by_text("Learning has finished.")).to_be_visible()
    expect(page.get_by_text("+3 in the last iteration")).to_be_visible()


def test_the_models_search_label_and_observe(visit, tiny_kb, tmp_path):
    page = visit(tiny_kb)
    search(page, "something striped on a green ground")
    expect(page.locator(".gallery .tile")).to_have_count(30)

    page.get_by_role("navigation").get_by_text("Photos").click()
    page.get_by_label("Label a new photo").set_input_files(tmp_path / "photos" / "000.png")
    expect(page.locator(".label")).to_have_count(len(tiny_kb.label(tmp_path / "photos" / "000.png").photos[0].labels))
    expect(page.locator(".canvas img")).to_have_js_property("naturalWidth", 96)
    files = page.evaluate_handle(
        "() => { const t = new DataTransfer(); t.items.add(new File(['?'], 'notes.txt')); return t }"
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": files})
    expect(page.get_by_role("alert")).to_contain_text("Cannot read notes.txt")

    page.goto("/studies?concept=ball")
    button(page, "Create").click()
    button(page, "Have the model answer 100 trials").click()
    expect(page.locator(".templates figcaption").last).to_have_text("All 100 trials model-labelled")


def test_what_is_missing_is_said(visit, kb, tmp_path):
    shutil.rmtree(tmp_path / "photos")
    page = visit(kb, "/facts/999")
    expect(page.get_by_role("alert")).to_have_text("There is no fact 999.")
    page.get_by_role("navigation").get_by_text("Photos").click()
    expect(page.locator(".picture.missing")).to_have_count(4)
    page.context.set_offline(True)
    page.get_by_role("link", name="track 0.png").click()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    page.close()
    page.problems[:] = [problem for problem in page.problems if "Failed to load resource" not in problem]
