"""Where a candidate's tuning should begin, going by related candidates."""

from collections.abc import Sequence

from automlk.plugin import Candidate
from automlk.study.trial import Trial


def inherited_moves(candidate: Candidate, earlier: Sequence[Trial]) -> dict[str, float]:
    """The `moves` of the closest relative among these trials, or none. Of equals, the first counts.

    A relative has the same kernels, or those that this one wraps. Its learner's moves pass only to the same learner.
    """
    kernels = [branch.kernel for branch in candidate.branches]
    families = (kernels, [kernel.inner or kernel for kernel in kernels])
    relatives = [
        trial
        for family in families
        for trial in earlier
        if trial.moves
        and trial.candidate.join == candidate.join
        and [branch.kernel for branch in trial.candidate.branches] == family
    ]
    if not relatives:
        return {}
    closest = max(relatives, key=lambda trial: _likeness(trial.candidate, candidate))
    is_same_learner = closest.candidate.learner == candidate.learner
    return {name: move for name, move in closest.moves.items() if is_same_learner or name.startswith("kernel.")}


def _likeness(first: Candidate, second: Candidate) -> tuple[bool, bool]:
    steps = [[(branch.view, branch.steps) for branch in candidate.branches] for candidate in (first, second)]
    return first.learner == second.learner, steps[0] == steps[1]
