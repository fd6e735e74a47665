"""How much one request may ask for."""

from collections.abc import Callable, Iterator
from typing import Any

from graphql import FieldNode, GraphQLError, GraphQLResolveInfo, ValidationRule
from strawberry.extensions import (
    AddValidationRules,
    MaxAliasesLimiter,
    MaxTokensLimiter,
    QueryDepthLimiter,
    SchemaExtension,
)

from neil.api.graphql.errors import LimitError

MAX_TOKENS = 10_000
MAX_DEPTH = 12
MAX_ALIASES = 50
MAX_ALIAS_LENGTH = 100
MAX_TEXT_LENGTH = 1000
LONG_TEXTS = {"consent", "content"}
"""Arguments that hold a whole document. The size of the request bounds them."""
PAGE_SIZE = 20
MAX_PAGE_SIZE = 500
MAX_COST = 100_000
COSTS = {
    **dict.fromkeys(["Mutation.createStudy", "Mutation.observeStudy"], 25_000),
    "Query.labelPhoto": 10_000,
    **dict.fromkeys(["Query.search", "Query.status", "Query.doubts", "Study.comparison", "Study.answersCsv"], 5_000),
    **dict.fromkeys(["Estimate.pValue", "Estimate.reliability", "Estimate.curve"], 5_000),
    "Study.estimate": 1_000,
    **dict.fromkeys(["Prior.vector", "Imagination.file"], 200),
    **dict.fromkeys(["Photo.completeFor", "Mutation.markComplete", "Mutation.markPartial"], 100),
}
"""Fields that run a model, count the whole base or hold hundreds of values. Any other costs 1."""


class Budget(SchemaExtension):
    """Stops a request once it has cost too much: 1 for each field of the reply, and `first` for each page.

    The cost is counted while the request runs, because only the data says how far nested lists multiply.
    A page is paid for before it is read.
    """

    def on_execute(self) -> Iterator[None]:
        self._cost = 0
        self._excess: str | None = None
        yield
        if self._excess:  # one error in place of a part of the reply with thousands
            raise LimitError(self._excess)

    def on_stream_result(self, result: object) -> Iterator[None]:
        self._cost = 0  # a subscription may last for days, so each event pays for itself
        yield

    def resolve(
        self, _next: Callable[..., Any], root: Any, info: GraphQLResolveInfo[Any], *args: Any, **arguments: Any
    ) -> Any:
        self._excess = self._excess or self._charge(f"{info.parent_type.name}.{info.field_name}", arguments)
        if self._excess:
            raise LimitError(self._excess)
        return _next(root, info, *args, **arguments)

    def _charge(self, field: str, arguments: dict[str, Any]) -> str | None:
        """The limit that this field passes, if any."""
        first = arguments.get("first", 0)
        if not 0 <= first <= MAX_PAGE_SIZE:
            return f"`first` of {field} must be from 0 to {MAX_PAGE_SIZE}, not {first}."
        for name, value in arguments.items():
            if isinstance(value, str) and len(value) > MAX_TEXT_LENGTH and name not in LONG_TEXTS:
                return f"`{name}` of {field} is longer than {MAX_TEXT_LENGTH:,} characters."
        self._cost += COSTS.get(field, 1) + first
        if self._cost > MAX_COST:
            return f"The request costs more than {MAX_COST:,}. Ask for smaller pages or fewer nested lists."
        return None


class ShortAliases(ValidationRule):
    """An alias is repeated for each item of a list, so a long one could make a reply of gigabytes."""

    def enter_field(self, node: FieldNode, *_: object) -> None:
        if node.alias and len(node.alias.value) > MAX_ALIAS_LENGTH:
            self.report_error(GraphQLError(f"An alias is longer than {MAX_ALIAS_LENGTH} characters.", node))


LIMITERS: list[Callable[[], SchemaExtension]] = [
    lambda: MaxTokensLimiter(MAX_TOKENS),
    lambda: QueryDepthLimiter(MAX_DEPTH),
    lambda: MaxAliasesLimiter(MAX_ALIASES),
    lambda: AddValidationRules([ShortAliases]),
    Budget,
]
