"""Reads answers from CSV: one answer a row, or the results of a Mechanical Turk batch."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from neil.ontology import InvalidInputError, name_key
from neil.ontology.studies import MAX_MILLISECONDS, Trial
from neil.ontology.tables import Row, Table

_WORDS = dict.fromkeys(["yes", "y", "true", "1", "1.0"], True) | dict.fromkeys(["no", "n", "false", "0", "0.0"], False)
_BLANKS = ("", "na", "n/a", "nan")
_PARTICIPANT_COLUMNS, _STIMULUS_COLUMNS = ("participant", "workerid", "worker"), ("stimulus", "file")
_FORM = "answer.taskanswers"
"""Where a form of Crowd HTML Elements puts all its fields, as JSON."""
_LAST_NUMBER = re.compile(r"([0-9]{1,9})[^0-9]*$")


@dataclass(frozen=True, slots=True)
class Reply:
    row: Row
    who: str
    """A worker id or another name. It is never stored."""
    trial: Trial
    yes: bool | None
    """None if the trial was left unanswered."""
    milliseconds: int | None
    cohort: str
    model: str
    rejected: bool = False


def read_replies(table: Table, trials: Mapping[str, Trial], gone: Callable[[str], bool]) -> Iterator[Reply | None]:
    """`trials` are the study's, by stimulus. A row of somebody who is `gone` gives None, whatever it holds."""
    if any(column.startswith("input.") for column in table.columns("workerid")):
        return _turk_replies(table, trials, gone)
    return _plain_replies(table, trials, gone)


def _plain_replies(table: Table, trials: Mapping[str, Trial], gone: Callable[[str], bool]) -> Iterator[Reply | None]:
    columns = table.columns("answer")
    who, what = (next(filter(columns.__contains__, names), "") for names in (_PARTICIPANT_COLUMNS, _STIMULUS_COLUMNS))
    if not (who and what):
        raise InvalidInputError(
            f"{table.path} has no header with the columns participant, stimulus and answer, "
            "nor with Mechanical Turk's WorkerId, Input.* and Answer.*."
        )
    for row in table.rows([who, what], ["answer", "milliseconds", "cohort", "model"]):
        if gone(row[who]):
            yield None
            continue
        trial, yes = _trial(row, row[what], trials), _yes(row, row["answer"])
        yield Reply(row, row[who], trial, yes, _milliseconds(row, row["milliseconds"]), row["cohort"], row["model"])


def _turk_replies(table: Table, trials: Mapping[str, Trial], gone: Callable[[str], bool]) -> Iterator[Reply | None]:
    """Turk sorts its columns as text, so an input finds its answer by the number in their names."""
    columns = [column for column in table.columns("workerid") if column.startswith(("input.", "answer."))]
    wanted = [*columns, "assignmentstatus", "worktimeinseconds", "cohort", "model"]
    shown = {
        column
        for row in table.rows(["workerid"], wanted)
        for column in columns
        if column.startswith("input.") and _stimulus(row[column]) in trials
    }
    for row in table.rows(["workerid"], wanted):
        if not shown:
            raise row.refusal("no Input column names a stimulus of this study.")
        if gone(row["workerid"]):
            yield None
            continue
        asked = {
            _trial(row, row[column], trials): _number(column) for column in columns if column in shown and row[column]
        }
        single = len(set(map(_number, shown))) == 1
        fields: dict[int | None, dict[str, str]] = defaultdict(dict)
        for name, value in _fields(row, columns):
            fields[None if single else _number(name)][name] = value
        for trial, number in asked.items():
            own = fields[None if single else number]
            timed = next((value for name, value in own.items() if name.startswith("milliseconds")), "")
            milliseconds = _milliseconds(row, timed)
            if single and milliseconds is None:
                milliseconds = _milliseconds(row, row["worktimeinseconds"], 1000)
            rejected = name_key(row["assignmentstatus"]) == "rejected"
            yes = None if rejected else _turk_answer(row, own, number)
            yield Reply(row, row["workerid"], trial, yes, milliseconds, row["cohort"], row["model"], rejected)


def _fields(row: Row, columns: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The name and value of each field of a worker's form. The buttons of a radio group are `NAME.yes`, `NAME.no`."""
    for column in columns:
        if column == _FORM and row[column]:
            try:
                [form] = json.loads(row[column])
                for name, value in form.items():
                    parts = value if isinstance(value, dict) else {"": value}
                    yield from ((name_key(f"{name}.{part}".rstrip(".")), str(cell)) for part, cell in parts.items())
            except (ValueError, TypeError, AttributeError, RecursionError):
                raise row.refusal("Answer.taskAnswers is not a JSON list with one object in it.") from None
        elif column.startswith("answer."):
            yield column.removeprefix("answer."), row[column]


def _turk_answer(row: Row, fields: Mapping[str, str], number: int | None) -> bool | None:
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name, value in fields.items():
        if not name.startswith(("milliseconds", "comment", "feedback")):
            group, _, button = name.rpartition(".")
            groups[group if button in _WORDS else name][button if button in _WORDS else ""] = value
    names = [name for name in groups if name.startswith("answer")] or list(groups)
    if len(names) != 1:
        which = "the stimulus" if number is None else f"stimulus {number}"
        found = f"could be in any of {', '.join(names)}" if names else "is in no Answer column"
        raise row.refusal(
            f"the answer to {which} {found}. Call it Answer.answer{'' if number is None else f'_{number}'}."
        )
    buttons = groups[names[0]]
    if "" in buttons:
        return _yes(row, buttons[""])
    pressed = {_WORDS[button] for button, value in buttons.items() if _yes(row, value)}
    return pressed.pop() if len(pressed) == 1 else None


def _number(name: str) -> int | None:
    match = _LAST_NUMBER.search(name)
    return int(match[1]) if match else None


def _stimulus(cell: str) -> str:
    """From the stimulus itself, or its file's name, path or URL."""
    return cell.partition("?")[0].replace("\\", "/").rpartition("/")[2].lower().removesuffix(".jpg")


def _trial(row: Row, cell: str, trials: Mapping[str, Trial]) -> Trial:
    if trial := trials.get(_stimulus(cell)):
        return trial
    raise row.refusal(f'"{cell[:100]}" is not a stimulus of this study.')


def _yes(row: Row, cell: str) -> bool | None:
    if cell.lower() not in (*_BLANKS, *_WORDS):
        raise row.refusal(f'the answer "{cell[:40]}" is neither yes nor no.')
    return _WORDS.get(cell.lower())


def _milliseconds(row: Row, cell: str, unit: int = 1) -> int | None:
    if cell.lower() in _BLANKS:
        return None
    if not re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?", cell):
        raise row.refusal(f'the response time "{cell[:40]}" is not a plain number, such as 850 or 850.5.')
    return min(round(float(cell) * unit), MAX_MILLISECONDS)
