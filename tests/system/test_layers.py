"""The rules between layers that the import contracts cannot express."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
OUTSIDE_GRAPH = ("api", "app", "learner", "ontology", "seeds")
SQL = re.compile(
    r"""\b(SELECT\b.*\bFROM | (INSERT|REPLACE)\b.*\bINTO | UPDATE\b.*\bSET | DELETE\ FROM | PRAGMA | VACUUM
          | (CREATE|DROP|ALTER)\ (TEMP\ )?(TABLE|INDEX) | WHERE | (ORDER|GROUP)\ BY | (IS|NOT)\ NULL | IS\ NOT)\b
        | \w\ (=|!=|<=?|>=?)\ \? | \b(coalesce|ifnull|instr)\( | \bowner\.value\b""",
    re.VERBOSE | re.DOTALL,
)
SQL_METHODS = {"execute", "execute_many", "executemany", "value", "select"}
NOT_SQL = {
    ("api/graphql/service.py", "self.execute"),
    ("api/graphql/service.py", "super().execute"),
    ("seeds/web/commons.py", "fragment.select"),
}
"""GraphQL and CSS have methods of the same names."""


def holds_sql(path, node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL.search(node.value)


def runs_sql(path, node):
    is_method = isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
    return is_method and node.func.attr in SQL_METHODS and (path, ast.unparse(node.func)) not in NOT_SQL


def reaches_graph(path, node):
    return isinstance(node, ast.Attribute) and node.attr in ("graph", "_graph", "db", "_db", "_storage")


def breaches(rule, *folders):
    files = [file for folder in folders for file in sorted((ROOT / folder).rglob("*.py"))]
    assert files
    return [
        f"{path}:{node.lineno}"
        for path in (file.relative_to(ROOT).as_posix() for file in files)
        for node in ast.walk(ast.parse((ROOT / path).read_text("utf-8")))
        if rule(path, node)
    ]


def test_no_string_outside_the_graph_holds_sql():
    assert breaches(holds_sql, *OUTSIDE_GRAPH) == []


def test_nothing_outside_the_graph_runs_sql():
    assert breaches(runs_sql, *OUTSIDE_GRAPH) == []


def test_the_interfaces_do_not_reach_the_graph():
    assert breaches(reaches_graph, "api") == []


@pytest.mark.parametrize(
    ("rule", "source"),
    [
        (holds_sql, '"SELECT count(*) FROM photos"'),
        (holds_sql, '"verdict IS NOT NULL"'),
        (holds_sql, 'f"{where} AND kind = ?"'),
        (runs_sql, "graph.facts.select(where)"),
        (runs_sql, "db.value(query)"),
        (reaches_graph, "kb.graph.concepts"),
    ],
)
def test_the_rules_detect_a_breach(rule, source):
    assert any(rule("app/example.py", node) for node in ast.walk(ast.parse(source)))
