"""Outside `shared/tasks`, code acts on a task's properties and never on which task it is."""

import ast
import re

import pytest
from live import ROOT

from dejagaze.shared.tasks.registry import TASKS

CONSTANTS = {"DEFAULT_TASK", *(name.upper() for name in TASKS)}
NAME = "|".join(TASKS)
IN_SCRIPTS = re.compile(
    rf"""(==|case|includes\(|data-task=)\s*["']({NAME})["']|["']({NAME})["']\s*[=!]="""
    rf"""|[{{,]\s*({NAME}):|\b(gaze|tasks?)\.({NAME})\b"""
)


def sources(*suffixes):
    found = (
        path for part in ("dejagaze", "services", "shared") for path in (ROOT / part).rglob("*")
    )
    return [path for path in found if path.suffix in suffixes and path.parent.name != "tasks"]


def is_name(node):
    return isinstance(node, ast.Constant) and node.value in TASKS


def singles_out_a_task(node):
    if isinstance(node, ast.Dict):
        keys = [key for key in node.keys if is_name(key) or getattr(key, "id", "") in CONSTANTS]
        return len(keys) == len(node.keys) > 1
    if not isinstance(node, ast.Compare | ast.Match):
        return False
    sides = (
        [node]
        if isinstance(node, ast.Compare)
        else [node.subject, *(case.pattern for case in node.cases)]
    )
    parts = [part for side in sides for part in ast.walk(side)]
    of_task = any("task" in ast.unparse(side).lower() for side in sides)
    return (of_task and any(map(is_name, parts))) or any(
        getattr(part, "id", "") in CONSTANTS for part in parts
    )


def offences(source):
    return [ast.unparse(node) for node in ast.walk(ast.parse(source)) if singles_out_a_task(node)]


@pytest.mark.parametrize(
    "source",
    [
        "task.name == 'seen'",
        "result['settings']['task'] in ('page', 'item')",
        "model.task is SEEN",
        "{'seen': 1, 'page': 2}",
        "{PAGE: 1, ITEM: 2}",
        "match task.name:\n case 'item': pass",
    ],
)
def test_the_search_finds_each_kind_of_offence(source):
    assert offences(source)


def test_no_python_compares_a_task_or_keeps_a_table_of_tasks():
    found = {path: offences(path.read_text("utf-8")) for path in sources(".py")}
    assert len(found) > 100
    assert {path: lines for path, lines in found.items() if lines} == {}


def test_the_monitors_pages_know_no_task_by_name():
    assert IN_SCRIPTS.search('task === "item"')
    assert IN_SCRIPTS.search("{ seen: 1 }")
    pages = sources(".js", ".css")
    assert pages
    assert [path for path in pages if IN_SCRIPTS.search(path.read_text("utf-8"))] == []
