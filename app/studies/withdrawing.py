"""Deletes answers, and what priors and detectors hold of them."""

import logging

from neil.ontology import NotFoundError
from neil.ontology.studies import Participant, Study
from neil.studies.context import Lab
from neil.studies.estimates import Estimate, TooFewAnswersError

log = logging.getLogger("neil")


def withdraw(lab: Lab, study: Study, participant: Participant) -> None:
    """Delete a participant, and make again from the other answers each prior that may hold theirs."""
    with lab.db.transaction():
        participant = lab.participants.find(study, participant.pseudonym)
        lab.participants.withdraw(participant)
        touched = [
            prior
            for prior in lab.priors.of_study(study.key)
            if prior.origin.observer is participant.observer and prior.origin.cohort in (None, participant.cohort)
        ]
        for prior in touched:
            try:
                estimate = Estimate(lab, study, prior.origin.observer, prior.origin.cohort)
            except (TooFewAnswersError, NotFoundError):  # the second, if the cohort has gone with them
                lab.priors.detach(prior.id)
            else:
                lab.priors.attach(prior.concept_id, estimate.as_prior(prior.angle))
    _erase(lab, reshape=bool(touched))


def delete_study(lab: Lab, study: Study) -> None:
    """Its priors go too, because nobody could withdraw from them any more."""
    with lab.db.transaction():
        priors = [lab.priors.detach(prior.id) for prior in lab.priors.of_study(study.key)]
        lab.studies.remove(study)
    _erase(lab, reshape=bool(priors))


def _erase(lab: Lab, *, reshape: bool) -> None:
    try:
        if reshape:
            lab.reshape_detectors()
    finally:
        if not lab.db.scrub():
            log.warning("Deleted answers stay in the base's log until the process that is reading it has finished.")
