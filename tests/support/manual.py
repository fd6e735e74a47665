"""Reads the manual's pages, and runs their examples as a reader would type them."""

import os
import re
import shlex
import subprocess
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import graphql
import pyoxigraph
import typer
from markdown_it import MarkdownIt
from typer.testing import CliRunner

import neil
from neil.api.cli import app
from neil.api.graphql import Service

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NOT_RUN = re.compile(r"<!-- not run: \S.* -->\s*")
SMALL_PROGRAMS = {"mkdir", "cp", "mv", "cat", "echo", "printf"}
MARK_IT = "cannot run in a test. Put `<!-- not run: REASON -->` above its fence"


class Example(NamedTuple):
    place: str
    language: str
    text: str
    file: str | None
    runs: bool


def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def examples_of(page):
    for before, token in pairwise(tokens_of(page)):
        if token.type == "fence":
            title = re.search(r'title="(.+)"', token.info)
            marked = before.type == "html_block" and NOT_RUN.fullmatch(before.content)
            place = f"{page.relative_to(ROOT)}:{token.map[0] + 1}"
            yield Example(place, token.info.partition(" ")[0], token.content, title and title[1], not marked)


class Reader:
    """Follows one page, in the current folder. A Python example may take `neil` and `kb` for granted."""

    def __init__(self):
        self._kb = neil.KnowledgeBase("neil-kb")
        self._names = {"neil": neil, "kb": self._kb}

    def follow(self, example):
        if example.file:
            Path(example.file).parent.mkdir(parents=True, exist_ok=True)
            Path(example.file).write_text(example.text, "utf-8")
        elif example.language in ("sh", "bash", "shell", "console"):
            for command in _commands(example):
                (_run if example.runs else _parse)(command)
        elif example.language == "python":
            code = compile(example.text, example.place, "exec")
            if example.runs:
                exec(code, self._names)
        elif example.language == "graphql":
            self._graphql(example)
        elif example.language == "sparql" and example.runs:
            self._kb.rdf.sparql(example.text)
        elif example.language == "sparql":
            iris = self._kb.graph.iris
            assert "SERVICE" not in example.text.upper(), "Oxigraph would call the service."
            pyoxigraph.Store().query(example.text, base_iri=iris.base, prefixes=iris.prefixes)

    def _graphql(self, example):
        service, document = Service(self._kb), graphql.parse(example.text)
        problems = graphql.validate(graphql.build_schema(str(service)), document)
        assert not problems, [problem.message for problem in problems]
        for definition in document.definitions if example.runs else ():
            if getattr(definition, "operation", None) in (graphql.OperationType.QUERY, graphql.OperationType.MUTATION):
                reply = service.run(example.text, operation=definition.name and definition.name.value)
                service.jobs.wait()
                assert "errors" not in reply, reply["errors"]


def _commands(example):
    """The words of each command. In a console, lines without a prompt are output."""
    line = ""
    for piece in example.text.replace("\\\n", "").splitlines(keepends=True):
        if example.language == "console" and not line and not piece.startswith("$ "):
            continue
        line += piece.removeprefix("$ ")
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        try:
            words = list(lexer)
        except ValueError:  # a quotation goes on in the next line
            continue
        line = ""
        yield from (list(group) for between, group in groupby(words, {"&&", ";"}.__contains__) if not between)
    assert not line, "A quote is not closed."


def _run(words):
    assert not any(word in ("|", "<", "<<", "&", "$") for word in words), f"`{shlex.join(words)}` {MARK_IT}"
    if words[-2:-1] == [">"]:
        return Path(words[-1]).write_text(_run(words[:-2]), "utf-8")
    if words[0] == "export":
        return os.environ.update(word.split("=", 1) for word in words[1:])
    if words[0] in SMALL_PROGRAMS:
        return subprocess.run(words, check=True, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout
    assert words[0] == "neil", f"`{shlex.join(words)}` {MARK_IT}"
    if words[1:2] == ["serve"] or "--forever" in words:  # these never end
        return _parse(words)
    result = CliRunner().invoke(app, words[1:], catch_exceptions=False)
    assert result.exit_code == 0, f"`{shlex.join(words)}`: {result.stderr}"
    return result.stdout


def _parse(words):
    """Each `neil` in a pipeline must name a real command, with options and arguments that it takes."""
    for _, part in groupby(words, lambda word: word in ("|", "<", ">", ">>", "&")):
        program, *arguments = part
        if Path(program).name == "neil" and "--help" not in arguments:
            command = typer.main.get_command(app)
            while arguments and arguments[0] in getattr(command, "commands", ()):
                command = command.commands[arguments.pop(0)]
            assert not hasattr(command, "commands"), f"`{shlex.join(words)}` names no command."
            command.make_context("neil", arguments)
