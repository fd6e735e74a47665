"""Deletes answers, and what priors and detectors hold of them."""

import logging

from neil.ontology import NotFoundError
from neil.ontology.studies import Participant, Study
from neil.studies.context import StudyContext
from neil.studies.estimates import Estimate, TooFewAnswersError

log = logging.getLogger("neil")


def withdraw(context: StudyContext, study: Study, participant: Participant) -> None:
    """Delete a participant, and make again from the other answers each prior that may hold theirs."""
    with context.db.transaction():
        participant = context.participants.find(study, participant.pseudonym)
        context.participants.withdraw(participant)
        touched = [
            prior
            for prior in context.priors.of_study(study.key)
            if prior.origin.observer is participant.observer and prior.origin.cohort in (None, participant.cohort)
        ]
        for prior in touched:
            try:
                estimate = Estimate(context, study, prior.origin.observer, prior.origin.cohort)
            except (TooFewAnswersError, NotFoundError):  # the second, if the cohort has gone with them
                context.priors.detach(prior.id)
            else:
                context.priors.attach(prior.concept_id, estimate.as_prior(prior.angle))
    _erase(context, reshape=bool(touched))


def delete_study(context: StudyContext, study: Study) -> None:
    """Its priors go too, because nobody could withdraw from them any more."""
    with context.db.transaction():
        priors = [context.priors.detach(prior.id) for prior in context.priors.of_study(study.key)]
        context.studies.remove(study)
    _erase(context, reshape=bool(priors))


def _erase(context: StudyContext, *, reshape: bool) -> None:
    try:
        if reshape:
            context.rebuild_detectors()
    finally:
        if not context.db.scrub():
            log.warning("Deleted answers stay in the base's log until the process that is reading it has finished.")
