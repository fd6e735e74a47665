"""Refuses files that are nested deeply enough to exhaust the parser's stack or memory."""

import re
from functools import partial
from itertools import accumulate
from typing import IO

MAX_JSON_DEPTH = 100
MAX_QUOTED_TRIPLES = 1000

_CHUNK = 2**20
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+("|\\?\Z)', re.DOTALL)
"""Its group is the closing quote, unless the text ends first."""
_STEPS = {"[": 1, "{": 1, "]": -1, "}": -1}


def check_json(file: IO[str]) -> None:
    depth, open_string = 0, ""
    for chunk in iter(partial(file.read, _CHUNK), ""):
        # Text outside strings alternates with the ends of strings.
        pieces = _STRING.split(open_string + chunk)
        open_string = '"' + pieces[-2] if len(pieces) > 1 and pieces[-2] != '"' else ""
        depths = list(accumulate(map(_STEPS.__getitem__, re.findall(r"[][{}]", "".join(pieces[::2]))), initial=depth))
        if max(depths) > MAX_JSON_DEPTH:
            raise SyntaxError(f"The JSON is nested more than {MAX_JSON_DEPTH} deep.")
        depth = depths[-1]


def check_turtle(file: IO[str]) -> None:
    """Only quoted triples nest on the stack. A few pass here, so that the parser can refuse them with a line number."""
    if sum(chunk.count("<<(") for chunk in iter(partial(file.read, _CHUNK), "")) > MAX_QUOTED_TRIPLES:
        raise SyntaxError("Quoted triples are not read.")
