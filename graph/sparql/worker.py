"""The process that runs queries. It is started as a script and needs nothing of NEIL to answer, so it starts fast.

A request is a line of JSON on standard input. A reply is a line of JSON on standard output, followed by
`length` bytes of content if it has no `problem`.
"""

import faulthandler
import json
import random
import re
import sys
from functools import lru_cache
from typing import Any

from pyoxigraph import QueryResultsFormat, QueryTriples, RdfFormat, Store, serialize

_SERVICE = re.compile(
    "".join(rf"({letter}|\\u0*(?:{ord(letter):x}|{ord(letter.upper()):x}))" for letter in "service"),
    re.IGNORECASE | re.ASCII,
)


class RefusedError(Exception):
    """Its arguments are the `problem` and the `detail` of the reply."""


def main() -> None:
    for line in sys.stdin.buffer:
        request = json.loads(line)
        # The parent enforces the time limit. This ends a runaway query whose parent has died.
        faulthandler.dump_traceback_later(request["seconds"] + 2, exit=True)
        content = b""
        try:
            media_type, content = answer(request)
            reply = {"media_type": media_type, "length": len(content)}
        except RefusedError as error:
            reply = {"problem": error.args[0], "detail": error.args[1]}
        except SyntaxError as error:
            reply = {"problem": "syntax", "detail": str(error)}
        except OSError as error:
            reply = {"problem": "store", "detail": str(error)}
        except (RuntimeError, ValueError) as error:
            reply = {"problem": "evaluation", "detail": str(error)}
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.buffer.writelines([json.dumps(reply).encode(), b"\n", content])
        sys.stdout.buffer.flush()
        del content


def answer(request: dict[str, Any]) -> tuple[str, bytes]:
    context = {"base_iri": request["base_iri"], "prefixes": request["prefixes"]}
    if "store" not in request:  # the question is which store the query needs
        from neil.graph.sparql.reach import may_match_instances

        return "application/json", json.dumps(may_match_instances(request["query"], **context)).encode()
    refuse_service(request["query"], context)
    results = _open(request["store"]).query(request["query"], **context)
    if isinstance(results, QueryTriples):
        if not (media_type := request["graph_type"]):
            raise RefusedError("format", "graph")
        syntax = RdfFormat.from_media_type(media_type)
        prefixes = request["prefixes"] if syntax == RdfFormat.TURTLE else None
        return media_type, serialize(results, format=syntax, prefixes=prefixes) or b""
    if not (media_type := request["table_type"]):
        raise RefusedError("format", "table")
    return media_type, results.serialize(format=QueryResultsFormat.from_media_type(media_type)) or b""


def refuse_service(query: str, context: dict[str, Any]) -> None:
    """Let Oxigraph's own parser say whether "service" is the keyword anywhere in the query.

    With the word misspelt throughout, the query still parses if the word stood only in strings, comments,
    IRIs and names. A scanner of our own could disagree with the parser about where those end.
    """
    if not _SERVICE.search(query):
        return
    # A word that the query lacks, so that no prefix which it declares can come to match.
    while (word := "q" + "".join(random.choices("ghjkmpvwxz", k=6))) in query.lower():
        pass

    def misspell(match: re.Match[str]) -> str:
        return "".join(new.upper() if old.isupper() else new for old, new in zip(match.groups(), word, strict=True))

    try:
        Store().query(_SERVICE.sub(misspell, query), **context)
    except SyntaxError as error:
        # Either the keyword is there or the query has some other fault. GRAPH has the grammar of SERVICE.
        as_graph = re.sub(rf"(?i){word}(\s*silent)?", "GRAPH", _SERVICE.sub(word, query))
        try:
            Store().query(as_graph, **context)
        except SyntaxError:
            raise error from None
        raise RefusedError("service", "") from None


@lru_cache(maxsize=1)
def _open(folder: str) -> Store:
    return Store.read_only(folder)


if __name__ == "__main__":
    main()
