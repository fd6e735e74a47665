"""Reads a dump or a plain list as a stream of candidate phrases, and counts what it leaves out."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from operator import itemgetter

from neil.ontology import InvalidInputError, name_key
from neil.ontology.candidates import FeedReport, Offer, Refusal
from neil.ontology.tables import MAX_ROWS_ABOVE_HEADER, SEPARATORS
from neil.seeds.nell.categories import REASONS, category_key
from neil.seeds.nell.phrases import choose, phrase_of

EXAMPLES = 3
SAMPLE_ROWS = 1000
"""A file's format is checked after this many rows, and again at its end."""

TOO_FEW_CELLS = "The row has too few cells."
BAD_NUMBER = "Its iteration is not a whole number, or its probability is not from 0 to 1."
NOT_TEXT = "The row is not UTF-8 text. Save the file as UTF-8."
NOT_A_PHRASE = "The line is not one short phrase."

_COLUMNS = (
    ("entity",),
    ("relation",),
    ("value",),
    ("iteration of promotion", "iteration of candidacy", "iteration"),
    ("probability", "candidate probability"),
)
"""In NELL's own order. The last two may be missing."""
_CATEGORY_RELATIONS = frozenset(("generalizations", "candidate:generalizations"))
_DUMP_ROW = re.compile(r"concept:[^\t]*\t[^\t]+\t")
_HEADER = re.compile(r"\W*entity\W+relation\W+value\b", re.IGNORECASE)
_PHRASE = re.compile(r"(?:[^\s\x00-\x1f,;|<>{}=]{1,200}+(?: +|$)){1,8}")
_LIST_HEADING = re.compile(r"(?:name|word|term|concept|(?:noun[ _])?phrase)s?|entity", re.IGNORECASE)
_AROUND_A_PHRASE = f'{SEPARATORS} "\ufeff'

Line = tuple[int, str]
"""Its number and its text."""


class Reader:
    """The first lines are read at once, so that most wrong files are refused before anything is made."""

    def __init__(self, blocks: Iterable[list[str]], name: str) -> None:
        self._name = name
        self._accepted = self._relations = 0
        self._refused, self._bad = _Tally(), _Tally()
        lines = enumerate(chain.from_iterable(blocks), 1)
        top = list(islice(((n, line) for n, line in lines if line.strip(f"{SEPARATORS} ")), MAX_ROWS_ABOVE_HEADER + 1))
        if not top:
            raise InvalidInputError(f"{name} is empty.")
        self._columns, rows = self._layout(top, lines)
        read = self._dump if self._columns else self._list
        sample, following = list(read(islice(rows, SAMPLE_ROWS))), list(islice(rows, 1))
        self._check_format(ended=not following)
        self._offers = chain(sample, read(chain(following, rows)))

    def offers(self) -> Iterator[Offer]:
        yield from self._offers
        self._check_format(ended=True)

    def report(self, new_candidates: int) -> FeedReport:
        counts = self._accepted, self._relations, self._refused.total, self._bad.total
        return FeedReport(sum(counts), *counts, new_candidates, self._refused.summary(), self._bad.summary())

    def _layout(self, top: list[Line], rest: Iterator[Line]) -> tuple[list[int], Iterator[Line]]:
        """Where a dump has each column (-1 for nowhere), and its rows with bare tabs. A plain list has no columns."""
        # NELL's own rows need no CSV parser, which is much slower. No cell that matters in them starts with a quote.
        if not any(line.startswith('"') for _, line in top) and (found := self._dump_layout(top)):
            return found[0], chain(found[1], rest)
        for separator in "\t,;|":  # tabs first, because the others leave them in the line
            if found := self._dump_layout(list(_with_tabs(top, separator))):
                return found[0], chain(found[1], _with_tabs(rest, separator))
        if any(_HEADER.match(line) for _, line in top):
            raise InvalidInputError(f"{self._name} has NELL's columns, but not between tabs, commas or semicolons.")
        return [], chain(_without_title(top), rest)

    def _dump_layout(self, top: list[Line]) -> tuple[list[int], list[Line]] | None:
        """The columns, and the first lines without any title."""
        rows = [row for row, (_, line) in enumerate(top) if _DUMP_ROW.match(line)]
        for row, (_, line) in enumerate(top):
            cells = [name_key(cell) for cell in line.split("\t")]
            columns = [next((cells.index(name) for name in names if name in cells), -1) for names in _COLUMNS]
            if min(columns[:3]) >= 0:
                if rows and rows[0] < row and columns[:3] != [0, 1, 2]:
                    raise InvalidInputError(f"{self._name}: the header has rows above it. Put it first.")
                return columns, top[min([*rows, row + 1]) :]
        if rows and rows[0] <= len(rows):  # rows that a filter has cut from a dump, and not a stray one in a list
            tabs = top[rows[0]][1].count("\t")
            return [n if n <= tabs else -1 for n in range(len(_COLUMNS))], top[rows[0] :]
        return None

    def _dump(self, rows: Iterable[Line]) -> Iterator[Offer]:
        """Runs millions of times, so the commonest rows take the fewest steps."""
        triple, (*_, iteration_at, probability_at) = itemgetter(*self._columns[:3]), self._columns
        cells_needed, numbered = max(self._columns) + 1, max(self._columns[3:]) >= 0
        invisible = {f"concept:{category}": reason for category, reason in REASONS.items()}
        refuse, iteration, probability = self._refused.add, None, None
        for number, line in rows:
            cells = line.split("\t", cells_needed)
            if len(cells) < cells_needed:
                self._fault(TOO_FEW_CELLS, number, line)
                continue
            entity, relation, value = triple(cells)
            if numbered:
                cells.append("")  # at -1, for a column that the dump lacks
                try:
                    iteration, probability = _numbers(cells[iteration_at], cells[probability_at])
                except ValueError:
                    self._fault(BAD_NUMBER, number, line)
                    continue
            if relation not in _CATEGORY_RELATIONS and relation.strip().lower() not in _CATEGORY_RELATIONS:
                if relation and (":" in entity or ":" in relation):
                    self._relations += 1
                else:
                    self._fault("The row names no entity of NELL's, or no relation.", number, line)
            elif value in invisible:
                refuse(invisible[value], entity)
            elif "\ufffd" in entity:
                self._fault(NOT_TEXT, number, line)
            elif isinstance(choice := choose(phrase_of(entity), category := category_key(value)), str):
                refuse(choice, entity)
            else:
                self._accepted += 1
                # SQLite takes a plain string faster than an enumeration.
                yield choice[0], str(choice[1]), category, entity.strip(), iteration, probability

    def _list(self, rows: Iterable[Line]) -> Iterator[Offer]:
        for number, line in rows:
            phrase = _phrase(line)
            if not phrase or phrase.startswith("#") or _LIST_HEADING.fullmatch(phrase):
                continue
            if "\ufffd" in phrase or "\0" in phrase:
                self._fault(NOT_TEXT, number, line)
            elif not _PHRASE.fullmatch(phrase):
                self._fault(NOT_A_PHRASE, number, line)
            elif isinstance(choice := choose(phrase), str):
                self._refused.add(choice, phrase)
            else:
                self._accepted += 1
                yield *choice, "", None, None, None

    def _fault(self, problem: str, number: int, line: str) -> None:
        """Count a bad row, unless it is empty or repeats the header, as in dumps that were joined."""
        cells = set(map(name_key, line[:1000].lstrip("\ufeff").split("\t"))) - {""}
        if cells and not {"entity", "relation", "value"} <= cells:
            self._bad.add(problem, f"line {number}")

    def _check_format(self, *, ended: bool) -> None:
        """A dump is known by its layout, so one good row suffices. A list must be mostly phrases."""
        good, bad = self._accepted + self._relations + self._refused.total, self._bad.total
        if ended and not good + bad:
            raise InvalidInputError(f"{self._name} is empty, but for headings or comments.")
        if bad and (not good if self._columns else bad > good):
            worst = self._bad.summary()[0]
            raise InvalidInputError(
                f"{self._name} is neither a NELL dump nor a list of phrases, one a line: {bad:,} of {good + bad:,} "
                f"rows are bad, such as {worst.examples[0]}. {worst.reason}"
            )


class _Tally:
    def __init__(self) -> None:
        self._counts: dict[str, int] = defaultdict(int)
        self._examples: dict[str, list[str]] = defaultdict(list)

    @property
    def total(self) -> int:
        return sum(self._counts.values())

    def add(self, reason: str, example: str) -> None:
        self._counts[reason] = count = self._counts[reason] + 1
        if count <= EXAMPLES:
            self._examples[reason].append(example[:80])

    def summary(self) -> tuple[Refusal, ...]:
        return tuple(
            Refusal(reason, count, self._examples[reason]) for reason, count in Counter(self._counts).most_common()
        )


def _with_tabs(lines: Iterable[Line], separator: str) -> Iterator[Line]:
    """The lines of a dump that was saved as CSV. Each is read alone, so that an unclosed quote swallows no other."""
    for number, line in lines:
        [cells] = csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True)
        yield number, "\t".join(cells)


def _phrase(line: str) -> str:
    return line.replace("\xa0", " ").strip(_AROUND_A_PHRASE)


def _without_title(top: list[Line]) -> list[Line]:
    """Only an empty row above the heading marks a title. Without one, sorting may have moved the heading down."""
    heading = next((row for row, (_, line) in enumerate(top) if _LIST_HEADING.fullmatch(_phrase(line))), 0)
    return top[heading:] if heading and top[heading][0] > top[heading - 1][0] + 1 else top


def _numbers(iteration: str, probability: str) -> tuple[int | None, float | None]:
    """A candidate dump lists a pair for each of NELL's components. The most probable counts."""
    if "[" in probability:
        chances, times = (cell.strip('[]" ').split(",") for cell in (probability, iteration))
        chance, when = max(zip(map(float, chances), map(int, times), strict=True))
        return _numbers(str(when), str(chance))
    iteration, probability = iteration.removesuffix(".0"), probability.replace(",", ".")  # as other tools save them
    numbers = int(iteration) if iteration else None, float(probability) if probability else None
    if not (0 <= (numbers[0] or 0) < 2**31 and 0 <= (numbers[1] or 0) <= 1):
        raise ValueError
    return numbers
