"""The manual's examples run, and its links lead somewhere.

Each page is followed from top to bottom, in a copy of `desk`. A fence with `title="NAME"` is saved as that file.
A fence below `<!-- not run: REASON -->` is only parsed, as are `neil serve`, `--forever` and subscriptions.
"""

import os
import re
import shutil
import socket
from pathlib import Path
from unittest.mock import patch
from urllib.parse import unquote, urlsplit

import pytest

from neil import KnowledgeBase
from neil.learner.perception import models
from neil.ontology import Term
from tests.support.manual import PAGES, ROOT, Example, Reader, examples_of, tokens_of
from tests.support.small_base import TERMS, build_small_base
from tests.support.tiny_models import draw_photo, draw_photos

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def desk(tiny_options, tmp_path_factory):
    """What the examples take a reader to have. `neil-kb` is the small base, with drawn photos learnt beside its own."""
    desk = tmp_path_factory.mktemp("desk")
    kb = build_small_base(desk)
    for number, folder in enumerate(["photos", "new-photos", "holiday", "work", "seeds/car", "examples/car"]):
        draw_photos(desk / folder, range(100 * number, 100 * number + (24 if folder == "photos" else 6)))
    draw_photo(0).save(desk / "photo.jpg")
    for name in ("vocabulary.csv", "words.csv"):
        (desk / name).write_text("\n".join(["name,kind", *(f"{term.name},{term.kind}" for term in TERMS)]))
    kb.export("coco", desk / "boxes.json")
    shutil.copy(desk / "boxes.json", desk / "test.json")
    shutil.copytree(desk / "photos", desk / "test", ignore=shutil.ignore_patterns("[0-9]*"))
    # Verdicts keep the base's facts and instances through whatever the tiny models learn.
    for fact in kb.facts():
        kb.judge_fact(fact.subject, fact.relation, fact.object, "confirmed")
    for instance in list(kb.graph.instances.all()):
        kb.judge_instance(instance.id, "confirmed")
    kb.add_concepts(map(Term, ["taxi", "person", "shoe"]))
    kb.graph.db.execute("DELETE FROM priors")  # its made-up one
    kb.learn(desk / "photos", iterations=1, **tiny_options | {"vocabulary": None})
    kb.graph.db.close()
    kb.folder.rename(desk / "neil-kb")
    return desk


@pytest.fixture
def reader(desk, tiny_options, tmp_path, monkeypatch):
    def no_network(*arguments):
        pytest.fail(f"An example uses the network ({arguments[:2]}). Mark it `<!-- not run: REASON -->`.")

    monkeypatch.chdir(shutil.copytree(desk, tmp_path / "desk"))
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.delenv("NEIL_KB", raising=False)
    monkeypatch.setattr(socket, "getaddrinfo", no_network)
    monkeypatch.setattr(socket.socket, "connect", no_network)
    monkeypatch.setattr(socket.socket, "listen", no_network)
    monkeypatch.setattr(models, "REGION_MODEL", tiny_options["region_model"])
    monkeypatch.setattr(models, "SCENE_MODEL", tiny_options["scene_model"])
    with patch.dict(os.environ):  # examples export variables
        yield Reader()


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples_of(page))], ids=lambda page: page.name)
def test_the_examples_run(page, reader):
    failures = []
    for example in examples_of(page):
        try:
            reader.follow(example)
        except (Exception, pytest.fail.Exception) as error:
            failures.append(f"{example.place}: {error!r}")
    assert not failures, "\n".join(failures)


def test_an_example_has_its_effect_and_a_wrong_one_fails(reader):
    reader.follow(Example("here", "console", "$ neil vocab add kite && neil status > said\noutput\n", None, True))
    assert KnowledgeBase("neil-kb").graph.concepts.named("kite") and Path("said").read_text()
    for language, text, runs, problem in [
        ("sh", "neil instances unicorn", True, "unicorn"),
        ("sh", "make test", True, "not run"),
        ("sh", "neil serve --prot 80", False, "--prot"),
        ("sh", "neil vocab lisp", False, "names no command"),
        ("python", "kb.fact()", True, "fact"),
        ("graphql", "{ fotos }", False, "fotos"),
        ("sparql", "SELECT", True, "not valid SPARQL"),
    ]:
        with pytest.raises(Exception, match=problem):
            reader.follow(Example("here", language, text, None, runs))


@each_page
def test_the_links_resolve(page):
    children = (child for token in tokens_of(page) for child in token.children or ())
    links = [urlsplit(link) for child in children if (link := child.attrs.get("href") or child.attrs.get("src"))]
    for link in (link for link in links if not link.scheme):
        target = page.parent / unquote(link.path) if link.path else page
        assert target.exists(), link.geturl()
        assert not link.fragment or link.fragment in anchors_of(target), link.geturl()


def anchors_of(page):
    """As GitHub makes them from headings."""
    tokens = tokens_of(page)
    headings = (tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
