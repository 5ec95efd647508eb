"""Claims for tests that play the worker themselves."""

import math

from fetchyard.store.engine import claims


def claim_any(database, claimant, lane, most):
    """Up to `most` steps, spread over the jobs that are ready."""
    ready, taken = claims.ready_jobs(database, claimant, lane, most), []
    for position, job in enumerate(ready):
        if share := math.ceil((most - len(taken)) / (len(ready) - position)):
            taken += claims.claim(database, claimant, lane, job.id, share)
    return taken
