"""Runs requests against one base: each in a thread of its own, and each query on one state of the base."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, nullcontext
from typing import Any

import strawberry
from graphql import GraphQLError
from strawberry.exceptions import MissingQueryError
from strawberry.extensions import SchemaExtension
from strawberry.http import process_result
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError
from strawberry.types import ExecutionContext, ExecutionResult
from strawberry.types.graphql import OperationType

from neil import KnowledgeBase
from neil.api.graphql.boxes import BoxMutation
from neil.api.graphql.context import Context
from neil.api.graphql.errors import ErrorCode, Failure
from neil.api.graphql.learning import LearningQuery, Subscription
from neil.api.graphql.limits import LIMITERS
from neil.api.graphql.mutation import Mutation
from neil.api.graphql.query import Query
from neil.api.graphql.review import ReviewMutation, ReviewQuery
from neil.api.graphql.studies import StudyMutation, StudyQuery
from neil.api.graphql.vocabulary import VocabularyMutation, VocabularyQuery
from neil.learning.jobs import Jobs
from neil.ontology import InvalidInputError, UnknownNameError

REQUESTS_AT_ONCE = 16
_ONE_REPLY = frozenset({OperationType.QUERY, OperationType.MUTATION})

log = logging.getLogger(__name__)


@strawberry.type(name="Query")
class _Queries(Query, LearningQuery, VocabularyQuery, ReviewQuery, StudyQuery): ...


@strawberry.type(
    name="Mutation", description="Edits take effect at the learner's next iteration. `by` names their author."
)
class _Mutations(Mutation, BoxMutation, VocabularyMutation, ReviewMutation, StudyMutation): ...


class Service(strawberry.Schema):
    """The schema, bound to a base.

    A request gets a worker thread with its own event loop and SQLite connection. So resolvers may block, and
    all their reads lie in one transaction.
    """

    def __init__(self, kb: KnowledgeBase, jobs: Jobs | None = None) -> None:
        super().__init__(_Queries, _Mutations, Subscription, extensions=[*LIMITERS, _OneState, _Notes])
        self.kb = kb
        self.jobs = jobs or Jobs(kb.learn)
        self._workers = ThreadPoolExecutor(REQUESTS_AT_ONCE, thread_name_prefix="graphql")

    def run(self, query: str, variables: dict[str, Any] | None = None, operation: str | None = None) -> dict[str, Any]:
        """The standard JSON reply to one query or mutation, with no server."""
        try:
            result = self._workers.submit(self._execute, query, variables, operation, _ONE_REPLY).result()
        except MissingQueryError:
            raise InvalidInputError("The query is empty.") from None
        except CannotGetOperationTypeError as error:
            raise InvalidInputError(error.as_http_error_reason()) from None
        except InvalidOperationTypeError:
            raise InvalidInputError("A subscription needs a server. `neil serve` starts one.") from None
        return dict(process_result(result))

    async def execute(
        self,
        query: str | None,
        variable_values: dict[str, Any] | None = None,
        context_value: Any = None,
        root_value: Any = None,
        operation_name: str | None = None,
        allowed_operation_types: Iterable[OperationType] | None = None,
        operation_extensions: dict[str, Any] | None = None,
    ) -> ExecutionResult:
        allowed = _ONE_REPLY.intersection(allowed_operation_types or OperationType)
        return await asyncio.wrap_future(
            self._workers.submit(self._execute, query, variable_values, operation_name, allowed)
        )

    async def stream(
        self,
        query: str | None,
        variable_values: dict[str, Any] | None = None,
        context_value: Any = None,
        root_value: Any = None,
        operation_name: str | None = None,
        operation_extensions: dict[str, Any] | None = None,
        allowed_operation_types: Iterable[OperationType] | None = None,
    ) -> AsyncGenerator[Any, None]:
        """What comes over a WebSocket. Only a subscription stays on the server's event loop."""
        subscribe = super().stream

        async def results() -> AsyncGenerator[Any, None]:
            try:
                yield await self.execute(
                    query,
                    variable_values,
                    operation_name=operation_name,
                    allowed_operation_types=allowed_operation_types,
                )
            except (InvalidOperationTypeError, CannotGetOperationTypeError, MissingQueryError):
                # A subscription, or a fault that Strawberry will report in the socket's own terms.
                events = await subscribe(
                    query,
                    variable_values,
                    Context(self.kb, self.jobs),
                    operation_name=operation_name,
                    allowed_operation_types=[OperationType.SUBSCRIPTION],
                )
                async with aclosing(events):
                    async for event in events:
                        yield event

        return results()

    def process_errors(self, errors: list[GraphQLError], execution_context: ExecutionContext | None = None) -> None:
        for error in errors:
            cause = error.original_error
            if cause is None or isinstance(cause, GraphQLError):
                failure = Failure(code=ErrorCode.INVALID_QUERY, message=error.message)
            elif isinstance(cause, RecursionError) and error.path is None:  # too deep even to measure
                failure = Failure(code=ErrorCode.INVALID_QUERY, message="The query is nested too deeply.")
            else:
                failure = Failure.of(cause, self.kb.folder)
            if failure.code is ErrorCode.INTERNAL:
                log.error("A GraphQL request failed.", exc_info=cause)
            error.message = failure.message
            error.extensions = {"code": failure.code.value}
            if isinstance(cause, UnknownNameError):
                error.extensions["nearest"] = cause.nearest

    def _execute(
        self,
        query: str | None,
        variables: dict[str, Any] | None,
        operation: str | None,
        allowed: Iterable[OperationType],
    ) -> ExecutionResult:
        context = Context(self.kb, self.jobs)
        return asyncio.run(
            super().execute(query, variables, context, operation_name=operation, allowed_operation_types=allowed)
        )


class _OneState(SchemaExtension):
    def on_execute(self) -> Iterator[None]:
        request = self.execution_context
        with request.context.kb.browse.snapshot() if request.operation_type is OperationType.QUERY else nullcontext():
            yield


class _Notes(SchemaExtension):
    def get_results(self) -> dict[str, Any]:
        notes = self.execution_context.context.notes
        return {"notes": notes} if notes else {}
