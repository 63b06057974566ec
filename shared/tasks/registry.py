"""The table of tasks, and the checks of names that a user gives."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name

from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.tasks.task import Task

_HOMES = (
    "seen:SEEN",
    "page:PAGE",
    "item:ITEM",
)
_TASKS: list[Task] = [resolve_name(f"dejagaze.shared.tasks.{home}") for home in _HOMES]
TASKS = {task.name: task for task in _TASKS}
DEFAULT_TASK = TASKS["seen"]


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"no task {name!r}; {suggest(name, TASKS)}")
    return TASKS[name]


def usual_tasks(*, pages: bool) -> list[Task]:
    """What is asked of a display when nobody has chosen a task. The binary one comes first."""
    return [TASKS["page"], TASKS["item"]] if pages else [DEFAULT_TASK]


def names_on_bus(tasks: Mapping[str, Task]) -> dict[str, str]:
    """By model. The bus leaves the default task unsaid."""
    return {model: task.name for model, task in tasks.items() if task is not DEFAULT_TASK}


def task_names(applies: Callable[[Task], object]) -> list[str]:
    return [name for name, task in TASKS.items() if applies(task)]


def check_option(option: str, task: Task, applies: Callable[[Task], object]) -> None:
    if not applies(task):
        names = " or ".join(map(repr, task_names(applies)))
        raise InputError(f"{option} is for the task {names} only; leave it out")


def check_method(name: str, task: Task) -> None:
    if name not in task.methods:
        others = task_names(lambda other: name in other.methods)
        hint = f"it is for --task {' or '.join(others)}" if others else suggest(name, task.methods)
        raise InputError(f"no method {name!r} for the task {task.name!r}; {hint}")
