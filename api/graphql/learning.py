"""A learning job, the subscription to its progress, and the activity of a learner in any process."""

# mypy: allow-untyped-decorators

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import asdict
from typing import Self

import strawberry

from neil.api.graphql.context import Info
from neil.api.graphql.errors import Failure
from neil.api.graphql.values import Iteration
from neil.learning.jobs import Job, JobState

SECONDS_BETWEEN_REPORTS = 0.1


@strawberry.type(description="A run of the learner in the server's background.")
class LearningJob:
    id: strawberry.ID
    state: JobState
    stage: str = strawberry.field(description="What the learner is doing, in words.")
    done: int = strawberry.field(description="Steps of this stage.")
    total: int
    started_at: str
    ended_at: str | None
    iterations: list[Iteration] = strawberry.field(description="Filled in when the job has FINISHED.")
    failure: Failure | None = strawberry.field(description="Why it has FAILED.")

    @classmethod
    def of(cls, job: Job, info: Info) -> Self:
        return cls(
            id=strawberry.ID(job.id),
            state=job.state,
            stage=job.stage,
            done=job.done,
            total=job.total,
            started_at=job.started_at,
            ended_at=job.ended_at,
            iterations=list(map(Iteration.of, job.iterations)),
            failure=Failure.of(job.error, info.context.kb.folder) if job.error else None,
        )


@strawberry.type(description="What a running learner is doing.")
class LearnerActivity:
    stage: str = strawberry.field(description="In words.")
    done: int = strawberry.field(description="Steps of this stage.")
    total: int
    started_at: str
    idle: bool = strawberry.field(description="It is waiting for something new, and a job may start.")
    forever: bool = strawberry.field(description="Whether `neil learn --forever` is running.")


@strawberry.type
class LearningQuery:
    @strawberry.field(description="The base's learner, in the server or in another process. Null if none runs.")
    def learner(self, info: Info) -> LearnerActivity | None:
        activity = info.context.kb.activity()
        return LearnerActivity(**asdict(activity)) if activity else None


@strawberry.type
class Subscription:
    @strawberry.subscription(description="The job as it is now, then at each change until it ends. No id: the latest.")
    async def learning_progress(self, info: Info, id: strawberry.ID | None = None) -> AsyncGenerator[LearningJob, None]:
        # This runs on the server's own event loop, so it must read nothing but the job in memory.
        job = info.context.jobs.get(id)
        yield LearningJob.of(job, info)
        while job.state is JobState.RUNNING:
            await asyncio.sleep(SECONDS_BETWEEN_REPORTS)
            if (current := info.context.jobs.get(job.id)) != job:
                job = current
                yield LearningJob.of(job, info)
